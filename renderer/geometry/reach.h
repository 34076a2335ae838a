// The vertex that lies farthest in a direction, found by branch and bound down a mesh's culling tree.
#pragma once

#include "renderer/geometry/mesh.h"

typedef struct Reach {
    double distance; // the dot product of the direction and the point
    Vec3 point;
} Reach;

#define REACH_NONE ((Reach){-INFINITY, {0, 0, 0}})

// How far the placed mesh's box reaches, which is never less than the mesh does.
double mesh_reach_at_most(const Mesh *mesh, const Affine *to_world, Vec3 direction);

// Updates *farthest if the placed mesh reaches farther, by more than float rounding. Skips the vertices
// outside `clip_box`, which is in mesh space and may be NULL.
void mesh_reach(const Mesh *mesh, const Affine *to_world, const Box *clip_box, Vec3 direction,
                Reach *farthest);
