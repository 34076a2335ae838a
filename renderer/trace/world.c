#include "renderer/trace/world.h"

#include "renderer/raster/pass.h"

// The BVH gets copies of the instances, placed in view space. It needs no caps: they face away from all that
// the sections keep.
static bool place_instances(World *world, DerivedCache *derived, const TaskContext *work) {
    uint32_t count = world->draws->own_count;
    Instance *placed = ARENA_ARRAY(work->arena, Instance, count);
    const Instance **instances = ARENA_ARRAY(work->arena, const Instance *, count);
    if (!placed || !instances)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        placed[i] = *world->draws->instances[i];
        placed[i].to_world = affine_multiply(&world->view->to_view, &placed[i].to_world);
        instances[i] = &placed[i];
    }
    return bvh_create(&world->bvh, instances, count, derived, work);
}

// A lamp shines out of a closed, one-sided mesh. That still stops all other light, with its far side.
static bool may_be_bulb(const World *world, const Instance *instance) {
    if (!instance->mesh->closed || material_cull(instance->material) != CULL_BACK ||
        world->draws->section_count)
        return false;
    Box box = box_transform(instance->mesh->bounds, &instance->to_world);
    for (uint32_t i = 0; i < world->lighting->lamp_count; i++) {
        const Light *light = &world->lighting->lamps[i].light;
        if (light->type != LIGHT_DIRECTIONAL &&
            !box_is_empty(box_overlap(box, (Box){light->position, light->position})))
            return true;
    }
    return false;
}

// As for the rasterizer, a solid is in the way from both sides, and a one-sided veil only from its front.
static bool choose_treatments(World *world, const TaskContext *work) {
    enum { PASS = RAYS_PASS_FRONT | RAYS_PASS_BACK };
    size_t count = world->draws->own_count;
    uint8_t *treatments = ARENA_ARRAY(work->arena, uint8_t, 3 * count),
            cut = world->draws->section_count ? RAYS_ASK : 0;
    if (!treatments)
        return false;
    world->for_sight = treatments, world->for_solids = treatments + count;
    for (size_t i = 0; i < count; i++) {
        if (is_cancelled(work))
            return false;
        const Instance *instance = world->draws->instances[i];
        const Material *material = instance->material;
        Layer layer = instance_layer(instance);
        bool absent = layer == LAYER_NONE || state_is_intangible(&material->state),
             casts = !absent && !instance->casts_no_shadow;
        bool solid = layer == LAYER_SOLID && !material_transmits(material);
        uint8_t meets =
            cut | (layer == LAYER_TRANSLUCENT && !material->double_sided && !material_transmits(material)
                       ? RAYS_PASS_BACK
                       : 0);
        bool bulb = solid && may_be_bulb(world, instance);
        world->for_sight[i] = absent ? PASS : meets | (bulb ? RAYS_PASS_BACK : 0);
        world->for_solids[i] = casts && solid ? meets | (bulb ? RAYS_PASS_FRONT : 0) : PASS;
        treatments[2 * count + i] = casts && !solid ? meets : PASS;
        if (casts && !solid)
            world->for_veils = treatments + 2 * count;
    }
    return true;
}

World *world_create(const View *view, const DrawList *draws, const Lighting *lighting, DerivedCache *derived,
                    const TaskContext *work) {
    World *world = arena_copy(work->arena, &(World){.view = view, .draws = draws, .lighting = lighting}, 1,
                              sizeof *world);
    if (!world)
        return NULL;
    for (size_t i = 0; i < draws->section_count; i++) {
        Vec3 inward =
            vec3_unit(affine_direction(&view->to_view, vec3_scale(vec3_unit(draws->sections[i].normal), -1)));
        vec3_store(world->sections[i], inward);
        world->sections[i][3] = -vec3_dot(inward, affine_point(&view->to_view, draws->sections[i].position));
    }
    return choose_treatments(world, work) && place_instances(world, derived, work) ? world : NULL;
}
