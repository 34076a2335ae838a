#include "api/import/gltf/posture.h"

#include "api/import/gltf/animations.h"
#include "api/import/gltf/deform.h"
#include "api/import/gltf/transform.h"

typedef struct Skeleton {
    Joint *joints; // NULL until it is needed
    Affine to_model;
    bool moved;
} Skeleton;

// Lets the nodes that bend a mesh alike share the result.
typedef struct LastShape {
    const RigSkin *skin;
    const float *weights;
    const Shape *shape;
} LastShape;

typedef struct Bending {
    Deformation deformation;
    Mesh *mesh;
    uint32_t node;
    DeformResult result;
} Bending;

static bool sample_weights(Posture *posture, const Channel *channel, double time) {
    if (!budget_take(&posture->budget, (double)channel->width * (sizeof(double) + sizeof(float)), "node",
                     channel->node))
        return false;
    double *sampled = ARENA_ARRAY(posture->scratch, double, channel->width);
    float *weights = ARENA_ARRAY(posture->scratch, float, channel->width);
    if (!sampled || !weights)
        return problem_interrupted(posture->problem);
    channel_sample(channel, time, sampled);
    for (size_t i = 0; i < channel->width; i++)
        weights[i] = sampled[i];
    posture->weights[channel->node] = weights;
    return true;
}

bool posture_take(Posture *posture, const RigAnimation *animation, double time) {
    const Rig *rig = posture->rig;
    Arena *scratch = posture->scratch;
    Placement *placements = ARENA_ARRAY(scratch, Placement, rig->node_count);
    posture->locals = ARENA_ARRAY(scratch, Affine, rig->node_count);
    posture->worlds = ARENA_ARRAY(scratch, Affine, rig->node_count);
    posture->weights = ARENA_ARRAY(scratch, const float *, rig->node_count);
    posture->moved = ARENA_ZEROED(scratch, bool, rig->node_count);
    posture->skeletons = ARENA_ZEROED(scratch, Skeleton, rig->skin_count);
    posture->last_shapes = ARENA_ZEROED(scratch, LastShape, rig->mesh_count);
    if (arena_failed(scratch))
        return problem_interrupted(posture->problem);
    for (size_t n = 0; n < rig->node_count; n++) {
        placements[n] = rig->nodes[n].placement;
        posture->weights[n] = rig->nodes[n].weights;
    }
    for (size_t c = 0; animation && c < animation->channel_count; c++) {
        const Channel *channel = &animation->channels[c];
        if (channel->property != PROPERTY_WEIGHTS) {
            channel_sample(channel, time, placements[channel->node].of[channel->property]);
            posture->moved[channel->node] = true;
        } else if (!sample_weights(posture, channel, time)) {
            return false;
        }
    }
    for (size_t i = 0; i < rig->node_count; i++) {
        uint32_t n = rig->order[i], parent = rig->nodes[n].parent;
        const Affine *matrix = posture->moved[n] ? NULL : rig->nodes[n].matrix;
        posture->worlds[n] = posture->locals[n] = matrix ? *matrix : affine_from_placement(&placements[n]);
        if (parent != NO_PARENT) {
            posture->worlds[n] = affine_multiply(&posture->worlds[parent], &posture->locals[n]);
            posture->moved[n] |= posture->moved[parent];
        }
    }
    return true;
}

static Affine joint_matrix(const Posture *posture, const RigSkin *skin, size_t joint) {
    const Affine *world = &posture->worlds[skin->joints.nodes[joint]];
    if (!skin->inverse_binds)
        return *world;
    double columns[16];
    for (size_t i = 0; i < 16; i++)
        columns[i] = skin->inverse_binds->values[16 * joint + i];
    Affine inverse_bind = affine_from_matrix(columns);
    return affine_multiply(world, &inverse_bind);
}

