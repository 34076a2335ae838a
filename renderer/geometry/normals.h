// Generates normals for triangles that have none: smooth over curves, sharp at creases.
#pragma once

#include "renderer/geometry/mesh.h"

// Triangles of SMOOTHING_BY_ANGLE are smoothed below the crease angle, and those of SMOOTHING_FLAT are flat.
// Triangles that share any other value are smoothed together at any angle. An edge between groups is sharp.
enum : uint32_t { SMOOTHING_BY_ANGLE, SMOOTHING_FLAT, SMOOTHING_FIRST_GROUP };

// Call before mesh_finish. `smoothing_groups` has a value for each triangle; NULL means SMOOTHING_BY_ANGLE.
// Vertices at one position are smoothed together, and a vertex on a crease is split: the indices are
// rewritten in place, and the other arrays may be replaced by longer ones in the arena of `work`. If the mesh
// has normals, only those of length 0 are generated. If it has none, they stay NULL when flat shading gives
// the same image. Returns false on cancellation or allocation failure.
[[nodiscard]] bool mesh_add_grouped_normals(Mesh *mesh, const uint32_t *smoothing_groups,
                                            const TaskContext *work);

[[nodiscard]] static inline bool mesh_add_normals(Mesh *mesh, const TaskContext *work) {
    return mesh_add_grouped_normals(mesh, NULL, work);
}
