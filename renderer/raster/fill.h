// Walks a triangle's samples by its edge functions (Pineda 1988), LANES of one row at a time, and hands the
// covered ones to a sink. The sink is a constant wherever these are inlined.
#pragma once

#include "renderer/raster/rasterize.h"
#include "renderer/raster/setup.h"

// What the inner loops need, by value so that it stays in registers.
typedef struct Filler {
    Sink sink;
    Surfaces *surfaces;
    const Surfaces *peeled;
    Fragments *list;
    const int32_t *sample_positions;
    int sample_bits;
    const Limit *limits;
    int limit_count;
    int32_t far_depth, side;
} Filler;

// `samples` is a constant above 1. A pixel that is wider than the vector comes in two calls.
INLINE void list_pixels(Fragments *list, int samples, int at, unsigned passed, vint depth, int32_t id) {
    int width = MIN(samples, LANES), first = samples > LANES ? at % samples : 0;
    int count = LANES / width;
    UNROLLED for (int i = 0; i < count; i++) {
        int32_t covered = (int32_t)(passed >> width * i & ((1u << width) - 1)) << first,
                where = (int32_t)((unsigned)at / samples) + i;
        if (first)
            covered |= (int32_t)fragment_samples(list->where[list->count]);
        list->where[list->count] = where | covered * TILE_PIXELS;
        list->id[list->count] = id;
        memcpy(list->depth + (size_t)samples * list->count + first,
               (const int32_t *)&depth + (ptrdiff_t)width * i, width * sizeof(int32_t));
        list->count += covered != 0 && first + width == samples;
    }
}

INLINE void list_samples(Filler f, int at, unsigned passed, vint depth, vint id) {
    Fragments *list = f.list;
    if (f.sample_bits == 0) {
        vint lanes = compress_order(passed);
        vint_store(list->where + list->count, lanes + (at | TILE_PIXELS));
        vint_store(list->id + list->count, id);
        vint_store(list->depth + list->count, permute(depth, lanes));
        list->count += bit_count(passed);
    } else if (f.sample_bits == 2) {
        list_pixels(list, 4, at, passed, depth, id[0]);
    } else if (f.sample_bits == 1) {
        list_pixels(list, 2, at, passed, depth, id[0]);
    } else {
        list_pixels(list, 8, at, passed, depth, id[0]);
    }
}

// Returns the samples at which primitive `id` is nearer than `surfaces`, or ties with a lower id.
INLINE vint is_visible_over(const Surfaces *surfaces, int at, vfloat depth, float tolerance, vint id) {
    return depth + vflip(splat(tolerance), (vfloat)(id - vint_load(surfaces->id + at))) >=
           vfloat_load(surfaces->depth + at);
}

// Peeling compares depths exactly, because a tolerance is not transitive and the layers could cycle. So that
// a layer still shows on a solid surface in its plane, it is moved toward the camera by its tolerance.
INLINE DepthPlane get_plane_for_sink(DepthPlane plane, Sink sink) {
    if (sink == SINK_PEEL)
        plane.at_corner += plane.tolerance, plane.farthest += plane.tolerance,
            plane.nearest += plane.tolerance;
    return plane;
}

// A vector of samples in one row of pixels.
typedef struct Samples {
    vfloat x, y;      // in subpixels from the tile's corner
    vfloat row_depth; // of a plane at x = 0
} Samples;

INLINE Samples unpack_samples(vint positions, DepthPlane plane) {
    vfloat y = to_float(positions >> 16);
    return (Samples){to_float(positions & 0xffff), y, plane.at_corner + plane.per_y * y};
}

// `at` is the index of the first of the samples.
INLINE void sink_samples(Filler f, int at, Samples samples, vint covered, DepthPlane plane, vint id) {
    vfloat x = samples.x, y = samples.y;
    vfloat z = vclamp(samples.row_depth + plane.per_x * x, plane.farthest, plane.nearest);
    for (const Limit *limit = f.limits; limit < f.limits + f.limit_count; limit++)
        covered &= limit->constant + limit->per_x * x + limit->per_y * y + limit->per_depth * z >= 0;

    vint *kept_depth = (vint *)(f.surfaces->depth + at), *kept_id = (vint *)(f.surfaces->id + at),
         depth = (vint)z;
    if (f.sink == SINK_DEPTH) {
        *kept_depth = vmax_int(*kept_depth, covered & depth);
    } else if (f.sink == SINK_WINDING) {
        *kept_id += covered & (depth < *kept_depth) & f.side;
    } else if (f.sink == SINK_LIST_ALL) {
        list_samples(f, at,
                     mask_bits(covered & (depth >= f.far_depth) & ((vfloat)*kept_depth <= NEAREST_DEPTH)),
                     depth, id);
    } else if (f.sink == SINK_LIST) {
        // The winner of a tie takes the nearer depth, so that later tests agree without a tolerance.
        list_samples(f, at, mask_bits(covered & is_visible_over(f.surfaces, at, z, plane.tolerance, id)),
                     (vint)vmax(z, (vfloat)*kept_depth), id);
    } else if (f.sink == SINK_PEEL) {
        vint passed = covered & in_front(depth, id, *kept_depth, *kept_id) &
                      in_front(vint_load(f.peeled->depth + at), vint_load(f.peeled->id + at), depth, id);
        *kept_depth = pick_int(passed, depth, *kept_depth);
        *kept_id = pick_int(passed, id, *kept_id);
    } else {
        *kept_id = pick_int(covered & is_visible_over(f.surfaces, at, z, plane.tolerance, id), id, *kept_id);
        *kept_depth = (vint)vmax((vfloat)*kept_depth, keep(covered, z));
    }
}

