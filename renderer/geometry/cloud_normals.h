// Estimates the normals of a point cloud that has none, so that lighting shows its shape.
#pragma once

#include "renderer/geometry/mesh.h"

// Whether `mesh`, which has points, needs normals to show its shape: it has none, and no texture or
// photographic colours that would show the shape without lighting.
bool cloud_needs_normals(const Mesh *mesh);

// Points in the order of their cells on the Z curve.
typedef struct SortedPoints {
    const float *positions;  // xyz for each vertex
    const uint32_t *indices; // the vertex of each point
    const uint64_t *keys;    // for each point, its Morton code from bit `cell_shift` up
    size_t count;
    int cell_shift;
} SortedPoints;

// Writes to `normals`, for the vertex of each point, the normal of the least-squares plane through the points
// of its cell and the 26 around it. Its sign is arbitrary, and it is 0 if there is no such plane. Returns
// false if an allocation in `scratch` failed.
[[nodiscard]] bool cloud_estimate_normals(const SortedPoints *points, size_t cell_count, Arena *scratch,
                                          float *normals);
