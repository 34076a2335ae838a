// Points and directions on the sources of light. A density is per solid angle and times pi, as the lobes are.
#pragma once

#include "renderer/shade/direct.h"
#include "renderer/trace/rays.h"
#include "renderer/trace/sampler.h"

// The environment alone, without ambient light.
v3 sky_radiance(const Lighting *lighting, v3 direction) PER_ISA(sky_radiance);
v3 sky_sample(const World *world, Pair u) PER_ISA(sky_sample);
vfloat sky_density(const World *world, v3 direction) PER_ISA(sky_density);

// Points of emissive triangles.
typedef struct Glows {
    v3 position[BATCH_VECTORS], normal[BATCH_VECTORS], emitted[BATCH_VECTORS];
    vfloat two_sided[BATCH_VECTORS]; // 1 or 0
    vfloat chance[BATCH_VECTORS];    // for each unit of area
} Glows;

void emitters_sample(const World *world, const Pair *u, int vectors, Glows *glows) PER_ISA(emitters_sample);

INLINE vfloat emitter_density(vfloat chance, vfloat distance2, vfloat cosine) {
    return (float)M_PI * chance * distance2 / (vabs(cosine) + 1e-12f);
}

// Sets the incidence from a point on the lamp, and how far that is. Without `u` it is the lamp's centre.
void batch_sample_lamp(const Batch *batch, const Lamp *lamp, const Pair *u, Incidence *in, vfloat *reach)
    PER_ISA(batch_sample_lamp);

// Veach's power heuristic: the weight of a sample drawn with one density that another might have drawn.
INLINE vfloat heuristic_weight(vfloat used, vfloat other) {
    return keep(used > 0, 1 / (1 + square(other / used)));
}

// As far as any ray needs to go.
constexpr float FAR_AWAY = 1e15f;