// Skinned vertices are kept near their first joint, so that floats hold them wherever the model stands, and
// unmirrored, so that the part's transform tells the renderer which side of a face is its front.
static const Skeleton *skeleton_of(Posture *posture, const RigSkin *skin) {
    Skeleton *skeleton = &posture->skeletons[skin->index];
    if (skeleton->joints)
        return skeleton;
    skeleton->joints = ARENA_ARRAY(posture->scratch, Joint, skin->joints.count);
    if (!skeleton->joints)
        return NULL;
    size_t mirrored = 0;
    for (size_t j = 0; j < skin->joints.count; j++) {
        Affine matrix = joint_matrix(posture, skin, j);
        mirrored += affine_determinant(&matrix) < 0;
        skeleton->moved |= posture->moved[skin->joints.nodes[j]];
    }
    skeleton->to_model = affine_translation(affine_column(&posture->worlds[skin->joints.nodes[0]], 3));
    skeleton->to_model.m[0][0] = 2 * mirrored > skin->joints.count ? -1 : 1;
    Affine from_model = affine_inverse(&skeleton->to_model);
    for (size_t j = 0; j < skin->joints.count; j++) {
        Affine matrix = joint_matrix(posture, skin, j);
        matrix = affine_multiply(&from_model, &matrix);
        for (int row = 0; row < 3; row++)
            skeleton->joints[j].rows[row] =
                (JointRow){matrix.m[row][0], matrix.m[row][1], matrix.m[row][2], matrix.m[row][3]};
    }
    return skeleton;
}

static bool plan_bending(Posture *posture, uint32_t node, Deformation deformation, const Mesh **result) {
    double cost = deformation.primitive->mesh.primitive_count ? deformation_cost(&deformation) : 0;
    double search = (double)deformation.primitive->target_count * sizeof(MorphTarget);
    if (!budget_take(&posture->budget, cost + search, "node", node))
        return false;
    if (cost == 0)
        return true;
    Mesh *mesh = ARENA_ARRAY(posture->work->arena, Mesh, 1);
    posture->bendings = arena_grow(posture->scratch, posture->bendings, &posture->bending_capacity,
                                   posture->bending_count + 1, sizeof(Bending));
    if (!mesh || !posture->bendings)
        return problem_interrupted(posture->problem);
    posture->bendings[posture->bending_count++] = (Bending){deformation, mesh, node, DEFORM_INTERRUPTED};
    *result = mesh;
    return true;
}

static const Shape *plan_shape(Posture *posture, uint32_t n, const Skeleton *skeleton) {
    const RigNode *node = &posture->rig->nodes[n];
    Shape *shape = ARENA_ARRAY(posture->work->arena, Shape, 1);
    const Mesh **meshes = ARENA_ZEROED(posture->work->arena, const Mesh *, node->mesh->primitive_count);
    if (!shape || !meshes)
        return NULL;
    *shape = (Shape){meshes, skeleton ? skeleton->to_model : AFFINE_IDENTITY};
    for (size_t p = 0; p < node->mesh->primitive_count; p++) {
        Deformation deformation = {.primitive = &node->mesh->primitives[p], .weights = posture->weights[n]};
        if (skeleton && deformation.primitive->influence_count) {
            deformation.joints = skeleton->joints;
            deformation.joint_count = node->skin->joints.count;
        }
        if (!plan_bending(posture, n, deformation, &meshes[p]))
            return NULL;
    }
    return shape;
}

bool posture_shape(Posture *posture, uint32_t n, const Shape **shape) {
    const RigNode *node = &posture->rig->nodes[n];
    const float *weights = posture->weights[n];
    *shape = NULL;
    if (!node->skin && !weights)
        return true;
    const Skeleton *skeleton = node->skin ? skeleton_of(posture, node->skin) : NULL;
    if (node->skin && !skeleton)
        return problem_interrupted(posture->problem);
    if (weights == node->weights && !(skeleton && skeleton->moved) && posture->rig->still_shapes)
        *shape = posture->rig->still_shapes[n];
    if (*shape)
        return true;
    LastShape *last = &posture->last_shapes[node->mesh->index];
    if (last->skin != node->skin || last->weights != weights)
        *last = (LastShape){node->skin, weights, plan_shape(posture, n, skeleton)};
    *shape = last->shape;
    return *shape || problem_interrupted(posture->problem);
}

static void bend_one(void *context, size_t index, unsigned) {
    const Posture *posture = context;
    Bending *bending = &posture->bendings[index];
    bending->result = deform(&bending->deformation, posture->work, bending->mesh);
}

bool posture_bend(Posture *posture) {
    if (!parallel_for(posture->work, posture->bending_count, bend_one, posture))
        return problem_interrupted(posture->problem);
    for (size_t i = 0; i < posture->bending_count; i++) {
        const Bending *bending = &posture->bendings[i];
        if (bending->result == DEFORM_INTERRUPTED)
            return problem_interrupted(posture->problem);
        if (bending->result != DEFORM_DONE)
            return gltf_report_error(
                posture->budget.errors, "node", bending->node, "%s",
                bending->result == DEFORM_NO_SUCH_JOINT
                    ? "a vertex of its mesh names a joint that its skin lacks"
                    : "its skin or morph weights carry a vertex out of the range of numbers");
    }
    return true;
}
