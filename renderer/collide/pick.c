// Rays answer most picks. The rasterizer has the last word where it alone knows: on an outline, which it
// rounds to its grid, and in a scene with more to it than plain triangles. Rays then only name the triangle.
#include "renderer/collide/pick.h"

#include "renderer/collide/body.h"
#include "renderer/pass/planes.h"

#include <stdatomic.h>

enum { PICKS_PER_TASK = 64, SIGHTS = 5 };

// The distance is worked out again in doubles, unless the ray grazes the triangle.
static Finding finding_of(const Bvh *bvh, const Ray *ray, const RayHit *hit) {
    if (hit->instance == RAY_MISSED)
        return (Finding){};
    const Instance *instance = bvh->instances[hit->instance];
    Vec3 corners[3], along = vec3_unit(ray->direction);
    primitive_corners(instance, hit->primitive, false, corners);
    Vec3 normal = vec3_unit(triangle_normal(corners));
    double cosine = vec3_dot(normal, along), speed = vec3_length(ray->direction);
    double distance =
        fabs(cosine) > 0.01 ? vec3_dot(vec3_sub(corners[0], ray->origin), normal) / cosine : hit->t * speed;
    distance = CLAMP(distance, ray->near * speed, ray->far * speed);
    const uint32_t *given = instance->mesh->given_order;
    return (Finding){.hit = true,
                     .back = hit->back,
                     .object = instance->object,
                     .part = instance->part,
                     .triangle = given ? given[hit->primitive] : hit->primitive,
                     .distance = distance,
                     .position = vec3_add(ray->origin, vec3_scale(along, distance)),
                     .normal = vec3_scale(normal, cosine > 0 ? -1 : 1)};
}

Finding ray_find(const Bvh *bvh, const Ray *ray, Isa isa) {
    RayHit hit;
    KERNEL_FOR(isa, bvh_closest_hits)(bvh, &(RayBatch){ray, &hit, .count = 1});
    return finding_of(bvh, ray, &hit);
}

typedef struct Picking {
    const Bvh *bvh;
    const View *view;
    const TaskContext *work;
    Affine from_view;
    uint8_t *treatments;
    const Pick *picks;
    size_t count;
    bool *settled; // for each pick
    atomic_bool needs_planes;
    Planes planes;
} Picking;

// Through a pixel's centre, and around it as far as the rasterizer may round. Their t is the view's depth.
typedef struct Sights {
    const Bvh *bvh;
    uint32_t id; // of the only object that they can meet, or if `all_but` of the only one that they cannot
    bool all_but;
    uint32_t part; // if not 0, the only part that they can meet
    Ray rays[SIGHTS];
    RayHit hits[SIGHTS];
} Sights;

static bool is_wanted(void *context, size_t, const RayHit *hit) {
    const Sights *sights = context;
    const Instance *instance = sights->bvh->instances[hit->instance];
    return (instance->object + 1 == sights->id) != sights->all_but &&
           (sights->part == 0 || instance->part == sights->part);
}

static void sights_cast(Sights *sights, const Picking *picking, Pick pick, double near, double far) {
    static const double offsets[SIGHTS][2] = {{0, 0}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};
    for (int i = 0; i < SIGHTS; i++) {
        Vec3 point = view_point(picking->view, pick.x + 0.5 + offsets[i][0] / SUBPIXELS,
                                pick.y + 0.5 + offsets[i][1] / SUBPIXELS);
        Vec3 origin = picking->view->perspective ? (Vec3){0, 0, 0} : (Vec3){point.x, point.y, 0};
        sights->rays[i] = (Ray){affine_point(&picking->from_view, origin),
                                affine_direction(&picking->from_view, vec3_sub(point, origin)), near, far};
    }
    RayBatch batch = {sights->rays, sights->hits, SIGHTS, picking->treatments, is_wanted, sights};
    KERNEL_FOR(picking->work->isa, bvh_closest_hits)(picking->bvh, &batch);
}

// Depths that differ by less than a pixel's width are taken to be on one surface.
static double depth_tolerance(const View *view, double depth) {
    return view->pixel_width * (view->perspective ? depth : 1) + 0x1p-18 * fabs(depth);
}

static bool sights_agree(const Sights *sights, const View *view) {
    const RayHit *centre = sights->hits;
    for (const RayHit *hit = centre + 1; hit < centre + SIGHTS; hit++)
        if (hit->instance != centre->instance ||
            (hit->instance != RAY_MISSED && fabs(hit->t - centre->t) > depth_tolerance(view, centre->t)))
            return false;
    return true;
}

// Whether another object is so near the hit that rounding decides between them, as with a label laid on a
// box.
static bool has_rival(Sights *sights, const Picking *picking, uint32_t object) {
    double t = sights->hits->t, margin = depth_tolerance(picking->view, t) / 16 + 0x1p-18 * fabs(t);
    Ray around = {sights->rays->origin, sights->rays->direction, t - margin, t + margin};
    RayHit rival;
    sights->id = object + 1;
    KERNEL_FOR(picking->work->isa, bvh_any_hits)
    (picking->bvh, &(RayBatch){&around, &rival, 1, picking->treatments, is_wanted, sights});
    return rival.instance != RAY_MISSED;
}

