// Morphological anti-aliasing (Reshetov 2009). The borders between unlike pixels form L, Z and U shapes. Each
// L stands for a straight line from the middle of its short leg to the middle of its long one, and a pixel
// takes from its neighbour the area that this line cuts off it.
#include "renderer/post/smoothing_steps.h"

enum { MIN_DIFFERENCE = 20 };               // of 255, in any channel
enum { BORDER_LEFT = 1, BORDER_ABOVE = 2 }; // the bits of a mark

// Colour counts as far as both pixels show it.
INLINE vint differ(vint a, vint b) {
    vbyte least = bytes_min((vbyte)a, (vbyte)b), gap = bytes_max((vbyte)a, (vbyte)b) - least;
    vint color = (vint)bytes_max(gap, bytes_max((vbyte)((vuint)gap >> 8), (vbyte)((vuint)gap >> 16))) & 255;
    vint alpha = (vint)((vuint)gap >> 24), opacity = (vint)((vuint)least >> 24);
    return (alpha >= MIN_DIFFERENCE) | (dot_pairs(color, opacity) >= MIN_DIFFERENCE * 255);
}

INLINE vint borders(const Image *image, int x, int y) {
    vint own = pixels_load(image, x, y);
    return (differ(own, pixels_load(image, x - 1, y)) & BORDER_LEFT) |
           (differ(own, pixels_load(image, x, y - 1)) & BORDER_ABOVE);
}

INLINE vbyte has_border(const uint8_t *marks, int stride) {
    return vbyte_load(marks) | (vbyte_load(marks + 1) & BORDER_LEFT) |
           (vbyte_load(marks + stride) & BORDER_ABOVE);
}

// One side of a pixel. Offsets are into the marks.
typedef struct Side {
    int border, crossing; // the bit of borders that run along it, and of those that cross it
    int along, outward;
} Side;

typedef struct End {
    vfloat distance; // whole pixels between this one and the end
    vint cuts_in;    // it is the corner of an L whose short leg is on the pixel's side
    vint chamfered;  // the border beyond that leg is a single pixel long
} End;

// A mark holds the borders before its pixel, so those after it are read from the next.
INLINE End find_end(const Smoothing *job, Side side, vint at, vint searching, int step) {
    int to_border = MAX(side.outward, 0), to_crossing = MAX(step, 0);
    End end = {splat(0), splat_int(0), splat_int(0)};
    vint last = at, ended = splat_int(0);
    for (int i = 0; i < SMOOTHING_REACH && any(searching); i++) {
        vint inner = marks_at(job, last + to_crossing),
             outer = marks_at(job, last + to_crossing + side.outward);
        vint goes_on = (((inner | outer) & side.crossing) == 0) &
                       ((marks_at(job, last + step + to_border) & side.border) != 0);
        ended |= searching & ((inner & ~outer & side.crossing) != 0);
        searching &= goes_on;
        last += searching & step;
        end.distance += keep(searching, splat(1));
    }
    // With two long legs it is a real corner, or a step of an edge that runs the other way.
    end.cuts_in = ended & ((marks_at(job, last + to_crossing - side.outward) & side.crossing) == 0);
    end.chamfered = (marks_at(job, last + 2 * step + to_border - side.outward) & side.border) == 0;
    return end;
}

// Under the line that falls from 1/2 at the end to 0 in the middle.
INLINE vfloat area_cut(End end, vfloat length) {
    vfloat half = 0.5f * length;
    vfloat near = positive(half - end.distance), far = positive(half - end.distance - 1);
    // A long border does not slope toward a step that only cuts off its corner.
    return keep(end.cuts_in & ~(end.chamfered & (length > 6)), (square(near) - square(far)) / (2 * length));
}

static vfloat share_across(const Smoothing *job, Side side, vint at) {
    vint present = (marks_at(job, at + MAX(side.outward, 0)) & side.border) != 0;
    if (!any(present))
        return splat(0);
    End back = find_end(job, side, at, present, -side.along),
        on = find_end(job, side, at, present, side.along);
    vfloat length = back.distance + on.distance + 1;
    return area_cut(back, length) + area_cut(on, length);
}

INLINE vquad shares(const Smoothing *job, vint at) {
    int row = job->stride;
    vquad q = {share_across(job, (Side){BORDER_LEFT, BORDER_ABOVE, row, -1}, at),
               share_across(job, (Side){BORDER_LEFT, BORDER_ABOVE, row, 1}, at),
               share_across(job, (Side){BORDER_ABOVE, BORDER_LEFT, 1, -row}, at),
               share_across(job, (Side){BORDER_ABOVE, BORDER_LEFT, 1, row}, at)};
    // The pixel's centre showed its own colour, so that keeps at least half.
    return quad_scale(q, 0.5f / vmax(q.x + q.y + q.z + q.w, splat(0.5f)));
}

void KERNEL(mlaa_mark)(void *context, Span rows) { mark_rows(context, rows, borders); }
void KERNEL(mlaa_blend)(void *context, Span rows) { blend_rows(context, rows, has_border, shares); }
