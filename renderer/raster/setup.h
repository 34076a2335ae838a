// From a mesh's primitives to edge functions, a triangle to a lane. Most triangles are small and end here:
// they face away, miss the tile or fall between the samples.
#pragma once

#include "renderer/geometry/cluster.h"
#include "renderer/geometry/corners.h"
#include "renderer/raster/clip.h"

// The widest triangle whose edge functions are products of 16-bit numbers, and which is not worth scanning
// more closely than by its bounding box.
enum { SMALL_EXTENT = 40 * SUBPIXELS };

INLINE vquad to_clip_space(const Placement *at, v3 p) {
    vfloat x = row_point(at->x, p), y = row_point(at->y, p);
    return at->perspective ? (vquad){x, y, splat(at->z[3]), row_point(at->w, p)}
                           : (vquad){x, y, row_point(at->z, p), splat(1)};
}

// Triangles on the screen.
typedef struct Projected {
    vfloat x[3], y[3], depth[3];
    vint snapped_x[3], snapped_y[3]; // subpixels from the origin that was given
    vint x0, y0, x1, y1;             // the pixels whose samples the bounding box may hold
    vint cut;                        // by the near plane, so that none of the above holds
    vint gone;                       // wholly on the wrong side of it
    vint small;
} Projected;

INLINE vint min3(const vint v[3]) { return vmin_int(v[0], vmin_int(v[1], v[2])); }
INLINE vint max3(const vint v[3]) { return vmax_int(v[0], vmax_int(v[1], v[2])); }
// Far beyond the guard band, yet safe to subtract. NaN comes out there too.
INLINE vint snap(vfloat position) { return vround(vclamp(position, -0x1p29f, 0x1p29f)); }

INLINE Projected project(const vquad clip[3], bool perspective, const SamplePattern *pattern,
                         int32_t origin_x, int32_t origin_y) {
    Projected t;
    vint beyond_near[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        vfloat over_w = perspective ? 1 / clip[k].w : splat(1);
        t.x[k] = clip[k].x * over_w;
        t.y[k] = clip[k].y * over_w;
        t.depth[k] = clip[k].z * over_w;
        t.snapped_x[k] = snap(t.x[k]) - origin_x;
        t.snapped_y[k] = snap(t.y[k]) - origin_y;
        beyond_near[k] = clip[k].z <= clip[k].w;
    }
    t.cut = ~(beyond_near[0] & beyond_near[1] & beyond_near[2]);
    t.gone = ~(beyond_near[0] | beyond_near[1] | beyond_near[2]);
    vint left = min3(t.snapped_x), right = max3(t.snapped_x), top = min3(t.snapped_y),
         bottom = max3(t.snapped_y);
    t.small = (vmax_int(right - left, bottom - top) < SMALL_EXTENT) & ~t.cut;
    t.x0 = (left + (SUBPIXELS - 1 - pattern->greatest.x)) >> SUBPIXEL_BITS;
    t.y0 = (top + (SUBPIXELS - 1 - pattern->greatest.y)) >> SUBPIXEL_BITS;
    t.x1 = (right - pattern->least.x) >> SUBPIXEL_BITS;
    t.y1 = (bottom - pattern->least.y) >> SUBPIXEL_BITS;
    return t;
}

INLINE vint pair(vint low, vint high) { return (low & 0xffff) | (vint)((vuint)high << 16); }

// The edge functions' factors of x and y, for small triangles. They are positive inside if the area is.
INLINE vint edge_a(const Projected *t, int k) { return t->snapped_y[k] - t->snapped_y[(k + 1) % 3]; }
INLINE vint edge_b(const Projected *t, int k) { return t->snapped_x[(k + 1) % 3] - t->snapped_x[k]; }
INLINE vint twice_area(const Projected *t) {
    return dot_pairs(pair(edge_a(t, 0), edge_b(t, 0)), pair(-edge_b(t, 2), edge_a(t, 2)));
}

// A cluster's small triangles, ready to fill. A sample at the packed position p is covered where
// dot_pairs(slopes, p) > threshold for all three edges.
typedef struct SmallTriangles {
    alignas(32) int32_t slopes[3][CLUSTER_SIZE], threshold[3][CLUSTER_SIZE];
    float at_corner[CLUSTER_SIZE], per_x[CLUSTER_SIZE], per_y[CLUSTER_SIZE], farthest[CLUSTER_SIZE],
        nearest[CLUSTER_SIZE], tolerance[CLUSTER_SIZE];
    int32_t first_x[CLUSTER_SIZE], last_x[CLUSTER_SIZE]; // samples into the row, at multiples of LANES
    int32_t first_y[CLUSTER_SIZE], last_y[CLUSTER_SIZE];
} SmallTriangles;

