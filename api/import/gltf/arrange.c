#include "api/import/gltf/arrange.h"

#include "api/import/gltf/posture.h"
#include "api/import/gltf/totals.h"
#include "api/import/gltf/transform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t NOT_CHOSEN = SIZE_MAX;
// Past this, a product of two numbers of a transform is not a finite float.
constexpr double LARGEST_ENTRY = 1e18;

typedef struct Choice {
    size_t scene, variant, animation;
    double time;
} Choice;

typedef struct Arrangement {
    Posture posture;
    Model *model;
    size_t variant;
    const Shape **shapes; // if not NULL, is told the shape of each node
} Arrangement;

// A node on the path down from a root.
typedef struct Visit {
    NodeList unvisited;
    Affine world;
} Visit;

static bool check_transform(const Arrangement *arrangement, const Affine *transform, uint32_t node) {
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            if (!(fabs(transform->m[row][column]) <= LARGEST_ENTRY))
                return gltf_report_error(arrangement->posture.budget.errors, "node", node,
                                         "its transform moves or scales it by more than %g", LARGEST_ENTRY);
    return true;
}

// A scale of 0 is how files hide things, and what is hidden must not widen the frame.
static bool is_hidden(const Affine *transform) {
    for (int row = 0; row < 3; row++)
        if (vec3_dot(affine_row(transform, row), affine_row(transform, row)) > 0)
            return false;
    return true;
}

static Affine place_instance(const RigNode *node, size_t instance, const Affine *world) {
    Placement placement = PLACEMENT_IDENTITY;
    bool instanced = false;
    for (Property p = 0; p < PROPERTY_WEIGHTS; p++) {
        instanced |= node->instances[p] != NULL;
        for (unsigned i = 0; node->instances[p] && i < placement_width(p); i++)
            placement.of[p][i] = node->instances[p]->values[instance * placement_width(p) + i];
    }
    if (!instanced)
        return *world;
    Affine local = affine_from_placement(&placement);
    return affine_multiply(world, &local);
}

static const RigMaterial *material_in(const RigPrimitive *primitive, size_t variant) {
    for (size_t i = 0; variant != NOT_CHOSEN && i < primitive->variant_count; i++)
        if (primitive->variants[i].variant == variant)
            return primitive->variants[i].material;
    return primitive->material;
}

static bool add_parts(Arrangement *arrangement, uint32_t n, const Affine *world) {
    const RigNode *node = &arrangement->posture.rig->nodes[n];
    const Shape *shape;
    if (!posture_shape(&arrangement->posture, n, &shape))
        return false;
    if (arrangement->shapes)
        arrangement->shapes[n] = shape;
    for (size_t p = 0; p < node->mesh->primitive_count; p++) {
        const RigPrimitive *primitive = &node->mesh->primitives[p];
        const Mesh *bent = shape ? shape->meshes[p] : NULL;
        bool skinned = bent && node->skin && primitive->influence_count; // its joints alone place it
        const RigMaterial *material = material_in(primitive, arrangement->variant);
        ModelPart part = {.mesh = bent ? bent : &primitive->mesh,
                          .material = &material->material,
                          .name = node->name ? node->name : node->mesh->name,
                          .node = n,
                          .material_name = material->name};
        for (size_t i = 0; primitive->mesh.primitive_count && i < node->instance_count; i++) {
            part.to_model = place_instance(node, i, skinned ? &shape->to_model : world);
            if (!check_transform(arrangement, &part.to_model, n))
                return false;
            if (!is_hidden(&part.to_model))
                arrangement->model->parts[arrangement->model->part_count++] = part;
        }
    }
    return true;
}

// Both look along their node's -Z.
static void add_light_and_camera(Model *model, const RigNode *node, const Affine *world) {
    Vec3 position = affine_column(world, 3), forward = vec3_unit(vec3_scale(affine_column(world, 2), -1));
    if (vec3_length(forward) == 0)
        forward = (Vec3){0, 0, -1};
    if (node->light) {
        Light *light = &model->lights[model->light_count++];
        *light = *node->light;
        light->position = position;
        light->direction = forward;
    }
    if (node->camera) {
        ModelCamera *placed = &model->cameras[model->camera_count++];
        *placed = (ModelCamera){node->camera->name ? node->camera->name : node->name, node->camera->camera};
        placed->camera.position = position;
        placed->camera.target = vec3_add(position, forward);
        Vec3 up = vec3_unit(affine_column(world, 1));
        if (vec3_length(vec3_cross(forward, up)) > 1e-6)
            placed->camera.up = up;
    }
}

static bool add_node(Arrangement *arrangement, uint32_t n, const Affine *world) {
    const RigNode *node = &arrangement->posture.rig->nodes[n];
    if (is_cancelled(arrangement->posture.work))
        return problem_interrupted(arrangement->posture.problem);
    if (node->light || node->camera) {
        if (!check_transform(arrangement, world, n))
            return false;
        add_light_and_camera(arrangement->model, node, world);
    }
    return !node->mesh || !node->instance_count || add_parts(arrangement, n, world);
}

