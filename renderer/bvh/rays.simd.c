// Rays against triangles as in Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013). A ray
// comes into each tree in doubles, so neither its distance nor the instance's costs it any precision there.
#include "renderer/bvh/bvh.h"

#include "renderer/bvh/walk.h"

// A ray in a tree's space, where it moves by 1 along its main axis in a unit of time.
typedef struct LocalRay {
    float4 origin, direction;
    int axis;
    double speed, delay; // the local time is t * speed - delay
} LocalRay;

INLINE float local_time(const LocalRay *local, double t) { return t * local->speed - local->delay; }

// Rounded away from the ray's ends, which hits are held to exactly.
INLINE float local_start(const LocalRay *local, double t) { return local_time(local, t) - 16 * WALK_SLACK; }
INLINE float local_end(const LocalRay *local, double t) { return local_time(local, t) + 16 * WALK_SLACK; }

INLINE double largest_part(Vec3 v) { return MAX(MAX(fabs(v.x), fabs(v.y)), fabs(v.z)); }

// False if the ray passes far from the tree.
INLINE bool ray_localize(const Ray *ray, const Affine *to_tree, LocalRay *local) {
    Vec3 origin = affine_point(to_tree, ray->origin), direction = affine_direction(to_tree, ray->direction);
    double speed = largest_part(direction), delay = 0;
    int axis = (fabs(direction.x) != speed) << (fabs(direction.y) != speed);
    direction = vec3_scale(direction, 1 / speed);
    if (!(largest_part(origin) <= 8)) {
        delay = -vec3_dot(origin, direction) / vec3_dot(direction, direction);
        origin = vec3_add(origin, vec3_scale(direction, delay));
    }
    *local = (LocalRay){
        {origin.x, origin.y, origin.z}, {direction.x, direction.y, direction.z}, axis, speed, delay};
    return largest_part(origin) <= 8 && speed > 0 && speed < INFINITY;
}

INLINE Probe probe_of_ray(const LocalRay *local) {
    float4 size = (float4)((int4)local->origin & INT32_MAX);
    float slack = (1 + MAX(MAX(size[0], size[1]), size[2])) * WALK_SLACK;
    return probe_create(local->origin - slack, local->origin + slack, local->direction);
}

// One ray on its way.
typedef struct Flight {
    const Bvh *bvh;
    const RayBatch *batch;
    size_t index;
    RayHit *best;     // its t is the ray's end until there is a hit
    double tolerance; // the rounding error of best->t
    LocalRay top;
} Flight;

// The same inside one instance, sheared so that it runs along z.
typedef struct Passage {
    Flight *flight;
    uint32_t instance;
    unsigned treatment;
    LocalRay local;
    size_t axes[3];
    float origin[3], slope[2], forward;
} Passage;

INLINE void passage_shear(Passage *passage) {
    const LocalRay *local = &passage->local;
    float origin[4], direction[4];
    float4_store(origin, local->origin), float4_store(direction, local->direction);
    passage->forward = direction[local->axis];
    UNROLLED for (int i = 0; i < 3; i++) {
        size_t axis = passage->axes[i] = (local->axis + 1u + i) % 3;
        passage->origin[i] = origin[axis];
        if (i < 2)
            passage->slope[i] = direction[axis] * passage->forward;
    }
}

// Returns a bound on the rounding error of a hit's t.
INLINE double get_hit_tolerance(const Passage *passage) {
    float extent = MAX(MAX(fabsf(passage->origin[0]), fabsf(passage->origin[1])), fabsf(passage->origin[2]));
    return (1 + extent) * 0x1p-21 / passage->local.speed;
}

INLINE bool is_closer(const RayHit *hit, const RayHit *best, double tolerance) {
    if (best->instance == RAY_MISSED || fabs(hit->t - best->t) > tolerance)
        return hit->t <= best->t;
    return hit->back != best->back           ? best->back
           : hit->instance != best->instance ? hit->instance > best->instance
                                             : hit->primitive > best->primitive;
}

INLINE bool offer_hit(const Passage *passage, const RayHit *hit) {
    Flight *flight = passage->flight;
    const RayBatch *batch = flight->batch;
    const Ray *ray = &batch->rays[flight->index];
    double tolerance = get_hit_tolerance(passage);
    if (hit->t < ray->near || hit->t > ray->far ||
        !is_closer(hit, flight->best, MAX(tolerance, flight->tolerance)) ||
        passage->treatment & (hit->back ? RAYS_PASS_BACK : RAYS_PASS_FRONT) ||
        (passage->treatment & RAYS_ASK && !batch->filter(batch->context, flight->index, hit)))
        return false;
    *flight->best = *hit;
    flight->tolerance = tolerance;
    return true;
}

