// Outlines found in the picture: where depth, normal or id breaks from one pixel to the next (Saito and
// Takahashi 1990).
#pragma once

#include "renderer/base/spans.h"
#include "renderer/image/image.h"
#include "renderer/pass/planes.h"

// Draws over the finished image. False if the work was stopped or memory was refused.
[[nodiscard]] bool outline_image(Image *image, const OutlineStyle *style, const View *view,
                                 const DrawList *draws, const Tiles *tiles, const TaskContext *work);

typedef struct Breaks {
    const View *view;
    const OutlineStyle *style;
    Planes planes;
    float crease_cosine;
    // The line is a whole number of pixels wide: one or two at the break, and `reach` more on each side.
    int core, reach;
    float *found, *spread; // 1 in the core; and how near one is along the row, from reach + 1 down to 0
    Image ink;             // only its alpha
    const Image *image;
} Breaks;

// In order. Their context is a Breaks.
KERNEL_ENTRY(SpanTask, breaks_find);
KERNEL_ENTRY(SpanTask, breaks_spread_across);
KERNEL_ENTRY(SpanTask, breaks_spread_down);
KERNEL_ENTRY(SpanTask, breaks_blend);
