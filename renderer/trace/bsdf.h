// Sampling the surface shader's lobes. Their values come from the shader itself.
#pragma once

#include "renderer/shade/direct.h"
#include "renderer/trace/sampler.h"

// The chance of each way to leave a surface. They add up to 1.
typedef struct Odds {
    vfloat spread, mirror, coat, through;
} Odds;

// Once the batch's material has been read and its energy shared.
void batch_find_odds(const Batch *batch, Odds *odds) PER_ISA(batch_find_odds);

// Sets pi times the BRDF times n.l times the incidence, for a lamp: just what the rasterizer gives.
void batch_reflect_lamp(Batch *batch, const Incidence *in, v3 *reflected) PER_ISA(batch_reflect_lamp);

// The same for light from any other direction, with what scatters more than once among the microfacets, so
// that no energy is lost. Sets the angles of `in` from its `toward`, and the density with which sampling
// finds that.
void batch_reflect_surround(Batch *batch, const Odds *odds, Incidence *in, v3 *reflected, vfloat *density)
    PER_ISA(batch_reflect_surround);

// Where a path goes on to.
typedef struct Turn {
    v3 direction, weight;
    vfloat density; // 0 through glass, which sampling a light never finds
} Turn;

// `choice` picks the lobe and `u` the direction.
void batch_sample_turns(Batch *batch, const Odds *odds, const vfloat *choice, const Pair *u, Turn *turns)
    PER_ISA(batch_sample_turns);

// Through a microfacet of the hit's glass. Sets *reflected to the share that is turned back inside a volume,
// beyond what the dielectric's reflection has counted: all of it past the critical angle.
v3 glass_direction(const Batch *batch, int i, v3 facet, vfloat *reflected) PER_ISA(glass_direction);

// What passes one surface of glass. A volume has two, which share its tint.
v3 glass_weight(const Batch *batch, int i) PER_ISA(glass_weight);
