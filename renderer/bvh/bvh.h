// A scene's two levels of trees: one over its instances, and one for each mesh, which instances share.
#pragma once

#include "renderer/bvh/tree.h"
#include "renderer/scene/scene.h"

// A mesh's tree where an instance puts it.
typedef struct PlacedTree {
    Affine
        to_tree; // from the world. A flattened instance is given a trace of thickness, so that there is one
    const Tree *tree; // NULL if the instance has no surface
    Affine to_world;
} PlacedTree;

typedef struct Bvh {
    Tree top;      // its items are the instances
    Affine to_top; // from the world
    const Instance *const *instances;
    PlacedTree *placed; // for each of them
} Bvh;

// `cache` may be NULL. The instances must outlive the result, which is in the work's arena. False if the work
// was stopped or memory was refused.
[[nodiscard]] bool bvh_create(Bvh *bvh, const Instance *const *instances, uint32_t count, DerivedCache *cache,
                              const TaskContext *work);

// The points origin + t * direction with t from near to far. The direction may have any length but 0.
typedef struct Ray {
    Vec3 origin, direction;
    double near, far;
} Ray;

constexpr uint32_t RAY_MISSED = UINT32_MAX;

typedef struct RayHit {
    double t;
    uint32_t instance;  // RAY_MISSED if there is no hit, and then all else is unset
    uint32_t primitive; // in the instance's mesh
    float u, v;         // the weights of the second corner and the third
    bool back;          // as the rasterizer sees it: mirroring an instance does not turn it inside out
} RayHit;

// How rays treat an instance: any of these together.
enum {
    RAYS_PASS_FRONT = 1,
    RAYS_PASS_BACK = 2,
    RAYS_ASK = 4, // a hit counts only if the filter says so, as for a cut-out
};

// Asked at most once for a ray and a triangle, in no set order.
typedef bool HitFilter(void *context, size_t ray, const RayHit *hit);

typedef struct RayBatch {
    const Ray *rays;
    RayHit *hits;
    size_t count;
    const uint8_t *treatments; // for each instance; NULL if rays stop at everything
    HitFilter *filter;
    void *context;
} RayBatch;

// On the calling thread. No ray slips between triangles that share an edge or a corner.
typedef void RayCaster(const Bvh *bvh, const RayBatch *batch);
// Of hits whose t differ only by rounding, a front face wins over a back face, and then the later instance or
// primitive wins, as in the rasterizer.
KERNEL_ENTRY(RayCaster, bvh_closest_hits);
// Whichever is found first, for shadows.
KERNEL_ENTRY(RayCaster, bvh_any_hits);
