// Where light comes from, as distributions to sample.
#include "renderer/trace/world.h"

double distribution_finish(Distribution d) {
    double total = 0, before = 0;
    for (uint32_t i = 0; i < d.count; i++)
        total += d.sums[i];
    for (uint32_t i = 0; i < d.count; i++) {
        double weight = d.sums[i];
        d.sums[i] = total > 0 ? before / total : (double)i / d.count;
        before += weight;
    }
    d.sums[d.count] = 1;
    return total;
}

static const Sky *create_sky(const Lighting *lighting, const TaskContext *work) {
    Sky *sky = ARENA_ARRAY(work->arena, Sky, 1);
    float *sums = ARENA_ARRAY(work->arena, float, (size_t)(SKY_CELLS + 1) * (SKY_CELLS + 1));
    if (!sky || !sums)
        return NULL;
    sky->rows = (Distribution){sums, SKY_CELLS};
    for (size_t row = 0; row < SKY_CELLS; row++)
        sky->columns[row] = (Distribution){sums + (row + 1) * (SKY_CELLS + 1), SKY_CELLS};
    KERNEL_FOR(work->isa, sky_weigh)(lighting, sky);
    for (size_t row = 0; row < SKY_CELLS; row++)
        sky->rows.sums[row] = distribution_finish(sky->columns[row]);
    distribution_finish(sky->rows);
    return sky;
}

static double triangle_area(const Instance *placed, uint32_t triangle) {
    const uint32_t *corners = placed->mesh->indices + (size_t)3 * triangle;
    Vec3 p[3];
    for (int k = 0; k < 3; k++)
        p[k] =
            affine_direction(&placed->to_world, vec3_load(placed->mesh->positions + (size_t)3 * corners[k]));
    return vec3_length(vec3_cross(vec3_sub(p[1], p[0]), vec3_sub(p[2], p[0]))) / 2;
}

static bool emits(const World *world, uint32_t i) {
    const Instance *instance = world->draws->instances[i];
    return instance->mesh->mode == MESH_TRIANGLES && emitter_brightness(instance) > 0 &&
           world->for_sight[i] != (RAYS_PASS_FRONT | RAYS_PASS_BACK);
}

static bool find_emitters(World *world, const TaskContext *work) {
    Emitters *emitters = &world->emitters;
    size_t count = 0;
    for (uint32_t i = 0; i < world->draws->own_count; i++)
        count += emits(world, i) ? world->draws->instances[i]->mesh->primitive_count : 0;
    *emitters = (Emitters){
        {ARENA_ARRAY(work->arena, float, count + 1), 0}, ARENA_ARRAY(work->arena, Emitter, count), 0};
    if (!emitters->choice.sums || !emitters->triangles)
        return false;
    for (uint32_t i = 0; i < world->draws->own_count && !is_cancelled(work); i++) {
        const Instance *placed = world->bvh.instances[i];
        for (uint32_t triangle = 0, end = emits(world, i) ? placed->mesh->primitive_count : 0; triangle < end;
             triangle++) {
            emitters->triangles[emitters->choice.count] = (Emitter){i, triangle};
            emitters->choice.sums[emitters->choice.count++] =
                triangle_area(placed, triangle) * emitter_brightness(placed);
        }
    }
    emitters->power = distribution_finish(emitters->choice);
    return !is_cancelled(work);
}

bool world_add_lights(World *world, const TaskContext *work) {
    const Lighting *lighting = world->lighting;
    world->table = lighting->environment ? lighting->environment : environment_create_dark(work);
    world->sky = lighting->environment ? create_sky(lighting, work) : NULL;
    return world->table && (world->sky || !lighting->environment) && find_emitters(world, work);
}
