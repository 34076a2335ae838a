// The tangent space of Mikkelsen's "Simulation of Wrinkled Surfaces Revisited" (MikkTSpace). glTF prescribes
// it for a mesh without tangents, and it is what tools bake normal maps against.
#pragma once

#include "renderer/geometry/mesh.h"

// Returns four floats for each corner of `mesh->indices`, in the arena of `work`: the tangent and the sign of
// the bitangent, as in glTF. `mesh` must have triangles, normals and the texture coordinates `uv_set`.
// Returns NULL if the work was cancelled or an allocation failed.
[[nodiscard]] const float *mesh_generate_tangents(const Mesh *mesh, int uv_set, const TaskContext *work);
