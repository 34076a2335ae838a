// Fast approximate anti-aliasing (Lottes 2009), in the quality form of version 3.11. A mark is a luma.
#include "renderer/post/smoothing_steps.h"

enum { MIN_CONTRAST = 8 };       // of 255; a bright pixel needs a sixteenth of its luma
constexpr float SUBPIXEL = 0.5f; // how far a lone pixel is blended away

// What is transparent is darker than black, so that any object has an edge against it.
INLINE vint luma(const Image *image, int x, int y) {
    vint pixels = pixels_load(image, x, y);
    vint red_blue = dot_pairs(pixels & 0xff00ff, splat_int(57 | 22 << 16));
    vint opaque = 64 + ((red_blue + dot_pairs(pixels >> 8 & 255, splat_int(113))) >> 8);
    return dot_pairs(opaque, (vint)((vuint)pixels >> 24) + 1) >> 8;
}

INLINE vbyte has_contrast(const uint8_t *marks, int stride) {
    vbyte least = vbyte_load(marks), most = least;
    const int neighbours[] = {-1, 1, -stride, stride};
    UNROLLED for (int i = 0; i < 4; i++) {
        vbyte other = vbyte_load(marks + neighbours[i]);
        least = bytes_min(least, other), most = bytes_max(most, other);
    }
    return (vbyte)(most - least >= bytes_max(most >> 4, MIN_CONTRAST + (vbyte){0}));
}

INLINE vfloat luma_at(const Smoothing *job, vint at) { return to_float(marks_at(job, at)); }

// Between a pixel and its neighbour `across`.
typedef struct Edge {
    vint at, across;
    vfloat sum, step; // of the two lumas: their sum, and their difference
} Edge;

typedef struct End {
    vfloat distance, change; // from the pixel's centre, and of the sum there
} End;

INLINE End find_end(const Smoothing *job, const Edge *edge, vint along) {
    static const int stops[] = {0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, SMOOTHING_REACH};
    End end = {splat(SMOOTHING_REACH), splat(0)};
    vint searching = splat_int(-1);
    for (size_t i = 1; i < COUNT_OF(stops) && any(searching); i++) {
        vint at = edge->at + along * stops[i];
        vfloat change = to_float(marks_at(job, at) + marks_at(job, at + edge->across)) - edge->sum;
        vint found = searching & (2 * vabs(change) >= vabs(edge->step));
        end.distance = pick(found, splat(0.5f * (stops[i - 1] + stops[i])), end.distance);
        end.change = pick(found, change, end.change);
        searching &= ~found;
    }
    return end;
}

// Half at the end where the neighbour's side cuts in, and falling to nothing in the middle of the edge.
INLINE vfloat share_along_edge(const Smoothing *job, const Edge *edge, vint along) {
    End back = find_end(job, edge, -along), on = find_end(job, edge, along);
    vfloat change = pick(back.distance < on.distance, back.change, on.change);
    return keep(change * edge->step > 0,
                0.5f - vmin(back.distance, on.distance) / (back.distance + on.distance));
}

INLINE vquad shares(const Smoothing *job, vint at) {
    int row = job->stride;
    vfloat m = luma_at(job, at), w = luma_at(job, at - 1), e = luma_at(job, at + 1);
    vfloat n = luma_at(job, at - row), nw = luma_at(job, at - row - 1), ne = luma_at(job, at - row + 1);
    vfloat s = luma_at(job, at + row), sw = luma_at(job, at + row - 1), se = luma_at(job, at + row + 1);
    vint level = vabs(nw + sw - 2 * w) + 2 * vabs(n + s - 2 * m) + vabs(ne + se - 2 * e) >=
                 vabs(nw + ne - 2 * n) + 2 * vabs(w + e - 2 * m) + vabs(sw + se - 2 * s);
    vfloat before = pick(level, n, w), after = pick(level, s, e);
    vint backward = vabs(before - m) >= vabs(after - m);
    vfloat other = pick(backward, before, after);
    vint across = pick_int(level, splat_int(row), splat_int(1));
    Edge edge = {at, pick_int(backward, -across, across), other + m, other - m};

    vfloat range = vmax(vmax(vmax(n, s), vmax(w, e)), m) - vmin(vmin(vmin(n, s), vmin(w, e)), m);
    vfloat around = (2 * (n + s + w + e) + nw + ne + sw + se) * (1.0f / 12);
    vfloat share = vmax(share_along_edge(job, &edge, row + 1 - across),
                        SUBPIXEL * square(smoothstep(vabs(around - m) / range)));
    return (vquad){keep(~level & backward, share), keep(~level & ~backward, share),
                   keep(level & backward, share), keep(level & ~backward, share)};
}

void KERNEL(fxaa_mark)(void *context, Span rows) { mark_rows(context, rows, luma); }
void KERNEL(fxaa_blend)(void *context, Span rows) { blend_rows(context, rows, has_contrast, shares); }
