// Lines and points become polygons on the screen, which are then drawn as fans of triangles.
#pragma once

#include "renderer/base/simd_math.h"
#include "renderer/raster/pass.h"

// A line or a point to a lane: its ends in clip space, and half its width as vectors on the screen.
typedef struct Strokes {
    vquad start, end;
    vfloat along_x, along_y, across_x, across_y;
} Strokes;

// Moves `end` along its line to the near plane, if it is on the wrong side and the other end is not.
INLINE vquad line_end_in_view(vquad end, vquad other) {
    vfloat here = end.w - end.z, there = other.w - other.z;
    return quad_lerp(end, other, keep((here < 0) & (there > 0), here / (here - there)));
}

// A thin line is cut off square. One of a pixel is widened straight along its minor axis, and so covers just
// the pixels that a DDA steps through.
INLINE Strokes strokes_between(const Placement *at, vquad start, vquad end) {
    Strokes s = {.start = line_end_in_view(start, end), .end = line_end_in_view(end, start)};
    vfloat radius =
        vmin(vmax(at->point_radius / s.start.w, splat(at->least_radius)), splat(at->greatest_radius));
    if (at->mesh->mode == MESH_POINTS) {
        s.along_x = s.across_y = radius;
        return s;
    }
    vfloat x = s.end.x / s.end.w - s.start.x / s.start.w, y = s.end.y / s.end.w - s.start.y / s.start.w;
    if (at->greatest_radius == SUBPIXELS / 2.0f) {
        s.across_x = keep(vabs(y) > vabs(x), radius), s.across_y = radius - s.across_x;
        return s;
    }
    vfloat scale = radius * inverse_sqrt(x * x + y * y);
    s.across_x = -y * scale, s.across_y = x * scale;
    if (at->sides > 4)
        s.along_x = s.across_y, s.along_y = -s.across_x;
    return s;
}

// The corners of the regular polygon around the unit circle.
typedef struct Outline {
    float along[MAX_SIDES], across[MAX_SIDES];
} Outline;

static inline void outline_create(Outline *outline, int sides) {
    double slope = sides == 4 ? 1 : tan(M_PI / sides), x = 1, y = slope;
    double cosine = (1 - slope * slope) / (1 + slope * slope), sine = 2 * slope / (1 + slope * slope);
    for (int k = 0; k < sides; k++) {
        outline->along[k] = x, outline->across[k] = y;
        double turned = x * cosine - y * sine;
        y = x * sine + y * cosine, x = turned;
    }
}

// Half of the polygon goes to each end of the stroke.
INLINE vquad stroke_corner(const Strokes *s, const Outline *outline, int k) {
    float along = outline->along[k], across = outline->across[k];
    vquad p = along > 0 ? s->end : s->start;
    return (vquad){p.x + (along * s->along_x + across * s->across_x) * p.w,
                   p.y + (along * s->along_y + across * s->across_y) * p.w, p.z, p.w};
}
