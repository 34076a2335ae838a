// What all tracing methods share: the wavefront, transparency, and what a path finds when it leaves the
// scene.
#include "renderer/trace/paths.h"

// Steps through translucent surfaces, beyond those that count as bounces.
enum { SPARE_STEPS = 64 };
// With more lamps, samples take turns at them, so that a hit has about this many.
enum { LAMPS_PER_HIT = 8 };
// Light that was found after two turns or more is cut down to this many times white, which removes fireflies.
constexpr float BRIGHTEST_BOUNCE = 30;
// Up to this roughness, what a mirror or glass shows has edges that the denoiser must keep.
constexpr float SHARP_ROUGHNESS = 0.12f;

Needs needs_of_tracing(const Instance *instance) {
    Needs needs = needs_of_material(instance, instance_is_lit(instance));
    bool triangles = instance->mesh->mode == MESH_TRIANGLES;
    needs.opacity = instance->material->alpha_mode != ALPHA_OPAQUE;
    needs.rays = needs.position = needs.normal = true;
    needs.face = triangles || !instance->mesh->normals;
    needs.bulge = triangles && instance->mesh->normals && instance->material->frequency != FREQUENCY_FLAT;
    needs.transmission &= triangles, needs.volume = false;
    return needs;
}

void tracer_send(Tracer *tracer, v3 origin, v3 direction, const Arrival *path, vint going) {
    Wave *next = &tracer->waves[tracer->step % 2];
    vint sound = (v3_dot(direction, direction) > 0.5f) & (v3_peak(path->throughput) > 0) &
                 (v3_dot(origin, origin) < FAR_AWAY);
    for (unsigned lanes = mask_bits(going & sound); lanes && next->count < MAX_PATHS; next->count++) {
        int lane = take_bit(&lanes);
        next->rays[next->count] = (Ray){lane_vec3(&origin, lane), lane_vec3(&direction, lane), 0, FAR_AWAY};
        next->paths[next->count] =
            (Path){{path->throughput.x[lane], path->throughput.y[lane], path->throughput.z[lane]},
                   path->density[lane],
                   path->source[lane],
                   path->history[lane],
                   path->distance[lane],
                   0};
    }
}

// `kind` is the offset of one of the members of Findings.
INLINE void add_findings(Tracer *tracer, size_t kind, const Arrival *path, vint where, v3 color,
                         vfloat share) {
    float4 values[LANES];
    store_quads(values, (vquad){color.x, color.y, color.z, share});
    for (unsigned lanes = mask_bits(where & path->live); lanes;) {
        int lane = take_bit(&lanes);
        *(float4 *)((char *)&tracer->findings[path->source[lane]] + kind) += values[lane];
    }
}

void tracer_gather(Tracer *tracer, const Arrival *path, v3 light) {
    light = v3_max(v3_mul(light, path->throughput), v3_all(splat(0)));
    vfloat most = pick(path->history >= 2 * PATH_BOUNCE, splat(BRIGHTEST_BOUNCE / tracer->scene->exposure),
                       splat(1e12f)),
           peak = v3_peak(light);
    add_findings(tracer, offsetof(Findings, light), path, (peak > 0) & (peak < INFINITY),
                 v3_scale(light, vmin(most / peak, splat(1))), splat(0));
}

// Over a pixel's samples each lamp must have equally many turns.
static uint32_t lamp_stride(const Tracing *tracing, uint32_t lamps) {
    uint32_t stride = CLAMP(chunk_count(lamps, LAMPS_PER_HIT), 1, (size_t)tracing->samples);
    while (tracing->samples % stride || (tracing->noise > 0 && SAMPLES_BETWEEN_LOOKS % stride))
        stride--;
    return stride;
}

