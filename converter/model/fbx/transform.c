// The local transform is the product
//   translation, rotation offset, rotation pivot, pre-rotation, rotation, 1/post-rotation, 1/rotation pivot,
//   scaling offset, scaling pivot, scaling, 1/scaling pivot.
#include "converter/model/fbx/transform.h"

// By the property RotationOrder: the axes in the order in which they apply.
static const uint8_t ROTATION_ORDERS[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0},
                                             {1, 0, 2}, {2, 0, 1}, {2, 1, 0}};

static Vec3 get_vector(const FbxObject *model, const char *name, double fallback) {
    double xyz[3];
    fbx_get_vector_property(model, name, fallback, xyz);
    return vec3_from_doubles(xyz);
}

FbxTransform fbx_read_transform(const FbxObject *model, const FbxTransform *parent) {
    FbxTransform transform = {
        .pre_rotation = AFFINE_IDENTITY, .post_rotation = AFFINE_IDENTITY, .parent = parent};
    fbx_get_vector_property(model, "Lcl Translation", 0, transform.translation);
    fbx_get_vector_property(model, "Lcl Rotation", 0, transform.rotation);
    fbx_get_vector_property(model, "Lcl Scaling", 1, transform.scaling);
    uint32_t inheritance = to_index(fbx_get_property(model, "InheritType", INHERIT_NORMAL));
    transform.inheritance = parent && inheritance <= INHERIT_NONE ? inheritance : INHERIT_NORMAL;
    if (fbx_get_property(model, "RotationActive", 1) != 0) {
        uint32_t order = to_index(fbx_get_property(model, "RotationOrder", 0));
        transform.rotation_order = order < COUNT_OF(ROTATION_ORDERS) ? order : 0;
        transform.pre_rotation = affine_rotation(get_vector(model, "PreRotation", 0));
        Affine post_rotation = affine_rotation(get_vector(model, "PostRotation", 0));
        transform.post_rotation = affine_inverse(&post_rotation);
    }
    Vec3 rotation_pivot = get_vector(model, "RotationPivot", 0),
         scaling_pivot = get_vector(model, "ScalingPivot", 0);
    transform.before_rotation =
        affine_translation(vec3_add(get_vector(model, "RotationOffset", 0), rotation_pivot));
    transform.before_scaling = affine_translation(
        vec3_sub(vec3_add(get_vector(model, "ScalingOffset", 0), scaling_pivot), rotation_pivot));
    transform.after_scaling = affine_translation(vec3_scale(scaling_pivot, -1));
    return transform;
}

static Affine get_rotation(const FbxTransform *transform) {
    Affine rotation = transform->post_rotation;
    for (int i = 0; i < 3; i++) {
        double angles[3] = {};
        int axis = ROTATION_ORDERS[transform->rotation_order][i];
        angles[axis] = transform->rotation[axis];
        if (angles[axis] != 0)
            rotation = affine_compose(affine_rotation(vec3_from_doubles(angles)), rotation);
    }
    return affine_compose(transform->pre_rotation, rotation);
}

Affine fbx_evaluate_transform(const void *parameters) {
    const FbxTransform *transform = parameters;
    Affine rotation = get_rotation(transform),
           scaling = affine_scaling(vec3_from_doubles(transform->scaling));
    Affine parent_scaling = transform->inheritance == INHERIT_NORMAL
                                ? AFFINE_IDENTITY
                                : affine_scaling(vec3_from_doubles(transform->parent->scaling));
    if (transform->inheritance != INHERIT_NORMAL && isnormal(affine_determinant(&parent_scaling))) {
        rotation = affine_compose(affine_inverse(&parent_scaling), rotation);
        if (transform->inheritance == INHERIT_AFTER_ROTATION)
            rotation = affine_compose(rotation, parent_scaling);
    }
    Affine local = affine_compose(affine_translation(vec3_from_doubles(transform->translation)),
                                  affine_compose(transform->before_rotation, rotation));
    return affine_compose(affine_compose(local, transform->before_scaling),
                          affine_compose(scaling, transform->after_scaling));
}

Affine fbx_read_geometric_transform(const FbxObject *model) {
    return affine_compose(affine_translation(get_vector(model, "GeometricTranslation", 0)),
                          affine_compose(affine_rotation(get_vector(model, "GeometricRotation", 0)),
                                         affine_scaling(get_vector(model, "GeometricScaling", 1))));
}
