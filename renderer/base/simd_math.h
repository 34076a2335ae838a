// Vectors, colours and elementary functions, a lane each. The polynomials are minimax fits.
#pragma once

#include "renderer/base/color.h"
#include "renderer/base/simd.h"
#include "renderer/base/vec.h"

// A vector, or a colour with red in x.
typedef struct v3 {
    vfloat x, y, z;
} v3;

INLINE v3 v3_all(vfloat v) { return (v3){v, v, v}; }
INLINE v3 v3_splat(const float xyz[3]) { return (v3){splat(xyz[0]), splat(xyz[1]), splat(xyz[2])}; }
INLINE v3 v3_rgb(Rgb c) { return (v3){splat(c.r), splat(c.g), splat(c.b)}; }
INLINE v3 v3_of_quad(vquad q) { return (v3){q.x, q.y, q.z}; }
INLINE v3 v3_add(v3 a, v3 b) { return (v3){a.x + b.x, a.y + b.y, a.z + b.z}; }
INLINE v3 v3_sub(v3 a, v3 b) { return (v3){a.x - b.x, a.y - b.y, a.z - b.z}; }
INLINE v3 v3_mul(v3 a, v3 b) { return (v3){a.x * b.x, a.y * b.y, a.z * b.z}; }
INLINE v3 v3_scale(v3 v, vfloat s) { return (v3){v.x * s, v.y * s, v.z * s}; }
INLINE v3 v3_add_scaled(v3 a, v3 b, vfloat s) { return v3_add(a, v3_scale(b, s)); }
INLINE v3 v3_lerp(v3 a, v3 b, vfloat t) { return v3_add_scaled(a, v3_sub(b, a), t); }
INLINE v3 v3_min(v3 a, v3 b) { return (v3){vmin(a.x, b.x), vmin(a.y, b.y), vmin(a.z, b.z)}; }
INLINE v3 v3_max(v3 a, v3 b) { return (v3){vmax(a.x, b.x), vmax(a.y, b.y), vmax(a.z, b.z)}; }
INLINE v3 v3_saturate(v3 v) { return (v3){saturate(v.x), saturate(v.y), saturate(v.z)}; }
INLINE v3 v3_flip(v3 v, vfloat sign) { return (v3){vflip(v.x, sign), vflip(v.y, sign), vflip(v.z, sign)}; }
INLINE vfloat v3_dot(v3 a, v3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
INLINE vfloat v3_peak(v3 v) { return vmax(v.x, vmax(v.y, v.z)); }

INLINE vfloat v3_luminance(v3 c) { return 0.2126f * c.x + 0.7152f * c.y + 0.0722f * c.z; }

INLINE v3 v3_pick(vint mask, v3 yes, v3 no) {
    return (v3){pick(mask, yes.x, no.x), pick(mask, yes.y, no.y), pick(mask, yes.z, no.z)};
}

INLINE v3 v3_cross(v3 a, v3 b) {
    return (v3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Finite for 0, so that a zero vector stays zero when it is scaled to length 1.
INLINE vfloat inverse_sqrt(vfloat v) { return 1 / vsqrt(v + 1e-37f); }
INLINE v3 v3_unit(v3 v) { return v3_scale(v, inverse_sqrt(v3_dot(v, v))); }

// The direction that light from `toward` leaves a mirror in.
INLINE v3 v3_mirror(v3 toward, v3 normal) {
    return v3_sub(v3_scale(normal, 2 * v3_dot(toward, normal)), toward);
}

INLINE vquad quad_add(vquad a, vquad b) { return (vquad){a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }

INLINE vquad quad_scale(vquad q, vfloat s) { return (vquad){q.x * s, q.y * s, q.z * s, q.w * s}; }

INLINE vquad quad_lerp(vquad a, vquad b, vfloat t) {
    return (vquad){lerp(a.x, b.x, t), lerp(a.y, b.y, t), lerp(a.z, b.z, t), lerp(a.w, b.w, t)};
}

INLINE vfloat row_direction(const float row[4], v3 v) { return row[0] * v.x + row[1] * v.y + row[2] * v.z; }
INLINE vfloat row_point(const float row[4], v3 p) { return row_direction(row, p) + row[3]; }

INLINE v3 rows_direction(const FloatAffine *rows, v3 v) {
    return (v3){row_direction(rows->m[0], v), row_direction(rows->m[1], v), row_direction(rows->m[2], v)};
}

INLINE v3 rows_point(const FloatAffine *rows, v3 p) {
    return (v3){row_point(rows->m[0], p), row_point(rows->m[1], p), row_point(rows->m[2], p)};
}

INLINE vfloat square(vfloat v) { return v * v; }
INLINE vfloat positive(vfloat v) { return vmax(v, splat(0)); }

INLINE vfloat smoothstep(vfloat t) {
    t = saturate(t);
    return t * t * (3 - 2 * t);
}

// Within 1 part in 10,000, also near 1. 0 gives -127.
INLINE vfloat vlog2(vfloat v) {
    enum { SQRT_HALF = 0x3f3504f3 };
    vint exponent = (((vint)v & INT32_MAX) - SQRT_HALF) >> 23;
    vfloat m = (vfloat)((vuint)v - ((vuint)exponent << 23)) - 1, m2 = m * m;
    vfloat fit = 1.44265585f - 0.720462414f * m + m2 * (0.484648294f - 0.392461762f * m + 0.261170274f * m2);
    return to_float(exponent) + m * fit;
}

// Stays above 2^-60, so that no product of two is slow for being subnormal.
INLINE vfloat vexp2(vfloat v) {
    v = vclamp(v, -60, 60);
    vint whole = vround(v);
    vfloat f = v - to_float(whole), f2 = f * f;
    vfloat fit = 1 + 0.693136727f * f + f2 * (0.240221677f + 0.0558383357f * f + 0.00967604155f * f2);
    return (vfloat)((vuint)fit + ((vuint)whole << 23));
}

INLINE vfloat vexp(vfloat v) { return vexp2(v * (float)M_LOG2E); }
INLINE vfloat vpow(vfloat base, vfloat exponent) { return vexp2(vlog2(base) * exponent); }

INLINE vfloat vcos(vfloat angle) {
    vfloat turns = angle * (float)(0.5 / M_PI), t = square(turns - vfloor(turns + 0.5f));
    return 0.999959798f + t * (-19.7310418f + t * (64.6734328f + t * (-82.4035567f + t * 45.6465636f)));
}

INLINE vfloat srgb_linear(vfloat encoded) {
    return pick(encoded <= 0.04045f, encoded * (1 / 12.92f),
                vpow((encoded + 0.055f) * (1 / 1.055f), splat(2.4f)));
}

// Returns the sRGB encoding from 0 to 255, within 0.01.
INLINE vfloat srgb_level(vfloat linear) {
    linear = saturate(linear);
    vfloat t2 = vsqrt(linear), t = vsqrt(t2);
    vfloat curve =
        -16.4759356f + 50.0146038f * t + t2 * (286.283905f - 85.5529771f * t) + 20.7391674f * linear;
    return pick(linear < 0.0031308f, linear * (12.92f * 255), curve);
}

INLINE vint srgb_byte(vfloat linear) { return vround(srgb_level(linear)); }
