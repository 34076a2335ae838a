// Tells the parts of an assembly from parts that were each exported at the origin. Their bounds overlap in
// both cases, as those of a box and its contents do, but only the latter occupy the same volume.
#pragma once

#include "api/import/common/model.h"

typedef struct Solid {
    ModelPart *parts; // triangle meshes
    size_t part_count;
    Box bounds; // in model space, whose Z is up
} Solid;

// Sets `is_overlapping` to whether at least half of the `count` solids share a significant fraction of their
// volume with others. Uses `work->arena` for temporaries. Returns false on cancellation or allocation
// failure.
[[nodiscard]] bool solids_detect_overlap(const Solid *solids, size_t count, const TaskContext *work,
                                         bool *is_overlapping);
