// Culls clusters and groups by their bounds, a lane each.
#pragma once

#include "renderer/base/simd_math.h"
#include "renderer/geometry/cluster.h"
#include "renderer/raster/pass.h"

typedef struct Footprints {
    unsigned seen;       // a bit for each lane that may show inside the window
    vint x0, y0, x1, y1; // pixels, within the window
    vfloat nearest;      // depth
} Footprints;

INLINE v3 pack_load(const float values[3][PACK_SIZE], uint32_t lane) {
    return (v3){vfloat_load(values[0] + lane), vfloat_load(values[1] + lane), vfloat_load(values[2] + lane)};
}

INLINE vfloat row_reach(const float row[4], v3 half) {
    return fabsf(row[0]) * half.x + fabsf(row[1]) * half.y + fabsf(row[2]) * half.z;
}

// Whether every point of a box sees only the back of every normal in its cone.
INLINE vint faces_away(const Placement *at, v3 centre, v3 half, v3 axis, vfloat sine) {
    v3 sight = v3_sub(v3_scale(centre, splat(at->eye[3])), v3_splat(at->eye));
    vfloat slack = fabsf(at->eye[3]) * vsqrt(v3_dot(half, half));
    return v3_dot(sight, axis) - slack > sine * (vsqrt(v3_dot(sight, sight)) + slack);
}

typedef struct Interval {
    vfloat low, high;
} Interval;

// The range of row / w over a box that is wholly in front of the eye.
INLINE Interval screen_interval(const float row[4], const float w[4], v3 centre, v3 half, vfloat over_w,
                                vfloat over_least_w) {
    vfloat middle = row_point(row, centre) * over_w;
    vfloat reach = vabs(row[0] - middle * w[0]) * half.x + vabs(row[1] - middle * w[1]) * half.y +
                   vabs(row[2] - middle * w[2]) * half.z;
    return (Interval){middle - reach * over_least_w, middle + reach * over_least_w};
}

// The same where the box reaches the eye's plane: unbounded, but on the side away from the box.
INLINE Interval open_interval(const float row[4], v3 centre, v3 half, vfloat greatest_w) {
    vfloat middle = row_point(row, centre), reach = row_reach(row, half), low = middle - reach,
           high = middle + reach;
    return (Interval){pick(low > 0, low / greatest_w, splat(-INFINITY)),
                      pick(high < 0, high / greatest_w, splat(INFINITY))};
}

INLINE Interval interval_pick(vint mask, Interval yes, Interval no) {
    return (Interval){pick(mask, yes.low, no.low), pick(mask, yes.high, no.high)};
}

// From subpixels about the centre to the pixels first..last; *low > *high where it misses them.
INLINE void interval_pixels(Interval in, float margin, int size, int first, int last, vint *low, vint *high) {
    float centre = 0.5f * size + 1; // plus 1, so that truncating rounds down
    *low = to_int(vclamp((in.low - margin) * (1.0f / SUBPIXELS) + centre, first + 1, last + 2)) - 1;
    *high =
        to_int(vmax(vmin((in.high + margin) * (1.0f / SUBPIXELS) + centre, splat(last + 1)), splat(first))) -
        1;
}

// For the nodes from `node` on, which is a multiple of LANES, and before `end`.
INLINE Footprints footprints(const View *view, const Placement *at, const BoundPack *packs, uint32_t node,
                             uint32_t end, Rect window) {
    const BoundPack *pack = &packs[node / PACK_SIZE];
    uint32_t lane = node % PACK_SIZE;
    v3 centre = pack_load(pack->centre, lane), half = pack_load(pack->half, lane);
    vfloat w = row_point(at->w, centre), w_reach = row_reach(at->w, half), least_w = w - w_reach;
    vfloat z = row_point(at->z, centre), z_reach = row_reach(at->z, half);

    vfloat over_w = 1 / w, over_least_w = 1 / least_w;
    Interval x = screen_interval(at->x, at->w, centre, half, over_w, over_least_w);
    Interval y = screen_interval(at->y, at->w, centre, half, over_w, over_least_w);
    Footprints f = {.nearest = vmin((z + z_reach) * over_least_w * 1.00001f +
                                        (at->perspective ? 0 : 1e-6f + view->tolerance.constant),
                                    splat(1))};
    vint at_eye = least_w < 1e-3f * w_reach;
    if (any(at_eye)) {
        x = interval_pick(at_eye, open_interval(at->x, centre, half, w + w_reach), x);
        y = interval_pick(at_eye, open_interval(at->y, centre, half, w + w_reach), y);
        f.nearest = pick(at_eye, splat(1), f.nearest);
    }
    f.nearest = f.nearest * at->depth_scale + at->depth_offset;
    float margin = 1.5f * at->greatest_radius + SUBPIXELS / 16.0f;
    interval_pixels(x, margin, view->width, window.x0, window.x1, &f.x0, &f.x1);
    interval_pixels(y, margin, view->height, window.y0, window.y1, &f.y0, &f.y1);

    vint seen = (lane_numbers() < (int32_t)(end - node)) & (f.x0 <= f.x1) & (f.y0 <= f.y1) &
                (z - z_reach <= w + w_reach) & (f.nearest >= view_far_depth(view));
    if (at->front != 0 && any(seen))
        seen &= ~faces_away(at, centre, half, pack_load(pack->axis, lane), vfloat_load(pack->sine + lane));
    f.seen = mask_bits(seen);
    return f;
}

INLINE Rect footprint_rect(const Footprints *f, int lane) {
    return (Rect){f->x0[lane], f->y0[lane], f->x1[lane], f->y1[lane]};
}
