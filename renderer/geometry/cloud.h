// Makes a point cloud ready to be drawn as a surface, at any size on screen.
#pragma once

#include "renderer/geometry/mesh.h"

// A step of mesh_finish, which builds the mesh's clusters too. Sets the point spacing, and normals if they
// are needed (cloud_normals.h). A large cloud is also cut into the leaves of an octree, each a Detail whose
// levels keep one point to a cell.
[[nodiscard]] bool cloud_finish(Mesh *mesh, const TaskContext *work);
