#include "renderer/pass/statistics.h"

#include "renderer/raster/setup.h"
#include "renderer/visibility/opaque.h"

#include <stdatomic.h>

// A bit for each of the frustum's six planes that a point is beyond.
INLINE vint outcodes(const View *view, vquad p) {
    vfloat half_width = p.w * (0.5f * SUBPIXELS * view->width),
           half_height = p.w * (0.5f * SUBPIXELS * view->height);
    return ((p.x < -half_width) & 1) | ((p.x > half_width) & 2) | ((p.y < -half_height) & 4) |
           ((p.y > half_height) & 8) | ((p.z > p.w) & 16) | ((p.z < p.w * view_far_depth(view)) & 32);
}

// It has the sign of the area on the screen, and holds across the eye's plane too.
INLINE vfloat orientation(const vquad clip[3]) {
    v3 a = {clip[0].x, clip[0].y, clip[0].w}, b = {clip[1].x, clip[1].y, clip[1].w},
       c = {clip[2].x, clip[2].y, clip[2].w};
    return v3_dot(a, v3_cross(v3_sub(b, a), v3_sub(c, a)));
}

void KERNEL(statistics_count_fates)(const View *view, const Placement *at, Span primitives, Fates *fates) {
    SamplePattern pattern = sample_pattern(standard_samples(view->samples), view->samples);
    for (size_t first = primitives.begin; first < primitives.end; first += LANES) {
        v3 positions[3];
        corner_positions(at->mesh, first, mesh_corners(at->mesh->mode), positions);
        vquad clip[3] = {to_clip_space(at, positions[0]), to_clip_space(at, positions[1]),
                         to_clip_space(at, positions[2])};
        vint a = outcodes(view, clip[0]), b = outcodes(view, clip[1]), c = outcodes(view, clip[2]);
        unsigned left = mask_bits(lane_numbers() < (int32_t)(primitives.end - first));
        fates->clipped |= (left & mask_bits((a | b | c) != 0)) != 0;
        if (at->mesh->mode != MESH_TRIANGLES)
            continue;
        Projected t = project(clip, at->perspective, &pattern, view->width * -(SUBPIXELS / 2),
                              view->height * -(SUBPIXELS / 2));
        unsigned outside = left & mask_bits((a & b & c) != 0);
        unsigned back = left & ~outside & mask_bits(orientation(clip) * at->front < 0);
        unsigned small = left & ~outside & ~back &
                         mask_bits(t.small & ((t.x0 > t.x1) | (t.y0 > t.y1) | (twice_area(&t) == 0)));
        fates->outside += bit_count(outside);
        fates->back_facing += bit_count(back);
        fates->too_small += bit_count(small);
    }
}

// The pixels of one instance that have been met since the last of another's.
typedef struct Patch {
    uint32_t instance;
    int pixels, corners[4];
} Patch;

static void report(const Patch *patch, const DrawList *draws, Sighting *sightings) {
    if (patch->pixels == 0)
        return;
    Sighting *sighting = &sightings[draws->instances[patch->instance]->object];
    sighting->pixels += patch->pixels;
    for (int k = 0; k < 4; k++)
        for (int known = sighting->corners[k];
             patch->corners[k] < known &&
             !atomic_compare_exchange_weak(&sighting->corners[k], &known, patch->corners[k]);)
            ;
}

void KERNEL(statistics_tile)(Tile *tile, void *context) {
    if (tile_is_empty(tile) || !tile_draw_opaque(tile, true))
        return;
    const DrawList *draws = tile->pass->draws;
    Patch patch = {};
    for (int pixel = 0; pixel < tile->height * TILE_SIZE; pixel++) {
        int32_t id = tile->solid.id[pixel];
        if (id == NO_ID)
            continue;
        int x = tile->x + pixel % TILE_SIZE, y = tile->y + pixel / TILE_SIZE;
        if (patch.pixels == 0 || id < draws->first_id[patch.instance] ||
            id >= draws->first_id[patch.instance + 1]) {
            report(&patch, draws, context);
            patch = (Patch){draw_list_instance_of(draws, id), 0, {x, y, -x, -y}};
        }
        patch.pixels++;
        patch.corners[0] = MIN(patch.corners[0], x), patch.corners[2] = MIN(patch.corners[2], -x),
        patch.corners[3] = -y;
    }
    report(&patch, draws, context);
}
