#include "renderer/shadow/casters.h"

#include "renderer/shade/lighting.h"

// A floor, typically. Leaving it out lets the map close in on what stands on it.
static bool is_backdrop(const Instance *instance, const Casters *casters) {
    Vec3 size = box_size(instance->mesh->bounds), axis = {size.x == 0, size.y == 0, size.z == 0};
    if (axis.x + axis.y + axis.z != 1)
        return false;
    Affine for_normals = affine_for_normals(&instance->to_world);
    Vec3 normal = vec3_unit(affine_direction(&for_normals, axis));
    Vec3 on_plane = affine_point(&instance->to_world, instance->mesh->bounds.min);
    const Light *light = casters->light;
    Vec3 arriving = light->type == LIGHT_DIRECTIONAL ? light->direction : vec3_sub(on_plane, light->position);
    normal = vec3_scale(normal, vec3_dot(normal, arriving) > 0 ? -1 : 1);
    double tolerance = 1e-6 * vec3_length(box_size(casters->draws->subject_box));
    for (int i = 0; i < 8; i++)
        if (vec3_dot(normal, vec3_sub(box_corner(casters->draws->subject_box, i), on_plane)) < -tolerance)
            return false;
    return true;
}

// From inside, only what shows its inner side is in the light's way: a room is, and a lamp's own bulb is not.
static bool may_shut_in(const Instance *instance, const Light *light) {
    if (!light || light->type == LIGHT_DIRECTIONAL || !instance->material->double_sided)
        return false;
    Box box = box_transform(instance->mesh->bounds, &instance->to_world);
    return !box_is_empty(box_overlap(box, (Box){light->position, light->position}));
}

Role caster_role(const Instance *instance, const void *context) {
    const Casters *casters = context;
    if (instance->casts_no_shadow || state_is_intangible(&instance->material->state) ||
        (casters->light && (instance->mesh->mode != MESH_TRIANGLES || is_backdrop(instance, casters))))
        return (Role){.layer = LAYER_NONE};
    Layer layer = instance_layer(instance);
    if (layer != LAYER_NONE && material_transmits(instance->material))
        layer = LAYER_TRANSLUCENT;
    // A solid casts whichever way it faces. Something translucent dims the light once for each side that
    // shows.
    bool one_side = layer == LAYER_SOLID || (layer == LAYER_TRANSLUCENT && !instance->material->double_sided);
    bool closed =
        instance->mesh->closed && !(casters->draws->section_count && instance->material->double_sided);
    return (Role){.layer = layer,
                  .cull =
                      one_side && closed && !may_shut_in(instance, casters->light) ? CULL_BACK : CULL_NONE};
}

static bool any_translucent(const Casters *casters) {
    for (uint32_t i = 0; i < casters->draws->count; i++)
        if (casters->rule(casters->draws->instances[i], casters).layer == LAYER_TRANSLUCENT)
            return true;
    return false;
}

bool casters_draw(Casters *casters, const View *view, const Tiles *tiles, const TaskContext *work) {
    casters->rule = casters->rule ? casters->rule : caster_role;
    size_t texels = (size_t)(view->width + casters->padding) * view->height;
    casters->depth = ARENA_ARRAY(work->arena, float, texels);
    if (any_translucent(casters)) {
        casters->veil_depth = ARENA_ARRAY(work->arena, float, texels);
        casters->veil = ARENA_ARRAY(work->arena, float, texels);
    }
    Pass pass = {.view = view,
                 .draws = casters->draws,
                 .rule = casters->rule,
                 .kernel = KERNEL_FOR(work->isa, casters_draw_tile),
                 .context = casters};
    return !arena_failed(work->arena) && pass_run(pass, tiles, work);
}
