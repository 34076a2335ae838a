// From an image to a JPEG file.
#pragma once

#include "renderer/base/bytes.h"
#include "renderer/base/work.h"
#include "renderer/image/image.h"

enum { JPEG_MAX_SIDE = 65500 };

// Alpha is dropped. `quality` is from 1 to 100. False if the work was stopped or memory was refused.
[[nodiscard]] bool jpeg_encode(const Image *image, int quality, const TaskContext *work, Bytes *file);
