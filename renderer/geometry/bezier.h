// Bézier curves and patches, as meshes with levels of detail.
#pragma once

#include "renderer/geometry/mesh.h"

enum { CURVE_MAX_DEGREE = 1000, PATCH_MAX_DEGREE = 31 };

// Spans of `degree` + 1 control points, each of which starts at the last point of the one before.
typedef struct Curve {
    const Vec3 *points;
    size_t span_count;
    unsigned degree;
    double radius; // of a tube around it, with flat ends; 0 for lines
} Curve;

// Each has degrees[1] + 1 rows of degrees[0] + 1 control points. u runs along a row, v from row to row, and
// the front is where they turn counter-clockwise.
typedef struct Patches {
    const Vec3 *points;
    size_t count;
    unsigned degrees[2];
} Patches;

static inline unsigned patch_point_count(const Patches *patches) {
    return (patches->degrees[0] + 1) * (patches->degrees[1] + 1);
}

// Both copy the points, and return a finished mesh in the work's arena. If that would have more than `limit`
// primitives they return NULL at once, with how many in *primitives. NULL too if the work was stopped or
// memory was refused.
[[nodiscard]] const Mesh *curve_create(const Curve *curve, uint64_t limit, const TaskContext *work,
                                       uint64_t *primitives);
[[nodiscard]] const Mesh *patches_create(const Patches *patches, uint64_t limit, const TaskContext *work,
                                         uint64_t *primitives);
