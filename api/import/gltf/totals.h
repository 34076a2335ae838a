// What a scene comes to once its instances are multiplied out, found without multiplying them out.
#pragma once

#include "api/import/gltf/rig.h"

// Doubles, which are exact within any limit and cannot wrap around past it.
typedef struct Totals {
    double nodes, parts, primitives, lights, cameras;
} Totals;

// False if the scene is past a limit.
[[nodiscard]] bool gltf_count_totals(const Rig *rig, size_t scene, const Limits *limits, Arena *scratch,
                                     Totals *totals, Problem *problem);
