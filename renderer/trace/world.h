// A frame as rays meet it. Everything here is in the camera's view space.
#pragma once

#include "renderer/bvh/bvh.h"
#include "renderer/scene/draw_list.h"
#include "renderer/shade/lighting.h"

// Picks among items in proportion to their weights.
typedef struct Distribution {
    float *sums; // of the weights before each item, and last of all; scaled to end at 1
    uint32_t count;
} Distribution;

// Also makes *u even again within the item.
static inline uint32_t distribution_pick(Distribution d, float *u) {
    uint32_t low = 0;
    for (uint32_t count = d.count; count > 1; count -= count / 2)
        low += d.sums[low + count / 2] <= *u ? count / 2 : 0;
    float within = (*u - d.sums[low]) / (d.sums[low + 1] - d.sums[low]);
    *u = within < 1 ? within : 0;
    return low;
}

// Turns weights into sums in place, and returns their total. `sums` has room for one more.
double distribution_finish(Distribution d);

enum { SKY_CELLS = 128 }; // along each side of the octahedral map

// The environment's directions, by how much light comes from each.
typedef struct Sky {
    Distribution rows, columns[SKY_CELLS];
} Sky;

typedef struct Emitter {
    uint32_t instance, primitive;
} Emitter;

// The emissive triangles, by area times brightness.
typedef struct Emitters {
    Distribution choice;
    Emitter *triangles;
    float power; // the total of those weights
} Emitters;

typedef struct World {
    const View *view;
    const DrawList *draws;
    const Lighting *lighting;
    Bvh bvh;
    // How rays treat each instance: those that look, and those to a light at solids and then at all else. The
    // last is NULL if all are solid.
    uint8_t *for_sight, *for_solids, *for_veils;
    float sections[SCENE_MAX_SECTIONS][4]; // planes that are positive where something is kept

    // Set by world_add_lights.
    const Environment *table; // for its albedos
    const Sky *sky;           // NULL without an environment
    Emitters emitters;
} World;

// Both work in the work's arena, and fail if the work was stopped or memory was refused.
[[nodiscard]] World *world_create(const View *view, const DrawList *draws, const Lighting *lighting,
                                  DerivedCache *derived, const TaskContext *work);
[[nodiscard]] bool world_add_lights(World *world, const TaskContext *work);

// An emitter's weight for each unit of its area.
static inline float emitter_brightness(const Instance *instance) {
    return instance_is_lit(instance) ? rgb_luminance(instance->material->emissive) : 0;
}

// Sets each cell's weight.
typedef void SkyWeigher(const Lighting *lighting, Sky *sky);
KERNEL_ENTRY(SkyWeigher, sky_weigh);
