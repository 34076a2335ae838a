// The passes behind the statistics: what became of each triangle, and which object each pixel shows.
#pragma once

#include "renderer/raster/pass.h"
#include "renderer/scene/results.h"

// Sets the counts of primitives, and `clipped`.
[[nodiscard]] bool statistics_of_primitives(const View *view, const DrawList *draws, const TaskContext *work,
                                            FrameStats *stats);
// Sets `objects` and `coverage`.
[[nodiscard]] bool statistics_of_pixels(const View *view, const DrawList *draws, size_t object_count,
                                        const Tiles *tiles, const TaskContext *work, FrameStats *stats);

typedef struct Fates {
    uint64_t outside, back_facing, too_small; // the rest are drawn
    bool clipped;
} Fates;

// Adds to `fates` those of a span of the placed mesh's primitives.
typedef void FateCounter(const View *view, const Placement *placement, Span primitives, Fates *fates);
KERNEL_ENTRY(FateCounter, statistics_count_fates);

// Where one object shows, kept with atomic operations. The far corner is negated, so that all four only fall.
typedef struct Sighting {
    _Atomic uint64_t pixels;
    _Atomic int corners[4];
} Sighting;

KERNEL_ENTRY(TileKernel, statistics_tile); // its context is a Sighting for each object
