// The mark that identifies a file as an unmodified output of rasterd. It holds a CRC-32 of the rest of the
// file, so it survives copying, and no longer matches after an edit by a tool that preserves metadata.
//
//   PNG    a private chunk, `rsTD`, before IEND
//   JPEG   a comment segment after the JFIF header
//   WebP   a final RIFF chunk, `RSTD`
//   NPY    tabs and spaces at the end of the header's padding
//   zip    the archive's comment. It covers the central directory, which has the CRC-32 of each entry
#pragma once

#include "renderer/base/bytes.h"

typedef enum MarkFormat { MARK_PNG, MARK_JPEG, MARK_WEBP, MARK_NPY, MARK_ZIP } MarkFormat;

// The text of a mark is this prefix and the checksum, in 8 hexadecimal digits.
#define MARK_TEXT_PREFIX "rasterd "

// The bytes that an encoder reserves for the mark, at the position listed above.
constexpr size_t MARK_TEXT_SIZE = 16;
constexpr size_t MARK_PNG_SIZE = 12 + MARK_TEXT_SIZE;
constexpr size_t MARK_JPEG_SIZE = 4 + MARK_TEXT_SIZE;
constexpr size_t MARK_JPEG_OFFSET = 20;
constexpr size_t MARK_WEBP_SIZE = 8 + MARK_TEXT_SIZE;
constexpr size_t MARK_ZIP_SIZE = MARK_TEXT_SIZE;

// Fills in the reserved bytes of the `size` bytes at `file`, whose other bytes must be final. For MARK_ZIP,
// `file` may omit what precedes the central directory.
void mark_write(MarkFormat format, uint8_t *file, size_t size);

// Returns whether `file`, which may hold any bytes, has a mark that matches its contents.
bool mark_verify(Bytes file);
