// Anti-aliasing of a finished picture. Both filters blend premultiplied linear colour, so they smooth alpha
// too. They work in place, and fail if the work was stopped or memory was refused.
#pragma once

#include "renderer/base/spans.h"
#include "renderer/image/image.h"

[[nodiscard]] bool fxaa_apply(Image *image, const TaskContext *work);
[[nodiscard]] bool mlaa_apply(Image *image, const TaskContext *work);

// A filter first marks each pixel with a byte, then blends the pixels that the marks single out with their
// neighbours. The marks go on past the picture as if its edges were repeated, so a search needs no bounds.
enum { SMOOTHING_REACH = 32, SMOOTHING_MARGIN = SMOOTHING_REACH + 8 }; // pixels

typedef struct Smoothing {
    Image before, *after;
    uint8_t *marks; // at the first pixel
    int stride;
} Smoothing;

// Their context is a Smoothing. Rows to mark count from the top of the margin.
KERNEL_ENTRY(SpanTask, fxaa_mark);
KERNEL_ENTRY(SpanTask, fxaa_blend);
KERNEL_ENTRY(SpanTask, mlaa_mark);
KERNEL_ENTRY(SpanTask, mlaa_blend);
