// Meshes for tests of reshaping, and what every way of reshaping must promise.
#pragma once

#include "renderer/geometry/mesh.h"
#include "tests/support/check.h"

// Finished triangles, with no normals.
Mesh *solid_from(const TaskContext *work, const float *positions, uint32_t vertices, const uint32_t *indices,
                 uint32_t triangles);
// Regular, with its corners 1 from the origin.
Mesh *solid_icosahedron(const TaskContext *work);

static inline Vec3 solid_vertex(const Mesh *mesh, size_t vertex) {
    return vec3_load(mesh->positions + 3 * vertex);
}
static inline Vec3 solid_corner(const Mesh *mesh, size_t corner) {
    return solid_vertex(mesh, mesh->indices[corner]);
}

// By brute force, to the nearest triangle or line.
double solid_distance(const Mesh *mesh, Vec3 point);
// Edges that are not met by one running the other way between the very same positions, in any of the meshes.
size_t solid_open_edges(const TaskContext *work, const Mesh *meshes, size_t count);

// False if the work was stopped or memory was refused.
typedef bool SolidMaker(const void *context, const TaskContext *work, Mesh *result);
// It gives the same bytes on three threads as on one.
void assert_same_on_threads(const TaskContext *work, SolidMaker *make, const void *context);
// Stopped or refused memory at any point, it fails cleanly or gives those bytes too.
void assert_gives_up_cleanly(const TaskContext *work, SolidMaker *make, const void *context);
