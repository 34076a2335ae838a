// From an image to a WebP file, and from such files to an animation.
#pragma once

#include "renderer/base/bytes.h"
#include "renderer/base/work.h"
#include "renderer/image/image.h"

enum { WEBP_MAX_SIDE = 16383 };

// `quality` is from 1 to 100, which is lossless. Both are false if the work was stopped or memory refused.
[[nodiscard]] bool webp_encode(const Image *image, int quality, const TaskContext *work, Bytes *file);

// An endless loop of files that webp_encode made from images of one size.
[[nodiscard]] bool webp_animate(const Bytes *frames, size_t count, double fps, const TaskContext *work,
                                Bytes *file);