INLINE void store_edges(const Projected *t, vint clockwise, SmallTriangles *out, int slot) {
    UNROLLED for (int k = 0; k < 3; k++) {
        vint a = (edge_a(t, k) ^ clockwise) - clockwise, b = (edge_b(t, k) ^ clockwise) - clockwise;
        vint slopes = pair(a, b), top_left = a - (b > 0) > 0;
        vint_store(out->slopes[k] + slot, slopes);
        vint_store(
            out->threshold[k] + slot,
            (vint)((vuint)dot_pairs(slopes, pair(t->snapped_x[k], t->snapped_y[k])) + (vuint)top_left));
    }
}

INLINE void store_depth_plane(const Tile *tile, const Placement *at, Projected *t, vint clockwise,
                              SmallTriangles *out, int slot) {
    UNROLLED for (int k = 0; k < 3; k++) t->depth[k] = t->depth[k] * at->depth_scale + at->depth_offset;
    vfloat x1 = t->x[1] - t->x[0], y1 = t->y[1] - t->y[0], z1 = t->depth[1] - t->depth[0];
    vfloat x2 = t->x[2] - t->x[0], y2 = t->y[2] - t->y[0], z2 = t->depth[2] - t->depth[0];
    vfloat over_area = 1 / (x1 * y2 - x2 * y1);
    vfloat per_x = (z1 * y2 - z2 * y1) * over_area, per_y = (z2 * x1 - z1 * x2) * over_area;
    vfloat rise = per_x * (t->x[0] - (float)tile->origin_x) + per_y * (t->y[0] - (float)tile->origin_y);
    vfloat at_corner = t->depth[0] - rise,
           farthest = vmax(vmin(t->depth[0], vmin(t->depth[1], t->depth[2])), splat(-1)),
           nearest = vmin(vmax(t->depth[0], vmax(t->depth[1], t->depth[2])), splat(NEAREST_DEPTH));
    const DepthTolerance *limits = &tile->pass->view->tolerance;
    vfloat flat = limits->constant + limits->per_depth * nearest;
    vfloat tolerance = vmin(flat + limits->per_slope * (vabs(per_x) + vabs(per_y)), MAX_SLOPE_FACTOR * flat);
    if (at->back != 0) {
        vfloat bias = keep(at->back < 0 ? clockwise : ~clockwise, BACK_FACE_BIAS * tolerance);
        at_corner -= bias, farthest -= bias, nearest -= bias;
    }
    vfloat_store(out->at_corner + slot, at_corner);
    vfloat_store(out->per_x + slot, per_x);
    vfloat_store(out->per_y + slot, per_y);
    vfloat_store(out->farthest + slot, farthest);
    vfloat_store(out->nearest + slot, nearest);
    vfloat_store(out->tolerance + slot, tolerance);
}

// Bits for the lanes that are left.
typedef struct Survivors {
    unsigned small, large;
} Survivors;

// Sets the small ones up from `slot` on.
INLINE Survivors setup_triangles(const Tile *tile, const Placement *at, const vquad clip[3],
                                 SmallTriangles *out, int slot) {
    Projected t = project(clip, at->perspective, &tile->pattern, tile->origin_x, tile->origin_y);
    vint x0 = vmax_int(t.x0, splat_int(0)), x1 = vmin_int(t.x1, splat_int(tile->width - 1));
    vint y0 = vmax_int(t.y0, splat_int(0)), y1 = vmin_int(t.y1, splat_int(tile->height - 1));
    vint missed = (x0 > x1) | (y0 > y1), area = twice_area(&t), clockwise = area < 0;
    vint facing = at->front == 0 ? area != 0 : at->front < 0 ? clockwise : area > 0;
    Survivors left = {mask_bits(t.small & facing & ~missed),
                      mask_bits(~(t.small | t.gone) & (t.cut | ~missed))};
    if (left.small) {
        store_edges(&t, clockwise, out, slot);
        store_depth_plane(tile, at, &t, clockwise, out, slot);
        vint_store(out->first_x + slot, (vint)((vuint)x0 << tile->sample_bits) & -LANES);
        vint_store(out->last_x + slot, (vint)(((vuint)(x1 + 1) << tile->sample_bits) - 1) & -LANES);
        vint_store(out->first_y + slot, y0);
        vint_store(out->last_y + slot, y1);
    }
    return left;
}
