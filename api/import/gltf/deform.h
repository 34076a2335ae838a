// Morph targets and linear blend skinning, applied to a primitive's vertices.
#pragma once

#include "api/import/gltf/rig.h"

// The rows of a joint's matrix, like an Affine.
typedef float JointRow __attribute__((vector_size(16)));
typedef struct Joint {
    JointRow rows[3];
} Joint;

typedef struct Deformation {
    const RigPrimitive *primitive;
    const float *weights; // NULL for no morphing
    const Joint *joints;  // NULL for no skin
    size_t joint_count;
} Deformation;

typedef enum DeformResult {
    DEFORM_DONE,
    DEFORM_INTERRUPTED,
    DEFORM_NO_SUCH_JOINT,
    DEFORM_NOT_FINITE
} DeformResult;

// The bytes that deform writes, once for each time that it writes them. 0 if the primitive stays at rest.
double deformation_cost(const Deformation *deformation);

// Makes a finished mesh, which shares the arrays that do not change.
DeformResult deform(const Deformation *deformation, const TaskContext *work, Mesh *mesh);

// Calls mesh_add_normals on copies of the indices and normals of `mesh`, which other meshes may share.
[[nodiscard]] bool generate_normals(Mesh *mesh, const TaskContext *work);