void tracer_gather_lamps(Tracer *tracer, Batch *batch, const Arrival *arrivals, bool soft) {
    const Lighting *lighting = batch->lighting;
    uint32_t stride = soft ? lamp_stride(&tracer->scene->tracing, lighting->lamp_count) : 1;
    for (uint32_t n = tracer->sample % stride, turn = 0;
         n < lighting->lamp_count && !is_cancelled(tracer->work); n += stride, turn++) {
        const Lamp *lamp = &lighting->lamps[n];
        Pair u[BATCH_VECTORS];
        Incidence in;
        vfloat reach[BATCH_VECTORS];
        v3 reflected[BATCH_VECTORS];
        bool sized = soft && lamp->radius > 0;
        for (int i = 0; sized && i < batch->count; i++)
            u[i] = tracer_pair(tracer, &arrivals[i], USE_LAMP + turn);
        batch_sample_lamp(batch, lamp, sized ? u : NULL, &in, reach);
        EACH_VECTOR (i, batch)
            in.strength[i] = keep(arrivals[i].live & (in.n_dot_l[i] > 0), in.strength[i] * (float)stride);
        if (lamp->light.shadow.enabled && !batch->instance->receives_no_shadow)
            batch_trace_shadows(tracer->world, batch, in.toward, reach, !tracer->photons, in.strength);
        batch_reflect_lamp(batch, &in, reflected);
        EACH_VECTOR (i, batch)
            tracer_gather(tracer, &arrivals[i], reflected[i]);
    }
}

// Whitted's method goes both ways at a translucent surface, and the others one way by chance.
static void pass_through(Tracer *tracer, Batch *batch, Arrival *arrivals, const vfloat *opacity) {
    EACH_VECTOR (i, batch) {
        Arrival *path = &arrivals[i], passing = *path;
        v3 onward = v3_flip(batch->hits[i].view, splat(-1));
        vfloat stopped = tracer->scatter == scatter_whitted
                             ? opacity[i]
                             : keep(tracer_pair(tracer, path, USE_CHOICES).b < opacity[i], splat(1));
        passing.throughput = v3_scale(path->throughput, 1 - stopped);
        tracer_send(tracer, leaving_point(batch, i, onward), onward, &passing, path->live);
        path->throughput = v3_scale(path->throughput, stopped);
        path->live &= stopped > 0;
    }
}

static void guide_by(Tracer *tracer, const Arrival *path, vint where, v3 color) {
    add_findings(tracer, offsetof(Findings, guide), path, where & ~has(path->history, PATH_GUIDED),
                 v3_mul(v3_saturate(color), path->throughput), splat(0));
}

static void guide_by_surfaces(Tracer *tracer, const Batch *batch, Arrival *arrivals) {
    EACH_VECTOR (i, batch) {
        vint dull = spreads_light(batch, i);
        if (!all(dull))
            dull |= batch->surfaces[i].roughness > SHARP_ROUGHNESS;
        guide_by(tracer, &arrivals[i], dull, batch->surfaces[i].albedo);
        arrivals[i].history |= dull & PATH_GUIDED;
    }
}

void tracer_arrive(Tracer *tracer, Batch *batch, Arrival *arrivals) {
    for (int i = 0; !tracer->deposits && i < batch->count; i++) {
        const Arrival *path = &arrivals[i];
        vint first = ~has_turned(path->history);
        v3 albedo = batch->surfaces[i].albedo;
        if (batch->needs.lit) {
            add_findings(tracer, offsetof(Findings, light), path, first, v3_all(splat(0)),
                         path->throughput.x);
        } else {
            add_findings(tracer, offsetof(Findings, plain), path, first,
                         v3_mul(v3_saturate(albedo), path->throughput), path->throughput.x);
            tracer_gather(tracer, path, v3_pick(first, v3_all(splat(0)), albedo));
            guide_by(tracer, path, ~first, albedo);
        }
    }
    if (!batch->needs.lit)
        return;
    batch_read_normal(batch);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        // A normal that looks away from the ray is bent until it just does not.
        s->normal = v3_unit(v3_add_scaled(s->normal, batch->hits[i].view, positive(0.01f - s->n_dot_v)));
        s->n_dot_v = v3_dot(s->normal, batch->hits[i].view);
    }
    batch_read_material(batch);
    batch_share_energy(batch, tracer->world->table);
    batch_ready_lobes(batch);
    for (int i = 0; batch->needs.transmission && i < batch->count; i++)
        arrivals[i].throughput =
            v3_mul(arrivals[i].throughput,
                   batch_attenuation(batch, keep(batch->hits[i].facing < 0, arrivals[i].distance)));
    if (!tracer->deposits && tracer->scene->tracing.denoise)
        guide_by_surfaces(tracer, batch, arrivals);
    tracer->scatter(tracer, batch, arrivals);
}

