// Casts rays into a world, and hands their hits to the surface shader.
#pragma once

#include "renderer/shade/batch.h"
#include "renderer/trace/world.h"

// A batch's hits, in lanes: which ray each is, and how far along it. Lanes past `count` repeat the first.
typedef struct Members {
    uint32_t count, rays[BATCH_SIZE];
    alignas(32) float distances[BATCH_SIZE];
} Members;

typedef struct HitShader {
    Needs (*needs)(const Instance *instance);
    void (*finish)(Batch *batch, const Members *members, void *context);
    void *context;
} HitShader;

// In batches of one instance each. The rays' directions have length 1. `keys` has room for twice `count`.
void world_shade_hits(const World *world, const Ray *rays, const RayHit *hits, size_t count, uint64_t *keys,
                      const HitShader *shader) PER_ISA(world_shade_hits);

void world_find_hits(const World *world, const uint8_t *treatments, const Ray *rays, size_t count,
                     RayHit *hits) PER_ISA(world_find_hits);

// Any hit with what is solid and casts a shadow.
void world_find_solids(const World *world, const Ray *rays, size_t count, RayHit *hits)
    PER_ISA(world_find_solids);

// Multiplies `visible` by the share of light that gets from each hit to `reach` along `toward`. Lanes where
// it is 0 already cast no ray. With `glass_passes`, glass casts a light shadow, as it does for the
// rasterizer.
void batch_trace_shadows(const World *world, const Batch *batch, const v3 *toward, const vfloat *reach,
                         bool glass_passes, vfloat *visible) PER_ISA(batch_trace_shadows);

// Where a ray that leaves a hit starts: off the triangle by what rounding may have cost, and on its lit side
// as far out as the smooth surface, so that the facets of a curve do not shadow each other.
INLINE v3 leaving_point(const Batch *batch, int i, v3 toward) {
    const Hit *hit = &batch->hits[i];
    v3 p = hit->position;
    vfloat error = 0x1p-19f * (v3_peak((v3){vabs(p.x), vabs(p.y), vabs(p.z)}) + batch->reach);
    v3 face = batch->mesh->mode == MESH_TRIANGLES ? hit->face : toward;
    vfloat side = v3_dot(face, toward), smooth_side = v3_dot(hit->normal, toward);
    if (batch->needs.bulge)
        p = v3_add_scaled(p, hit->normal, keep(smooth_side > 0, hit->bulge * square(1 - smooth_side)));
    return v3_add_scaled(p, face, vflip(error, side));
}

INLINE Vec3 lane_vec3(const v3 *v, int lane) { return (Vec3){v->x[lane], v->y[lane], v->z[lane]}; }
INLINE void set_lane(v3 *v, int lane, Vec3 value) {
    v->x[lane] = value.x, v->y[lane] = value.y, v->z[lane] = value.z;
}
