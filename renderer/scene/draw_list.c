#include "renderer/scene/draw_list.h"

static void draw_list_add(DrawList *draws, const Instance *instance) {
    // Until its detail is chosen, a list may have more primitives than there are ids.
    int64_t end = (int64_t)draws->first_id[draws->count] + instance->mesh->primitive_count;
    draws->first_id[draws->count + 1] = (int32_t)MIN(end, SCENE_MAX_PRIMITIVES);
    draws->instances[draws->count++] = instance;
}

Box instance_get_subject_bounds(const Instance *instance, const Affine *transform) {
    Box box = instance->mesh->bounds;
    box = instance->subject_box ? box_overlap(box, *instance->subject_box) : box;
    return box_is_empty(box) ? BOX_EMPTY : box_transform(box, transform);
}

static void add_instance_bounds(DrawList *draws, const Instance *instance) {
    Box box = box_transform(instance->mesh->bounds, &instance->to_world);
    draws->box = box_union(draws->box, box);
    draws->subject_box =
        box_union(draws->subject_box,
                  instance->subject_box ? instance_get_subject_bounds(instance, &instance->to_world) : box);
}

static void add_stand_in_bounds(DrawList *draws, const StandIns *list) {
    for (const StandIn *stand_in = list->items; stand_in < list->items + list->count; stand_in++)
        for (size_t i = 0; i < stand_in->instance_count; i++)
            add_instance_bounds(draws, &stand_in->instances[i]);
}

bool draw_list_create(DrawList *draws, const Scene *scene, Arena *arena) {
    *draws = (DrawList){.instances = ARENA_ARRAY(arena, const Instance *, scene->instance_count),
                        .first_id = ARENA_ARRAY(arena, int32_t, scene->instance_count + 1),
                        .box = BOX_EMPTY,
                        .subject_box = BOX_EMPTY};
    if (!draws->instances || !draws->first_id)
        return false;
    draws->first_id[0] = 0;
    for (size_t i = 0; i < scene->instance_count; i++) {
        const Instance *instance = &scene->instances[i];
        if (instance->mesh->primitive_count == 0)
            continue;
        add_instance_bounds(draws, instance);
        if (instance->stand_ins && (i == 0 || instance->stand_ins != instance[-1].stand_ins))
            add_stand_in_bounds(draws, instance->stand_ins);
        draws->has_subject |= !instance->subject_box || !box_is_empty(*instance->subject_box);
        draw_list_add(draws, instance);
    }
    draws->own_count = draws->count;
    draws->subject_box = draws->has_subject ? draws->subject_box : draws->box;
    return true;
}

bool draw_list_add_extras(DrawList *draws, const Instance *extras, size_t count, Arena *arena) {
    size_t instances = draws->count, ids = draws->count + 1;
    draws->instances =
        arena_grow(arena, draws->instances, &instances, draws->count + count, sizeof(const Instance *));
    draws->first_id = arena_grow(arena, draws->first_id, &ids, draws->count + count + 1, sizeof(int32_t));
    if (!draws->instances || !draws->first_id)
        return false;
    for (size_t i = 0; i < count; i++)
        draw_list_add(draws, &extras[i]);
    return true;
}

uint64_t draw_list_primitive_count(const DrawList *draws, MeshMode mode) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < draws->own_count; i++)
        count += draws->instances[i]->mesh->mode == mode ? draws->instances[i]->mesh->primitive_count : 0;
    return count;
}

bool instance_has_varying_opacity(const Instance *instance) {
    const Material *material = instance->material;
    const Texture *color = material->maps[MAP_COLOR].texture;
    return material->alpha_mode != ALPHA_OPAQUE &&
           (instance->mesh->translucent || (color && color->translucent) ||
            material->maps[MAP_OPACITY].texture);
}

Layer instance_layer(const Instance *instance) {
    const Material *material = instance->material;
    if (material->alpha_mode == ALPHA_OPAQUE)
        return instance->cap ? LAYER_CAP : LAYER_SOLID;
    bool varies = instance_has_varying_opacity(instance);
    if (material->alpha_mode == ALPHA_MASK)
        return material->opacity < material->alpha_cutoff ? LAYER_NONE : varies ? LAYER_CUTOUT : LAYER_SOLID;
    return material->opacity <= 0            ? LAYER_NONE
           : varies || material->opacity < 1 ? LAYER_TRANSLUCENT
                                             : LAYER_SOLID;
}

typedef struct ReachJob {
    const DrawList *draws;
    const Vec3 *directions;
    Reach *reaches;
    const TaskContext *work;
} ReachJob;

// Whether `instance` is a translated copy of `other` that is no farther in `direction`.
static bool is_copy_behind(const Instance *instance, const Instance *other, Vec3 direction) {
    bool is_copy = instance->mesh == other->mesh && instance->subject_box == other->subject_box;
    for (int i = 0; is_copy && i < 9; i++)
        is_copy = instance->to_world.m[i / 3][i % 3] == other->to_world.m[i / 3][i % 3];
    return is_copy && vec3_dot(direction, affine_column(&instance->to_world, 3)) <=
                          vec3_dot(direction, affine_column(&other->to_world, 3));
}

static void reach_one_way(void *context, size_t index, unsigned) {
    const ReachJob *job = context;
    const DrawList *draws = job->draws;
    Vec3 direction = job->directions[index];
    Reach farthest = REACH_NONE;
    const Instance *last_searched = NULL;
    // From both ends by turns: a scene laid out in order would otherwise improve at every instance.
    for (uint32_t i = 0; i < draws->own_count; i++) {
        const Instance *instance = draws->instances[i % 2 ? draws->own_count - 1 - i / 2 : i / 2];
        const Box *clip_box = draws->is_subject_only ? instance->subject_box : NULL;
        if (!(mesh_reach_at_most(instance->mesh, &instance->to_world, direction) > farthest.distance) ||
            (last_searched && is_copy_behind(instance, last_searched, direction)) || is_cancelled(job->work))
            continue;
        mesh_reach(instance->mesh, &instance->to_world, clip_box, direction, &farthest);
        last_searched = instance;
    }
    job->reaches[index] = farthest;
}

bool draw_list_reach(const DrawList *draws, const Vec3 *directions, size_t count, const TaskContext *work,
                     Reach *reaches) {
    return parallel_for(work, count, reach_one_way, &(ReachJob){draws, directions, reaches, work});
}

bool draw_list_bounds(const DrawList *draws, const Affine *axes, const TaskContext *work, Box *bounds) {
    Vec3 directions[6];
    Reach r[6];
    for (int i = 0; i < 3; i++) {
        directions[i] = vec3_scale(affine_row(axes, i), -1);
        directions[i + 3] = affine_row(axes, i);
    }
    if (!draw_list_reach(draws, directions, 6, work, r))
        return false;
    *bounds = (Box){{-r[0].distance, -r[1].distance, -r[2].distance},
                    {r[3].distance, r[4].distance, r[5].distance}};
    return true;
}