INLINE float meet_triangles(const Passage *passage, const TrianglePack *pack, float until, bool closest) {
    UNROLLED for (int first = 0; first < TREE_WIDTH; first += LANES) {
        vfloat x[3], y[3], z[3], weights[3];
        UNROLLED for (int i = 0; i < 3; i++) {
            const float (*corner)[TREE_WIDTH] = pack->corners[i];
            z[i] = vfloat_load(corner[passage->axes[2]] + first) - passage->origin[2];
            x[i] =
                vfloat_load(corner[passage->axes[0]] + first) - passage->origin[0] - passage->slope[0] * z[i];
            y[i] =
                vfloat_load(corner[passage->axes[1]] + first) - passage->origin[1] - passage->slope[1] * z[i];
        }
        UNROLLED for (int i = 0; i < 3; i++) weights[i] =
            x[(i + 1) % 3] * y[(i + 2) % 3] - y[(i + 1) % 3] * x[(i + 2) % 3];
        vfloat least = vmin(vmin(weights[0], weights[1]), weights[2]);
        vfloat most = vmax(vmax(weights[0], weights[1]), weights[2]);
        // One sign and no other: a ray on an edge meets both triangles, and none meets one without area.
        for (unsigned inside = mask_bits((least < 0) ^ (most > 0)); inside;) {
            int i = take_bit(&inside);
            vfloat area = weights[0] + weights[1] + weights[2], share = 1 / area;
            vfloat time =
                (weights[0] * z[0] + weights[1] * z[1] + weights[2] * z[2]) / area * passage->forward;
            RayHit hit = {(time[i] + passage->local.delay) / passage->local.speed,
                          passage->instance,
                          pack->primitives[first + i],
                          weights[1][i] * share[i],
                          weights[2][i] * share[i],
                          area[i] * passage->forward > 0};
            if (!offer_hit(passage, &hit))
                continue;
            if (!closest)
                return -INFINITY;
            until = time[i] + 16 * WALK_SLACK;
        }
    }
    return until;
}

INLINE float meet_closest(void *passage, const void *pack, float until) {
    return meet_triangles(passage, pack, until, true);
}
INLINE float meet_any(void *passage, const void *pack, float until) {
    return meet_triangles(passage, pack, until, false);
}

INLINE void cross_instance(Flight *flight, uint32_t instance, bool closest) {
    const RayBatch *batch = flight->batch;
    const Ray *ray = &batch->rays[flight->index];
    const PlacedTree *placed = &flight->bvh->placed[instance];
    Passage passage;
    passage.flight = flight, passage.instance = instance;
    passage.treatment = batch->treatments ? batch->treatments[instance] : 0;
    if ((passage.treatment & RAYS_PASS_FRONT && passage.treatment & RAYS_PASS_BACK) ||
        !ray_localize(ray, &placed->to_tree, &passage.local))
        return;
    passage_shear(&passage);
    Probe probe = probe_of_ray(&passage.local);
    tree_walk(placed->tree->root, &probe, local_start(&passage.local, ray->near),
              local_end(&passage.local, flight->best->t + flight->tolerance), closest,
              closest ? meet_closest : meet_any, &passage);
}

static void cross_for_closest(Flight *flight, uint32_t instance) { cross_instance(flight, instance, true); }
static void cross_for_any(Flight *flight, uint32_t instance) { cross_instance(flight, instance, false); }

INLINE float enter_for_closest(void *context, const void *leaf, float) {
    Flight *flight = context;
    cross_for_closest(flight, *(const uint32_t *)leaf);
    return local_end(&flight->top, flight->best->t + flight->tolerance);
}

INLINE float enter_for_any(void *context, const void *leaf, float until) {
    Flight *flight = context;
    cross_for_any(flight, *(const uint32_t *)leaf);
    return flight->best->instance == RAY_MISSED ? until : -INFINITY;
}

INLINE void cast_rays(const Bvh *bvh, const RayBatch *batch, bool closest) {
    Child root = bvh->top.root;
    Flight flight = {.bvh = bvh, .batch = batch};
    for (size_t i = 0; i < batch->count; i++) {
        const Ray *ray = &batch->rays[i];
        flight.index = i, flight.best = &batch->hits[i], flight.tolerance = 0;
        *flight.best = (RayHit){.t = ray->far, .instance = RAY_MISSED};
        if (child_is_leaf(root)) {
            (closest ? cross_for_closest : cross_for_any)(&flight, *(const uint32_t *)child_leaf(root));
        } else if (root && ray_localize(ray, &bvh->to_top, &flight.top)) {
            Probe probe = probe_of_ray(&flight.top);
            tree_walk(root, &probe, local_start(&flight.top, ray->near), local_end(&flight.top, ray->far),
                      closest, closest ? enter_for_closest : enter_for_any, &flight);
        }
    }
}

void KERNEL(bvh_closest_hits)(const Bvh *bvh, const RayBatch *batch) { cast_rays(bvh, batch, true); }
void KERNEL(bvh_any_hits)(const Bvh *bvh, const RayBatch *batch) { cast_rays(bvh, batch, false); }
