// stb_image has no RLE, misreads OS/2 palettes, and rejects some header versions and any gap before the
// pixels. A BMP file is therefore first rewritten with a version 4 header, a full palette and uncompressed
// rows.
#pragma once

#include "renderer/base/bytes.h"

// The width and height of `file` must have been checked against a limit. Returns NULL, with `normalized` from
// malloc; or the reason why `file` cannot be read.
[[nodiscard]] const char *bmp_normalize(Bytes file, Bytes *normalized);
