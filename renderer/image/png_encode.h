// PNG encoding as a kernel: rows are filtered with SIMD, and stripes are deflated in parallel.
#pragma once

#include "renderer/base/bytes.h"
#include "renderer/base/work.h"
#include "renderer/image/image.h"

// As Image.channels, these are the bytes of a pixel with big-endian 16-bit samples.
enum { PNG_GREY16 = 2, PNG_RGB16 = 6 };

// The file goes to the work's arena. False if the work was stopped or memory was refused.
[[nodiscard]] bool png_encode(const Image *image, const TaskContext *work, Bytes *file);
