// The transform of an FBX Model object.
#pragma once

#include "converter/model/fbx/objects.h"

// The values of the property InheritType.
typedef enum ScaleInheritance {
    INHERIT_AFTER_ROTATION, // the parent's scale applies along the child's own axes
    INHERIT_NORMAL,
    INHERIT_NONE, // Maya's segment scale compensation
} ScaleInheritance;

typedef struct FbxTransform {
    double translation[3], rotation[3], scaling[3]; // animation curves target these
    unsigned rotation_order;
    Affine before_rotation, before_scaling, after_scaling; // the offsets, pivots, pre- and post-rotation
    Affine pre_rotation, post_rotation;
    ScaleInheritance inheritance;
    const struct FbxTransform *parent; // may be NULL
    SourceNode *node;
} FbxTransform;

// Returns the transform of `model`, without its node. `parent` may be NULL.
FbxTransform fbx_read_transform(const FbxObject *model, const FbxTransform *parent);
// `parameters` is an FbxTransform.
TransformEvaluator fbx_evaluate_transform;
// Returns the transform from the geometry of `model` to its node, which children do not inherit.
Affine fbx_read_geometric_transform(const FbxObject *model);
