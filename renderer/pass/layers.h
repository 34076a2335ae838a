// Counts the fragments at each pixel's centre, for the statistics and for the passes that show them.
#pragma once

#include "renderer/pass/color.h"

typedef struct LayerCount {
    bool all;        // every fragment of every instance; else the translucent ones in front of what is opaque
    int kept;        // how many layers the frame keeps; 0 for all
    ColorPass shown; // if it has an image, the counts are drawn there

    _Atomic uint32_t deepest;
    _Atomic uint64_t left_out;
} LayerCount;

// False if the work was stopped or memory was refused.
[[nodiscard]] bool layers_count(LayerCount *count, const View *view, const DrawList *draws,
                                const Tiles *tiles, const TaskContext *work);

KERNEL_ENTRY(TileKernel, layers_count_tile); // its context is a LayerCount
