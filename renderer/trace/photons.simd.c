// Photons leave their sources and are followed as any path is.
#include "renderer/trace/paths.h"

// Where photons start, and their power over pi times the source's number of them.
typedef struct Departure {
    v3 origin, direction, power;
} Departure;

// From a disc that covers the target, outside the scene.
static Departure from_afar(const Volley *volley, v3 toward, v3 strength, Pair u) {
    float centre[3];
    vec3_store(centre, volley->centre);
    Basis basis = basis_around(toward);
    v3 aside = v3_scale(on_disc(u), splat(volley->radius));
    aside.z = splat(volley->distance);
    return (Departure){v3_add(v3_splat(centre), from_basis(&basis, aside)), v3_flip(toward, splat(-1)),
                       v3_scale(strength, splat(M_PI * volley->radius * volley->radius))};
}

// Within the cone that the target fills.
static Departure from_point(const Volley *volley, Pair u) {
    const Lamp *lamp = volley->lamp;
    Vec3 offset = vec3_sub(volley->centre, vec3_load(lamp->position));
    double sine = volley->radius / vec3_length(offset), lowest = sine < 1 ? sqrt(1 - sine * sine) : -1;
    float axis[3];
    vec3_store(axis, sine < 1 ? vec3_unit(offset) : (Vec3){0, 0, 1});
    Basis basis = basis_around(v3_splat(axis));
    v3 direction = v3_unit(from_basis(&basis, on_cap(u, splat(lowest))));
    vfloat strength = splat(2 * M_PI * (1 - lowest));
    if (lamp->light.type == LIGHT_SPOT)
        strength *= lamp_cone(lamp, v3_flip(direction, splat(-1)));
    return (Departure){v3_splat(lamp->position), direction, v3_scale(v3_rgb(lamp->color), strength)};
}

static Departure from_emitters(const World *world, Pair place, Pair u, vfloat side) {
    Glows glows;
    emitters_sample(world, &place, 1, &glows);
    v3 normal = v3_flip(glows.normal[0], pick(glows.two_sided[0] > 0, side - 0.5f, splat(1))),
       p = glows.position[0];
    Basis basis = basis_around(normal);
    vfloat clearance = 0x1p-17f * (v3_peak((v3){vabs(p.x), vabs(p.y), vabs(p.z)}) + 1);
    return (Departure){v3_add_scaled(p, normal, clearance), v3_unit(from_basis(&basis, on_hemisphere(u))),
                       v3_scale(glows.emitted[0], (1 + glows.two_sided[0]) / glows.chance[0])};
}

static Departure depart(const Tracer *tracer, const Volley *volley, const Arrival *path) {
    const World *world = tracer->world;
    Pair u = tracer_pair(tracer, path, USE_DIRECTION), other = tracer_pair(tracer, path, USE_EMITTER);
    if (volley->kind == SOURCE_EMITTERS)
        return from_emitters(world, other, u, tracer_pair(tracer, path, USE_CHOICES).a);
    if (volley->kind == SOURCE_AMBIENT)
        return from_afar(volley, v3_unit(on_cap(other, splat(-1))),
                         v3_rgb(rgb_scale(world->lighting->ambient, 4)), u);
    if (volley->kind == SOURCE_SKY) {
        v3 toward = sky_sample(world, other);
        return from_afar(volley, toward,
                         v3_scale(sky_radiance(world->lighting, toward), 1 / sky_density(world, toward)), u);
    }
    return volley->lamp->light.type == LIGHT_DIRECTIONAL
               ? from_afar(volley, v3_splat(volley->lamp->toward), v3_rgb(volley->lamp->color), u)
               : from_point(volley, u);
}

static void deposit(PhotonList *list, const Hit *hit, const Arrival *path, vint landing) {
    for (unsigned lanes = mask_bits(landing); lanes;) {
        int lane = take_bit(&lanes);
        Photon photon = {
            .power = {path->throughput.x[lane], path->throughput.y[lane], path->throughput.z[lane]}};
        vec3_store(photon.position, lane_vec3(&hit->position, lane));
        vec3_store(photon.normal, lane_vec3(&hit->normal, lane));
        if (!isfinite(photon.position[0] + photon.position[1] + photon.position[2] +
                      rgb_luminance(photon.power)))
            continue;
        Photon *items = arena_grow(list->arena, list->items, &list->capacity, list->count + 1, sizeof *items);
        if (items)
            list->items = items, items[list->count++] = photon;
    }
}

void scatter_photon(Tracer *tracer, Batch *batch, Arrival *arrivals) {
    bool caustic = tracer->deposits->caustic;
    EACH_VECTOR (i, batch) {
        Arrival *path = &arrivals[i];
        if (tracer->lamp && tracer->lamp->range < INFINITY)
            path->throughput =
                v3_scale(path->throughput, pick(has_turned(path->history), splat(1),
                                                lamp_fade(tracer->lamp, square(path->distance))));
        vint spreading = spreads_light(batch, i);
        path->live &= caustic ? ~has(path->history, PATH_SPREAD) : splat_int(-1);
        deposit(tracer->deposits, &batch->hits[i], path,
                path->live & spreading & (caustic ? has(path->history, PATH_FOCUSED) : spreading));
        path->live &= (path->history < tracer->scene->tracing.bounces * PATH_BOUNCE) &
                      (caustic && !batch->needs.transmission ? ~spreading : splat_int(-1));
    }
    Odds odds[BATCH_VECTORS];
    batch_find_odds(batch, odds);
    tracer_turn(tracer, batch, arrivals, odds);
}

// Photons travel with a power near 1, which is what Russian roulette expects, and are scaled once they have
// landed.
void KERNEL(photons_shoot)(const World *world, const Scene *scene, Volley *volley, Arena *scratch,
                           const TaskContext *work) {
    Tracer *tracer = ARENA_ARRAY(scratch, Tracer, 1);
    if (!tracer)
        return;
    tracer_start(tracer, world, scene, scatter_photon, work);
    tracer->first_key = volley->key * 0x632be5abu;
    tracer->deposits = &volley->landed;
    tracer->lamp = volley->lamp;
    for (uint32_t n = 0; n < volley->count; n += LANES) {
        Arrival path = {.source = lane_numbers() + (int32_t)(volley->first + n)};
        Departure departure = depart(tracer, volley, &path);
        path.throughput = departure.power;
        tracer_send(tracer, departure.origin, departure.direction, &path,
                    (lane_numbers() < (int32_t)(volley->count - n)) & (v3_peak(departure.power) < INFINITY));
    }
    Wave *wave = &tracer->waves[0];
    double mean = 0;
    for (size_t i = 0; i < wave->count; i++)
        mean += MAX(wave->paths[i].throughput[0],
                    MAX(wave->paths[i].throughput[1], wave->paths[i].throughput[2])) /
                (double)wave->count;
    for (size_t i = 0; i < 3 * wave->count; i++)
        wave->paths[i / 3].throughput[i % 3] /= mean;
    tracer_follow(tracer);
    for (size_t i = 0; i < volley->landed.count; i++)
        volley->landed.items[i].power = rgb_scale(volley->landed.items[i].power, mean / volley->total);
}
