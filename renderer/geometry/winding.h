// Makes the winding of triangles agree with their given normals. The shader reverses the normals of a back
// face, so a triangle that is wound against them would be dark.
#pragma once

#include "renderer/geometry/mesh.h"

// Call before mesh_finish, on triangles with normals. A triangle whose three normals point behind it is
// rewound, unless it is the back of a twin: another triangle has the same corners and agrees with its
// normals. It then keeps its winding and gets new vertices with reversed normals, in the arena of `work`.
// Returns false if the work was cancelled or an allocation failed.
[[nodiscard]] bool mesh_match_winding_to_normals(Mesh *mesh, const TaskContext *work);
