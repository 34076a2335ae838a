// Finds the few primitives of a model that lie far from the rest: a scanner's noise, or stray triangles.
#pragma once

#include "renderer/scene/scene.h"

typedef struct Outliers {
    uint64_t count; // of primitives; 0 if there are none, or if leaving them out would gain little
    Box inlier_box; // around all other primitives; set only if `count` is above 0
} Outliers;

// Searches `instance_count` instances, none with an empty mesh. `inlier_box` is in the space that their
// `to_world` maps to. Returns false if the work was cancelled or an allocation failed.
[[nodiscard]] bool outliers_find(const Instance *instances, size_t instance_count, const TaskContext *work,
                                 Outliers *outliers);
