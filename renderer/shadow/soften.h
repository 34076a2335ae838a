// Turns the heights of what hangs over a floor into the soft shadow that it casts there.
#pragma once

#include "renderer/base/work.h"

// How many times its widest blur a shadow may spread beyond what casts it.
constexpr double SOFTEN_REACH = 2.5;

// Planes as in Casters, seen from below. Lengths are in texels.
typedef struct Heights {
    int size; // a multiple of 64
    const float *depth, *veil_depth, *veil;
    float height_at_0, height_per_depth;
    // For one lamp, the blur for each unit of height. 0 for light from all around, which anything nearer
    // than about its own height helps to block.
    float softness;
    float widest_blur; // a standard deviation
} Heights;

// `strength` where all light is blocked, and 0 along the edges. NULL if memory was refused.
typedef float *Softener(const Heights *heights, float strength, Arena *arena);
KERNEL_ENTRY(Softener, heights_soften);
