// Ambient occlusion by rays into the scene itself.
#include "renderer/camera/plane_reads.h"
#include "renderer/occlusion/occlusion.h"
#include "renderer/trace/lights.h"

// A ray starts a pixel's width off the surface, which is all that a depth and a normal are good for.
static vfloat open_share(const Occlusion *o, int x, int y, vfloat depth) {
    const View *view = &o->view;
    Ray rays[LANES * PATTERN_TAPS];
    RayHit hits[LANES * PATTERN_TAPS];
    v3 normal = v3_all(splat(1)), origin = normal;
    unsigned lanes = mask_bits(depth > 0);
    for (unsigned left = lanes; left;) {
        int lane = take_bit(&left);
        Vec3 n = vec3_load(o->normals + 3 * ((size_t)y * view->width + x + lane)),
             p = view_point(view, x + lane + 0.5, y + 0.5);
        double distance = view->perspective ? depth[lane] : 1;
        set_lane(&normal, lane, n);
        set_lane(&origin, lane,
                 vec3_add((Vec3){p.x * distance, p.y * distance, -depth[lane]},
                          vec3_scale(n, view->pixel_height * distance)));
    }
    Basis basis = basis_around(normal);
    size_t count = 0;
    for (const Tap *tap = o->taps[y % PATTERN_SIDE]; tap < o->taps[y % PATTERN_SIDE] + PATTERN_TAPS; tap++) {
        v3 direction =
            from_basis(&basis, v3_unit((v3){vfloat_load(tap->x), vfloat_load(tap->y), vfloat_load(tap->z)}));
        for (unsigned left = lanes; left;) {
            int lane = take_bit(&left);
            rays[count++] = (Ray){lane_vec3(&origin, lane), lane_vec3(&direction, lane), 0, o->radius};
        }
    }
    world_find_solids(o->world, rays, count, hits);
    float open[LANES] = {};
    for (size_t i = 0; i < count;)
        for (unsigned left = lanes; left; i++)
            open[take_bit(&left)] += (hits[i].instance == RAY_MISSED) * (1.0f / PATTERN_TAPS);
    return pick(depth > 0, vfloat_load(open), splat(1));
}

void KERNEL(occlusion_by_rays)(void *context, Span rows) {
    const Occlusion *o = context;
    EACH_VECTOR_OF_ROWS (x, y, &o->view, rows) {
        vfloat depth = plane_load(&o->view, o->depth, x, y);
        plane_store(&o->view, o->open, x, y, any(depth > 0) ? open_share(o, x, y, depth) : splat(1));
    }
}