// False if the rasterizer might see it otherwise.
static bool pick_by_rays(const Picking *picking, Pick pick) {
    Sights sights = {picking->bvh, .all_but = true};
    sights_cast(&sights, picking, pick, picking->view->near, picking->view->far);
    *pick.finding = finding_of(picking->bvh, sights.rays, sights.hits);
    pick.finding->depth =
        pick.finding->distance / (vec3_length(sights.rays->direction) * view_scale(picking->view));
    return sights_agree(&sights, picking->view) &&
           !(pick.finding->hit && has_rival(&sights, picking, pick.finding->object));
}

static void pick_by_planes(const Picking *picking, Pick pick) {
    size_t pixel = (size_t)pick.y * picking->view->width + pick.x;
    uint32_t id = ((const uint32_t *)picking->planes.of[PLANE_ID])[pixel];
    Finding *finding = pick.finding;
    *finding = (Finding){};
    if (id == 0)
        return;
    double depth = ((const float *)picking->planes.of[PLANE_DEPTH])[pixel];
    double t = depth * view_scale(picking->view), tolerance = depth_tolerance(picking->view, t);
    Sights sights = {picking->bvh, .id = id,
                     .part = ((const uint32_t *)picking->planes.of[PLANE_PART])[pixel]};
    sights_cast(&sights, picking, pick, t - tolerance, t + tolerance);
    for (int i = 0; i < SIGHTS && !finding->hit; i++)
        *finding = finding_of(picking->bvh, &sights.rays[i], &sights.hits[i]);
    const float *normals = picking->planes.of[PLANE_NORMAL];
    if (!finding->hit) {
        *finding = (Finding){.hit = true, .object = id - 1, .triangle = NO_TRIANGLE};
        finding->normal =
            normals ? vec3_load(normals + 3 * pixel) : vec3_unit(vec3_scale(sights.rays->direction, -1));
    }
    finding->part = sights.part;
    finding->depth = depth;
    finding->distance = t * vec3_length(sights.rays->direction);
    finding->position = vec3_add(sights.rays->origin, vec3_scale(sights.rays->direction, t));
}

static void settle_picks(void *context, size_t index, unsigned) {
    Picking *picking = context;
    Span span = chunk_span(index, picking->count, PICKS_PER_TASK);
    for (size_t i = span.begin; i < span.end && !is_cancelled(picking->work); i++) {
        if (picking->settled[i])
            continue;
        if (picking->planes.of[PLANE_ID])
            pick_by_planes(picking, picking->picks[i]);
        else if (!(picking->settled[i] = pick_by_rays(picking, picking->picks[i])))
            picking->needs_planes = true;
    }
}

static bool is_plain(const Instance *instance, Role role) {
    return role.layer == LAYER_SOLID && instance->mesh->mode == MESH_TRIANGLES &&
           instance->material->state.depth_bias == 0;
}

static void treat_instances(Picking *picking, const DrawList *draws) {
    picking->needs_planes = draws->section_count || picking->view->scissored;
    for (uint32_t i = 0; i < draws->count; i++) {
        Role role = nearest_surface_role(draws->instances[i], NULL);
        bool unseen = role.layer == LAYER_NONE || i >= draws->own_count;
        picking->treatments[i] = RAYS_ASK | (unseen || role.cull == CULL_FRONT ? RAYS_PASS_FRONT : 0) |
                                 (unseen || role.cull == CULL_BACK ? RAYS_PASS_BACK : 0);
        if (role.layer != LAYER_NONE && (unseen || !is_plain(draws->instances[i], role)))
            picking->needs_planes = true;
    }
}

bool pixels_find(const Bvh *bvh, const View *view, const DrawList *draws, const Pick *picks, size_t count,
                 const TaskContext *work) {
    Picking picking = {
        .bvh = bvh,
        .view = view,
        .work = work,
        .from_view = affine_inverse(&view->to_view),
        .treatments = ARENA_ARRAY(work->arena, uint8_t, draws->count),
        .picks = picks,
        .count = count,
        .settled = ARENA_ZEROED(work->arena, bool, count),
        .planes.wanted = 1 << PLANE_ID | 1 << PLANE_PART | 1 << PLANE_DEPTH,
    };
    if (!picking.treatments || !picking.settled)
        return false;
    treat_instances(&picking, draws);
    picking.planes.wanted |= picking.needs_planes << PLANE_NORMAL; // for what has no triangle
    size_t tasks = chunk_count(count, PICKS_PER_TASK);
    if (!picking.needs_planes && !parallel_for(work, tasks, settle_picks, &picking))
        return false;
    Tiles tiles;
    return !picking.needs_planes ||
           (tiles_create(&tiles, work) && planes_draw(&picking.planes, view, draws, &tiles, work) &&
            parallel_for(work, tasks, settle_picks, &picking));
}
