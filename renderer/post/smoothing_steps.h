// The two loops of a smoothing filter, into which it inlines its own rules. Few pixels lie on an edge, so
// those are listed first, and only then take a lane each.
#pragma once

#include "renderer/post/pixels.h"
#include "renderer/post/smoothing.h"

// The marks of the pixels from x rightwards.
typedef vint MarkRule(const Image *image, int x, int y);
// Not 0 for each of BYTE_LANES pixels that may need blending.
typedef vbyte SuspectRule(const uint8_t *marks, int stride);
// The shares that pixels take of their left, right, upper and lower neighbours. `at` indexes the marks.
typedef vquad ShareRule(const Smoothing *job, vint at);

INLINE vint marks_at(const Smoothing *job, vint at) {
    vint marks = {};
    UNROLLED for (int lane = 0; lane < LANES; lane++) marks[lane] = job->marks[at[lane]];
    return marks;
}

INLINE void mark_rows(const Smoothing *job, Span rows, MarkRule *rule) {
    for (int y = (int)rows.begin - SMOOTHING_MARGIN; y < (int)rows.end - SMOOTHING_MARGIN; y++)
        for (int x = -SMOOTHING_MARGIN; x < job->stride - SMOOTHING_MARGIN; x += LANES)
            store_low_bytes(job->marks + (ptrdiff_t)y * job->stride + x, rule(&job->before, x, y));
}

INLINE vquad add_share(vquad sum, const Image *image, vint x, vint y, vfloat share) {
    return any(share > 0) ? quad_add(sum, quad_scale(pixels_decode(pixels_gather(image, x, y)), share)) : sum;
}

// Each place has y in its upper half and x in its lower. There is room after the last.
INLINE void blend_pixels(const Smoothing *job, int32_t *places, int count, ShareRule *rule) {
    const Image *image = &job->before;
    vint_store(places + count, splat_int(places[0]));
    for (int i = 0; i < count; i += LANES) {
        vint x = vint_load(places + i) & 0xffff, y = vint_load(places + i) >> 16;
        vquad shares = rule(job, y * job->stride + x);
        vfloat taken = shares.x + shares.y + shares.z + shares.w;
        if (!any(taken > 0))
            continue;
        vquad sum = add_share((vquad){0}, image, x, y, 1 - taken);
        sum = add_share(add_share(sum, image, x - 1, y, shares.x), image, x + 1, y, shares.y);
        sum = add_share(add_share(sum, image, x, y - 1, shares.z), image, x, y + 1, shares.w);
        pixels_scatter(job->after, x, y, pixels_encode(sum, true), taken > 0);
    }
}

INLINE void blend_rows(const Smoothing *job, Span rows, SuspectRule *suspect, ShareRule *share) {
    enum { ENOUGH = 256 };
    int32_t places[ENOUGH + BYTE_LANES + LANES];
    int width = job->before.width, x = 0, y = (int)rows.begin;
    while (y < (int)rows.end) {
        int count = 0;
        while (count < ENOUGH && y < (int)rows.end) {
            vbyte suspects = suspect(job->marks + (ptrdiff_t)y * job->stride + x, job->stride);
            int end = any((vint)suspects != 0) ? MIN(BYTE_LANES, width - x) : 0;
            for (int i = 0; i < end; i++) {
                places[count] = y << 16 | (x + i);
                count += suspects[i] != 0;
            }
            x += BYTE_LANES;
            if (x >= width)
                x = 0, y++;
        }
        if (count > 0)
            blend_pixels(job, places, count, share);
    }
}
