// Random meshes in random places, with their BVH.
#pragma once

#include "renderer/bvh/bvh.h"
#include "tests/support/stage.h"

Vec3 random_vector(Random *random, double reach);
// Turned, unevenly scaled, perhaps mirrored, and within `reach` of the origin.
Affine random_placement(Random *random, double reach);
// Separate triangles of about that size, within 1 of the origin. Finished.
const Mesh *random_triangles(const Stage *stage, Random *random, uint32_t count, double size);

// Over all the stage's instances.
Bvh stage_bvh(const Stage *stage, const TaskContext *work);
