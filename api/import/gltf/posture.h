// A rig at one moment: where each node is, and the shapes into which its meshes are bent.
#pragma once

#include "api/import/gltf/budget.h"
#include "api/import/gltf/rig.h"

typedef struct Posture {
    const Rig *rig;
    const TaskContext *work; // its arena holds the shapes
    Arena *scratch;
    Budget budget;
    Problem *problem;

    // Set by posture_take, for each node.
    Affine *locals, *worlds;
    const float **weights;
    bool *moved; // by the animation, itself or through its parent

    struct Skeleton *skeletons;    // for each skin
    struct LastShape *last_shapes; // for each mesh
    struct Bending *bendings;
    size_t bending_count, bending_capacity;
} Posture;

// With no animation, the nodes are as the file has them.
bool posture_take(Posture *posture, const RigAnimation *animation, double time);

// The shape of a node's mesh, or NULL if it is at rest. Its meshes are empty until posture_bend.
bool posture_shape(Posture *posture, uint32_t node, const Shape **shape);
bool posture_bend(Posture *posture);