// Depth first. A node that a file shares among parents is met once under each.
static bool add_scene(Arrangement *arrangement, NodeList roots) {
    const Posture *posture = &arrangement->posture;
    Visit *path = ARENA_ARRAY(posture->scratch, Visit, posture->rig->depth + 1);
    if (!path)
        return problem_interrupted(posture->problem);
    path[0].unvisited = roots;
    for (size_t depth = 1; depth > 0;) {
        Visit *parent = &path[depth - 1];
        if (!parent->unvisited.count) {
            depth--;
            continue;
        }
        uint32_t n = *parent->unvisited.nodes++;
        parent->unvisited.count--;
        path[depth] =
            (Visit){posture->rig->nodes[n].children,
                    depth == 1 ? posture->worlds[n] : affine_multiply(&parent->world, &posture->locals[n])};
        if (!add_node(arrangement, n, &path[depth++].world))
            return false;
    }
    return true;
}

static bool make_room(Model *model, const Totals *totals, Arena *arena, Problem *problem) {
    model->part_count = model->light_count = model->camera_count = 0;
    model->parts = ARENA_ARRAY(arena, ModelPart, (size_t)totals->parts);
    model->lights = ARENA_ARRAY(arena, Light, (size_t)totals->lights);
    model->cameras = ARENA_ARRAY(arena, ModelCamera, (size_t)totals->cameras);
    return (model->parts && model->lights && model->cameras) || problem_interrupted(problem);
}

static double duration_of(const RigAnimation *animation) {
    double duration = 0;
    for (size_t i = 0; animation && i < animation->channel_count; i++) {
        const Stream *times = animation->channels[i].times;
        duration = fmax(duration, times->values[times->count - 1]);
    }
    return duration;
}

static bool arrange(const Rig *rig, Choice choice, const Limits *limits, const TaskContext *work,
                    Model *model, const Shape **shapes, Problem *problem) {
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    if (!scratch)
        return problem_interrupted(problem);
    Arrangement arrangement = {
        .posture = {.rig = rig,
                    .work = work,
                    .scratch = scratch,
                    .budget = budget_for(rig->file_bytes, limits, (ErrorSink){problem, rig->is_converted}),
                    .problem = problem},
        .model = model,
        .variant = choice.variant,
        .shapes = shapes,
    };
    const RigAnimation *animation =
        choice.animation == NOT_CHOSEN ? NULL : &rig->animations[choice.animation];
    model->duration = duration_of(animation);
    Totals totals;
    return gltf_count_totals(rig, choice.scene, limits, scratch, &totals, problem) &&
           make_room(model, &totals, work->arena, problem) &&
           posture_take(&arrangement.posture, animation, choice.time) &&
           add_scene(&arrangement, rig->scenes[choice.scene]) && posture_bend(&arrangement.posture);
}

bool gltf_arrange_default(Rig *rig, const Limits *limits, const TaskContext *work, Model *model,
                          Problem *problem) {
    const Shape **shapes = ARENA_ZEROED(work->arena, const Shape *, rig->node_count);
    if (!shapes)
        return problem_interrupted(problem);
    Choice choice = {rig->default_scene, NOT_CHOSEN, NOT_CHOSEN, 0};
    bool done = arrange(rig, choice, limits, work, model, shapes, problem);
    rig->still_shapes = shapes;
    return done;
}

static bool refuse_name(NameList list, const char *name, const char *kind, Problem *problem) {
    char known[320] = "none";
    for (size_t i = 0, used = 0; i < list.count && used < sizeof known; i++) {
        const char *separator = i ? ", " : "";
        used += (size_t)(*list.names[i] ? snprintf(known + used, sizeof known - used, "%s\"%.60s\"",
                                                   separator, list.names[i])
                                        : snprintf(known + used, sizeof known - used, "%s%zu", separator, i));
    }
    problem_set(problem, PROBLEM_INVALID, "the model has no %s \"%.100s\"; it has %s", kind, name, known);
    snprintf(problem->pointer, sizeof problem->pointer, "/%s", kind);
    return false;
}

// Leaves `index` as it is if there is no name.
static bool choose(NameList list, const char *name, const char *kind, size_t *index, Problem *problem) {
    if (!name)
        return true;
    for (*index = 0; *index < list.count; ++*index)
        if (*name && strcmp(list.names[*index], name) == 0)
            return true;
    if (*name && !name[strspn(name, "0123456789")])
        *index = strtoull(name, NULL, 10);
    return *index < list.count || refuse_name(list, name, kind, problem);
}

bool gltf_pose(const Model *model, const Pose *pose, const Limits *limits, const TaskContext *work,
               Model *posed, Problem *problem) {
    const Rig *rig = model->rig;
    Choice choice = {rig->default_scene, NOT_CHOSEN, NOT_CHOSEN, pose->time};
    *posed = *model;
    return choose(model->scenes, pose->scene, "scene", &choice.scene, problem) &&
           choose(model->variants, pose->variant, "variant", &choice.variant, problem) &&
           choose(model->animations, pose->animation, "animation", &choice.animation, problem) &&
           arrange(rig, choice, limits, work, posed, NULL, problem);
}
