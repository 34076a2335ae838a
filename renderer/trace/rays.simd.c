#include "renderer/trace/rays.h"

#include "renderer/base/sort.h"

// Light that has passed so many translucent surfaces is taken to be gone.
enum { MAX_VEILS = 64 };

typedef struct Sectioning {
    const World *world;
    const Ray *rays;
} Sectioning;

static bool is_kept(void *context, size_t ray, const RayHit *hit) {
    const Sectioning *s = context;
    Vec3 p = vec3_add(s->rays[ray].origin, vec3_scale(s->rays[ray].direction, hit->t));
    for (size_t i = 0; i < s->world->draws->section_count; i++)
        if (vec3_dot(vec3_load(s->world->sections[i]), p) + s->world->sections[i][3] < 0)
            return false;
    return true;
}

void world_find_hits(const World *world, const uint8_t *treatments, const Ray *rays, size_t count,
                     RayHit *hits) {
    KERNEL(bvh_closest_hits)
    (&world->bvh, &(RayBatch){rays, hits, count, treatments, is_kept, &(Sectioning){world, rays}});
}

void world_find_solids(const World *world, const Ray *rays, size_t count, RayHit *hits) {
    KERNEL(bvh_any_hits)
    (&world->bvh, &(RayBatch){rays, hits, count, world->for_solids, is_kept, &(Sectioning){world, rays}});
}

static void load_hits(Batch *batch, const Ray *rays, const RayHit *hits, const uint64_t *keys,
                      Members *members) {
    batch->count = chunk_count(members->count, LANES);
    EACH_VECTOR (i, batch) {
        Hit *to = &batch->hits[i];
        for (int lane = 0; lane < LANES; lane++) {
            uint32_t n = i * LANES + lane,
                     ray = members->rays[n] = (uint32_t)keys[n < members->count ? n : 0];
            members->distances[n] = hits[ray].t;
            batch->primitive[i][lane] = (int32_t)hits[ray].primitive;
            to->weights.u[lane] = hits[ray].u, to->weights.v[lane] = hits[ray].v,
            to->facing[lane] = 1 - 2 * hits[ray].back;
            set_lane(&to->view, lane, vec3_scale(rays[ray].direction, -1));
        }
    }
}

void world_shade_hits(const World *world, const Ray *rays, const RayHit *hits, size_t count, uint64_t *keys,
                      const HitShader *shader) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (hits[i].instance != RAY_MISSED)
            keys[found++] = sort_key(hits[i].instance, i);
    keys = sort_keys(keys, keys + count, found);
    Batch batch;
    Members members;
    batch.lighting = world->lighting;
    for (size_t first = 0; first < found; first += members.count) {
        uint32_t number = keys[first] >> 32;
        if (first == 0 || keys[first - 1] >> 32 != number)
            batch_start(&batch, world->view, world->draws->instances[number],
                        shader->needs(world->draws->instances[number]));
        for (members.count = 1; members.count < BATCH_SIZE && first + members.count < found &&
                                keys[first + members.count] >> 32 == number;)
            members.count++;
        load_hits(&batch, rays, hits, keys + first, &members);
        batch_interpolate_given(&batch);
        shader->finish(&batch, &members, shader->context);
    }
}

// The rays of one batch that are still on their way.
typedef struct Shadowing {
    Ray rays[BATCH_SIZE];
    RayHit hits[BATCH_SIZE];
    float *visible[BATCH_SIZE];
    size_t count;
    bool glass_passes;
} Shadowing;

static void dim_by_veils(Batch *batch, const Members *members, void *context) {
    Shadowing *shadowing = context;
    vfloat blocking[BATCH_VECTORS];
    batch_read_blocking(batch, shadowing->glass_passes, blocking);
    for (uint32_t n = 0; n < members->count; n++)
        *shadowing->visible[members->rays[n]] *= 1 - blocking[n / LANES][n % LANES];
}

// Keeps the rays that hit something, or else those that did not, while they carry light.
static void keep_rays(Shadowing *shadowing, bool that_hit) {
    size_t kept = 0;
    for (size_t i = 0; i < shadowing->count; i++) {
        if ((shadowing->hits[i].instance != RAY_MISSED) != that_hit || *shadowing->visible[i] == 0)
            continue;
        shadowing->rays[kept] = shadowing->rays[i];
        shadowing->rays[kept].near = that_hit ? shadowing->hits[i].t * (1 + 1e-5) + 1e-7 : 0;
        shadowing->visible[kept++] = shadowing->visible[i];
    }
    shadowing->count = kept;
}

static void pass_veils(const World *world, Shadowing *shadowing) {
    uint64_t keys[2 * BATCH_SIZE];
    keep_rays(shadowing, false);
    for (int veil = 0; shadowing->count && veil < MAX_VEILS; veil++) {
        world_find_hits(world, world->for_veils, shadowing->rays, shadowing->count, shadowing->hits);
        world_shade_hits(world, shadowing->rays, shadowing->hits, shadowing->count, keys,
                         &(HitShader){needs_of_opacity, dim_by_veils, shadowing});
        keep_rays(shadowing, true);
    }
    for (size_t i = 0; i < shadowing->count; i++)
        *shadowing->visible[i] = 0;
}

void batch_trace_shadows(const World *world, const Batch *batch, const v3 *toward, const vfloat *reach,
                         bool glass_passes, vfloat *visible) {
    Shadowing shadowing;
    shadowing.count = 0, shadowing.glass_passes = glass_passes;
    EACH_VECTOR (i, batch) {
        v3 origin = leaving_point(batch, i, toward[i]);
        vfloat far = 0.999f * (reach[i] - v3_dot(v3_sub(origin, batch->hits[i].position), toward[i]));
        for (unsigned lanes = mask_bits(visible[i] > 0); lanes;) {
            int lane = take_bit(&lanes);
            shadowing.rays[shadowing.count] =
                (Ray){lane_vec3(&origin, lane), lane_vec3(&toward[i], lane), 0, far[lane]};
            shadowing.visible[shadowing.count++] = (float *)&visible[i] + lane;
        }
    }
    world_find_solids(world, shadowing.rays, shadowing.count, shadowing.hits);
    for (size_t i = 0; i < shadowing.count; i++)
        if (shadowing.hits[i].instance != RAY_MISSED)
            *shadowing.visible[i] = 0;
    if (world->for_veils)
        pass_veils(world, &shadowing);
}