INLINE vint positions_at(Filler f, int x, int y) {
    return vint_load(f.sample_positions + x) + (y << (16 + SUBPIXEL_BITS));
}

// One loop over the whole box rather than two: its end is mispredicted, and that is most of a tiny triangle's
// cost.
INLINE void fill_small(Filler f, const SmallTriangles *t, int i, int32_t id) {
    vint slopes[3], threshold[3], ids = splat_int(id);
    UNROLLED for (int k = 0; k < 3; k++) slopes[k] = splat_int(t->slopes[k][i]),
                                         threshold[k] = splat_int(t->threshold[k][i]);
    DepthPlane plane = {t->at_corner[i], t->per_x[i],   t->per_y[i],
                        t->farthest[i],  t->nearest[i], t->tolerance[i]};
    plane = get_plane_for_sink(plane, f.sink);
    int first_x = t->first_x[i], last_x = t->last_x[i], last_y = t->last_y[i], x = first_x, y = t->first_y[i];
    // A copy of the list lets its count stay in a register: the stores might alias the shared one.
    Fragments *shared = f.list, list = *shared;
    f.list = &list;
    do {
        vint p = positions_at(f, x, y);
        vint covered = (dot_pairs(slopes[0], p) > threshold[0]) & (dot_pairs(slopes[1], p) > threshold[1]) &
                       (dot_pairs(slopes[2], p) > threshold[2]);
        sink_samples(f, (y << (TILE_BITS + f.sample_bits)) + x, unpack_samples(p, plane), covered, plane,
                     ids);
        int row_ends = x == last_x;
        y += row_ends;
        x += LANES - (-row_ends & (last_x - first_x + LANES));
    } while (y <= last_y);
    if (f.sink == SINK_LIST || f.sink == SINK_LIST_ALL)
        shared->count = list.count;
}

// For each row, the pixels outside which no sample is covered. Long thin triangles depend on this.
INLINE void find_spans(const LargeTriangle *t, int samples, int32_t *first, int32_t *last) {
    float c[3], over_a[3];
    for (int k = 0; k < 3; k++) {
        c[k] = t->edges[k].c[0];
        for (int s = 1; s < samples; s++)
            c[k] = MAX(c[k], t->edges[k].c[s]);
        // With room for the rounding of floats.
        c[k] += 1 + 0x1p-20f * (fabsf(c[k]) +
                                TILE_SIZE * (fabsf((float)t->edges[k].a) + fabsf((float)t->edges[k].b)));
        over_a[k] = t->edges[k].a ? -1.0f / t->edges[k].a : -1e6f;
    }
    for (int y = t->rect.y0; y <= t->rect.y1; y += LANES) {
        vfloat rows = to_float(lane_numbers() + y), low = splat(t->rect.x0), high = splat(t->rect.x1);
        UNROLLED for (int k = 0; k < 3; k++) {
            vfloat crossing = ((float)t->edges[k].b * rows + c[k]) * over_a[k];
            if (t->edges[k].a >= 0)
                low = vmax(low, crossing);
            else
                high = vmin(high, crossing);
        }
        vint_store(first + y, -to_int(vfloor(-vmin(low, splat(TILE_SIZE)))));
        vint_store(last + y, to_int(vfloor(vmax(high, splat(-1)))));
    }
}

// Where a pixel has more samples than a vector has lanes, its two halves take turns.
INLINE void fill_large(Filler f, const LargeTriangle *t, int32_t id) {
    int32_t first[TILE_SIZE + LANES], last[TILE_SIZE + LANES];
    int samples = 1 << f.sample_bits, pixels = MAX(LANES >> f.sample_bits, 1);
    bool halves = LANES < MAX_SAMPLES && samples > LANES;
    find_spans(t, samples, first, last);
    vint at_corner[3], ids = splat_int(id);
    vuint steps[3];
    int32_t a[3], b[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        a[k] = t->edges[k].a, b[k] = t->edges[k].b;
        vint c = permute(vint_load(t->edges[k].c), lane_numbers() & (samples - 1));
        at_corner[k] = c + (lane_numbers() >> f.sample_bits) * a[k];
        steps[k] = halves ? (vuint)vint_load(t->edges[k].c + MAX_SAMPLES - LANES) - (vuint)c
                          : (vuint)splat_int(a[k] * pixels);
    }
    DepthPlane plane = get_plane_for_sink(t->depth, f.sink);
    for (int y = t->rect.y0, last_y = t->rect.y1; y <= last_y; y++) {
        if (first[y] > last[y])
            continue;
        int pixel = first[y] & -pixels, row = y << (TILE_BITS + f.sample_bits),
            end = (last[y] + 1) << f.sample_bits;
        vuint edge[3];
        UNROLLED for (int k = 0; k < 3; k++) edge[k] = (vuint)(at_corner[k] + (a[k] * pixel + b[k] * y));
        Samples next = unpack_samples(positions_at(f, pixel << f.sample_bits, y), plane);
        for (int x = pixel << f.sample_bits; x < end; x += LANES) {
            if (halves)
                next = unpack_samples(positions_at(f, x, y), plane);
            sink_samples(f, row + x, next, (vint)(edge[0] | edge[1] | edge[2]) >= 0, plane, ids);
            next.x += (float)(pixels * SUBPIXELS);
            UNROLLED for (int k = 0; k < 3; k++) edge[k] +=
                halves && x & LANES ? (uint32_t)a[k] - steps[k] : steps[k];
        }
    }
}
