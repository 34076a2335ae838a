// Subdivision surfaces: Catmull and Clark's (1978) on polygons, and Loop's (1987) on triangles.
#pragma once

#include "renderer/geometry/facets.h"

typedef enum Scheme { SCHEME_CATMULL_CLARK, SCHEME_LOOP } Scheme;

typedef struct Subdivision {
    Scheme scheme;
    int levels; // at least 1
} Subdivision;

// How many triangles a mesh would become.
uint64_t subdivided_count(const Mesh *mesh, Subdivision subdivision);

// The vertices end on the limit surface. A boundary becomes a cubic B-spline, and a corner of one face alone
// stays where it is. Uvs and colours are interpolated linearly, so seams do not move. The counts must add up
// to no more than FACETS_MAX_TRIANGLES. False if the work was stopped or memory was refused.
[[nodiscard]] bool subdivide(Patchwork patchwork, Subdivision subdivision, const TaskContext *work,
                             Mesh *results);