INLINE Arrival arrival_of(const Wave *wave, const uint32_t *rays, int32_t count) {
    vquad first = gather_quads(wave->paths, 8, rays, 1),
          second = gather_quads(&wave->paths[0].source, 8, rays, 1);
    return (Arrival){v3_of_quad(first), first.w,        second.z,
                     (vint)second.x,    (vint)second.y, lane_numbers() < count};
}

static void arrive_from_wave(Batch *batch, const Members *members, void *context) {
    Tracer *tracer = context;
    Arrival arrivals[BATCH_VECTORS];
    EACH_VECTOR (i, batch) {
        arrivals[i] = arrival_of(&tracer->waves[1 - tracer->step % 2], members->rays + (ptrdiff_t)i * LANES,
                                 (int32_t)members->count - i * LANES);
        arrivals[i].distance += vfloat_load(members->distances + (ptrdiff_t)i * LANES);
    }
    vfloat opacity[BATCH_VECTORS];
    batch_read_blocking(batch, false, opacity);
    if (batch->needs.opacity)
        pass_through(tracer, batch, arrivals, opacity);
    tracer_arrive(tracer, batch, arrivals);
}

// A path that only passed through glass shows the background.
static void leave_scene(Tracer *tracer, const Arrival *path, v3 direction) {
    const Scene *scene = tracer->scene;
    const Lighting *lighting = tracer->world->lighting;
    v3 none = v3_all(splat(0)), sky = none;
    // Whitted's method has added ambient light at the surface, as the rasterizer does.
    v3 light = tracer->scatter == scatter_whitted ? none : v3_rgb(lighting->ambient);
    if (lighting->environment) {
        sky = sky_radiance(lighting, direction);
        light = v3_add_scaled(light, sky,
                              pick(path->density > 0,
                                   heuristic_weight(path->density, sky_density(tracer->world, direction)),
                                   splat(1)));
    }
    vint reflected = has(path->history, PATH_REFLECTED);
    if (scene->background == BACKGROUND_TRANSPARENT)
        add_findings(tracer, offsetof(Findings, open), path, ~reflected, path->throughput, splat(0));
    v3 background = scene->background == BACKGROUND_ENVIRONMENT ? sky
                    : scene->background == BACKGROUND_COLOR     ? v3_rgb(scene->background_color)
                                                                : none;
    guide_by(tracer, path, splat_int(-1),
             v3_pick(reflected, v3_add(v3_rgb(lighting->ambient), sky), background));
    // Photons have brought what reaches a spreading surface by way of a focusing one.
    vint counted = tracer->photons ? has(path->history, PATH_FOCUSED) : splat_int(0);
    tracer_gather(tracer, path, v3_pick(reflected, v3_pick(counted, none, light), background));
}

static void gather_misses(Tracer *tracer, const Wave *wave) {
    uint32_t missed[LANES];
    v3 direction = v3_all(splat(1));
    int32_t count = 0;
    for (size_t i = 0; i < wave->count; i++) {
        if (tracer->hits[i].instance == RAY_MISSED)
            set_lane(&direction, count, wave->rays[i].direction), missed[count++] = i;
        if (count == LANES || (count && i + 1 == wave->count)) {
            for (int lane = count; lane < LANES; lane++)
                missed[lane] = missed[0];
            Arrival path = arrival_of(wave, missed, count);
            leave_scene(tracer, &path, direction);
            count = 0;
        }
    }
}

bool tracer_follow(Tracer *tracer) {
    const World *world = tracer->world;
    for (const Wave *wave; (wave = &tracer->waves[tracer->step % 2])->count &&
                           tracer->step < (uint32_t)tracer->scene->tracing.bounces + SPARE_STEPS;) {
        if (is_cancelled(tracer->work))
            return false;
        tracer->waves[++tracer->step % 2].count = 0;
        tracer->spare_paths = MAX_PATHS - wave->count;
        world_find_hits(world, world->for_sight, wave->rays, wave->count, tracer->hits);
        if (!tracer->deposits)
            gather_misses(tracer, wave);
        world_shade_hits(world, wave->rays, tracer->hits, wave->count, tracer->keys,
                         &(HitShader){needs_of_tracing, arrive_from_wave, tracer});
    }
    return true;
}
