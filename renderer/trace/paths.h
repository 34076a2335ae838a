// Paths are followed as a wavefront: all of a tile's take one step, and their hits are shaded in batches.
#pragma once

#include "renderer/raster/tile.h"
#include "renderer/trace/bsdf.h"
#include "renderer/trace/film.h"
#include "renderer/trace/lights.h"
#include "renderer/trace/photons.h"

// What a path has been through.
enum {
    PATH_REFLECTED = 1, // by more than glass
    PATH_SPREAD = 2,    // by a surface that photons are kept on
    PATH_FOCUSED = 4,   // since then, by one that they are not
    PATH_GUIDED = 8,    // it has met the surface whose colour guides the denoiser
    PATH_BOUNCE = 16,   // and from this bit up, how often it has turned
};

typedef struct Path {
    float throughput[3], density; // that of its last turn
    int32_t source;               // its pixel in the tile, or its number as a photon
    int32_t history;
    float straight; // how far it had run straight before this ray
    float unused;
} Path;

// The paths of one batch, in lanes.
typedef struct Arrival {
    v3 throughput;
    vfloat density, distance; // from its last turn
    vint source, history;
    vint live; // not a lane past the batch's end
} Arrival;

// A hit may send on more than one path.
enum { MAX_PATHS = 4 * TILE_PIXELS };

typedef struct Wave {
    Ray rays[MAX_PATHS];
    Path paths[MAX_PATHS];
    size_t count;
} Wave;

// What one sample of a pixel has found.
typedef struct Findings {
    float4 light; // and as w the share of the sample that shows something lit
    float4 plain; // the same for what is unlit, which is not tone-mapped
    float4 open;  // how much of a transparent background shows through glass
    float4 guide; // the colour of the first surface that is neither a mirror nor clear glass
} Findings;

typedef struct Tracer Tracer;

// What a method does where paths arrive at lit surfaces, once their material is read.
typedef void Scatter(Tracer *tracer, Batch *batch, Arrival *arrivals);

struct Tracer {
    const World *world;
    const Scene *scene;
    Scatter *scatter;
    const TaskContext *work;
    size_t spare_paths; // that the next wave can take beyond one for each hit
    uint32_t step;      // of the wave that is being shaded
    uint32_t first_key,
        sample; // of the tile's first pixel; for photons, `sample` is unused and the key constant
    const PhotonMaps *photons;
    PhotonList *deposits; // if the paths are photons; they then have no findings
    const Lamp *lamp;     // that they come from; may be NULL

    Wave waves[2]; // the next one is number step % 2
    RayHit hits[MAX_PATHS];
    uint64_t keys[2 * MAX_PATHS];
    Findings findings[TILE_PIXELS];
};

INLINE void tracer_start(Tracer *tracer, const World *world, const Scene *scene, Scatter *scatter,
                         const TaskContext *work) {
    memset(tracer, 0, offsetof(Tracer, waves));
    tracer->world = world, tracer->scene = scene, tracer->scatter = scatter, tracer->work = work;
    tracer->waves[0].count = 0;
}

Needs needs_of_tracing(const Instance *instance) PER_ISA(needs_of_tracing);

// Gathers what is unlit, and scatters the rest. The batch's opacity has been read and accounted for.
void tracer_arrive(Tracer *tracer, Batch *batch, Arrival *arrivals) PER_ISA(tracer_arrive);
// Follows the next wave until no path is left. False if the work was stopped.
bool tracer_follow(Tracer *tracer) PER_ISA(tracer_follow);

// Adds the lanes of `going` to the next wave. `path` has their state.
void tracer_send(Tracer *tracer, v3 origin, v3 direction, const Arrival *path, vint going)
    PER_ISA(tracer_send);
// Adds light, times the throughput, to the paths' pixels.
void tracer_gather(Tracer *tracer, const Arrival *path, v3 light) PER_ISA(tracer_gather);
// Adds each lamp's light at the hits, with exact shadows. `soft` lets lamps have a size.
void tracer_gather_lamps(Tracer *tracer, Batch *batch, const Arrival *arrivals, bool soft)
    PER_ISA(tracer_gather_lamps);

Scatter scatter_whitted PER_ISA(scatter_whitted);
Scatter scatter_path PER_ISA(scatter_path);
Scatter scatter_photon PER_ISA(scatter_photon);
// Sends each live path on in a sampled direction, unless Russian roulette ends it.
void tracer_turn(Tracer *tracer, Batch *batch, const Arrival *arrivals, const Odds *odds)
    PER_ISA(tracer_turn);

INLINE Pair tracer_pair(const Tracer *tracer, const Arrival *path, uint32_t use) {
    vuint source = (vuint)path->source, none = {};
    use += tracer->step * USES_PER_STEP;
    if (tracer->deposits)
        return sobol_pair(none + tracer->first_key, source, use);
    return sobol_pair(
        hash_words(tracer->first_key + (source >> TILE_BITS << 16) + (source & (TILE_SIZE - 1))),
        none + tracer->sample, use);
}

INLINE vint has(vint history, int32_t flag) { return (history & flag) != 0; }
INLINE vint has_turned(vint history) { return history >= PATH_BOUNCE; }

// Whether a hit's reflection is wide enough for photons to stand for the light that falls on it.
INLINE vint spreads_light(const Batch *batch, int i) {
    const Surface *s = &batch->surfaces[i];
    if (batch->material->shading != SHADING_PBR)
        return splat_int(-1);
    vint mirror = (s->roughness <= FOCUSING_ROUGHNESS) &
                  (batch->material->specular_glossiness ? s->dielectric_f0 > 0.5f : s->metallic > 0.5f);
    return batch->needs.transmission ? ~mirror & (s->transmission < 0.5f) : ~mirror;
}
