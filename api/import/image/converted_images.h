// Decodes TGA, BMP, GIF and TIFF in the sandboxed converter, because their libraries can crash or hang on
// damaged files.
#pragma once

#include "api/base/limits.h"
#include "api/import/image/decoder.h"

// Fills the pixels of `count` images, at most IMAGE_BATCH_MAX_COUNT, whose headers were read. Sets the
// problem of each that fails. Starts one process, and one more after each failure.
void convert_images(Decoding *const *images, size_t count, const Limits *limits, const TaskContext *work);
