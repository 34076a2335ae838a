// Shares photons out among the sources, shoots them in parallel, and builds the maps.
#include "renderer/trace/photons.h"

#include "renderer/base/spans.h"
#include "renderer/raster/tile.h"

#include <string.h>

enum { VOLLEY_SIZE = TILE_PIXELS, CAUSTIC_FACTOR = 4 };
// The irradiance is worked out beforehand at one photon in so many (Christensen 1999).
enum { ESTIMATE_EVERY = 4, ESTIMATES_PER_TASK = 1024 };

typedef struct Shooting {
    const World *world;
    const Scene *scene;
    const TaskContext *work;
    Volley *volleys;
    size_t count, capacity;
} Shooting;

// Roughly, and over pi: only how the photons are shared out depends on it.
static double power_toward(const Shooting *shooting, const Volley *volley) {
    const Lighting *lighting = shooting->world->lighting;
    double disc = M_PI * volley->radius * volley->radius;
    if (volley->lamp) {
        Vec3 offset = vec3_sub(volley->centre, vec3_load(volley->lamp->position));
        double spread = volley->lamp->light.type == LIGHT_DIRECTIONAL
                            ? disc
                            : fmin(disc / vec3_dot(offset, offset), 4 * M_PI);
        return spread * rgb_luminance(volley->lamp->color);
    }
    if (volley->kind == SOURCE_EMITTERS)
        return shooting->world->emitters.power;
    if (volley->kind == SOURCE_AMBIENT)
        return 4 * disc * rgb_luminance(lighting->ambient);
    return lighting->environment
               ? 4 * disc * lighting->environment_intensity * rgb_luminance(lighting->environment->average)
               : 0;
}

static Volley source_volley(const Shooting *shooting, Volley aimed, uint32_t source) {
    const Lighting *lighting = shooting->world->lighting;
    aimed.key = source * 2 + aimed.landed.caustic;
    aimed.kind = source < lighting->lamp_count ? SOURCE_LAMP : SOURCE_SKY + (source - lighting->lamp_count);
    aimed.lamp = source < lighting->lamp_count ? &lighting->lamps[source] : NULL;
    return aimed;
}

static bool plan_volleys(Shooting *shooting, Volley aimed, uint32_t photons) {
    uint32_t sources = shooting->world->lighting->lamp_count + 3;
    double total = 0;
    for (uint32_t source = 0; source < sources; source++) {
        Volley volley = source_volley(shooting, aimed, source);
        total += power_toward(shooting, &volley);
    }
    for (uint32_t source = 0; source < sources && total > 0 && isfinite(total); source++) {
        Volley volley = source_volley(shooting, aimed, source);
        volley.total = (uint32_t)ceil(photons * power_toward(shooting, &volley) / total);
        for (; volley.first < volley.total; volley.first += VOLLEY_SIZE) {
            volley.count = MIN(VOLLEY_SIZE, volley.total - volley.first);
            shooting->volleys = arena_grow(shooting->work->arena, shooting->volleys, &shooting->capacity,
                                           shooting->count + 1, sizeof volley);
            if (!shooting->volleys)
                return false;
            shooting->volleys[shooting->count++] = volley;
        }
    }
    return true;
}

static void shoot_volley(void *context, size_t index, unsigned) {
    const Shooting *shooting = context;
    SCOPED_ARENA scratch = arena_create_beside(shooting->work->arena);
    if (scratch)
        KERNEL_FOR(shooting->work->isa, photons_shoot)
    (shooting->world, shooting->scene, &shooting->volleys[index], scratch, shooting->work);
    if (!scratch || arena_failed(scratch))
        arena_fail(shooting->work->arena);
}

// `target` is the box that the photons are aimed at.
static bool fill_tree(PhotonTree *tree, const World *world, const Scene *scene, Box target, bool caustic,
                      const TaskContext *work) {
    TaskContext own = context_with_arena(work, arena_create_beside(work->arena));
    Shooting shooting = {.world = world, .scene = scene, .work = &own};
    Box all = box_transform(world->draws->subject_box, &world->view->to_view);
    Volley aimed = {.centre = box_centre(target),
                    .radius = vec3_length(box_size(target)) / 2,
                    .distance = 1.01 * vec3_length(box_size(all)),
                    .landed = {.arena = own.arena, .caustic = caustic}};
    bool shot = own.arena &&
                plan_volleys(&shooting, aimed, scene->tracing.photons * (caustic ? CAUSTIC_FACTOR : 1)) &&
                parallel_for(&own, shooting.count, shoot_volley, &shooting);
    size_t count = 0;
    for (size_t i = 0; shot && i < shooting.count; i++)
        count += shooting.volleys[i].landed.count;
    *tree = (PhotonTree){shot ? ARENA_ARRAY(work->arena, Photon, count) : NULL, 0,
                         aimed.radius * (caustic ? 0.1 : 0.25)};
    for (size_t i = 0; tree->photons && i < shooting.count; tree->count += shooting.volleys[i++].landed.count)
        if (shooting.volleys[i].landed.count)
            memcpy(tree->photons + tree->count, shooting.volleys[i].landed.items,
                   shooting.volleys[i].landed.count * sizeof(Photon));
    arena_destroy(own.arena);
    return tree->photons && photon_tree_build(tree, work);
}

typedef struct Estimating {
    const PhotonTree *from;
    PhotonTree *to;
} Estimating;

static void estimate_some(void *context, Span span) {
    const Estimating *job = context;
    for (size_t i = span.begin; i < span.end; i++) {
        Photon photon = job->from->photons[i * ESTIMATE_EVERY];
        photon.power = photon_tree_estimate(job->from, vec3_load(photon.position), vec3_load(photon.normal));
        job->to->photons[i] = photon;
    }
}

static Box box_of_what_focuses(const World *world) {
    Box box = BOX_EMPTY;
    for (uint32_t i = 0; i < world->draws->own_count; i++) {
        const Instance *placed = world->bvh.instances[i];
        const Material *m = placed->material;
        bool polished = m->roughness <= FOCUSING_ROUGHNESS || m->maps[MAP_METALLIC_ROUGHNESS].texture ||
                        m->specular_glossiness;
        if (m->shading == SHADING_PBR &&
            (m->transmission > 0 || (polished && (m->metallic > 0.5f || m->specular_glossiness))))
            box = box_union(box, box_transform(placed->mesh->bounds, &placed->to_world));
    }
    return box;
}

const PhotonMaps *photon_maps_create(const World *world, const Scene *scene, const TaskContext *work) {
    PhotonMaps *maps = ARENA_ZEROED(work->arena, PhotonMaps, 1);
    PhotonTree all;
    Box focusing = box_of_what_focuses(world),
        whole = box_transform(world->draws->subject_box, &world->view->to_view);
    if (!maps || box_is_empty(whole))
        return maps;
    if ((!box_is_empty(focusing) && !fill_tree(&maps->caustic, world, scene, focusing, true, work)) ||
        !fill_tree(&all, world, scene, whole, false, work))
        return NULL;
    size_t count = chunk_count(all.count, ESTIMATE_EVERY);
    maps->global = (PhotonTree){ARENA_ARRAY(work->arena, Photon, count), count, all.radius};
    return maps->global.photons &&
                   for_each_span(work, count, ESTIMATES_PER_TASK, estimate_some,
                                 &(Estimating){&all, &maps->global}) &&
                   photon_tree_build(&maps->global, work)
               ? maps
               : NULL;
}
