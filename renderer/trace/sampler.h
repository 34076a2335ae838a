// Sobol points in two dimensions, shuffled and Owen-scrambled by hashing (Burley 2020). Each use along a path
// gets its own seed, so any number of pairs can be drawn, and a point depends on nothing but its key and
// index.
#pragma once

#include "renderer/base/simd_math.h"

typedef struct Pair {
    vfloat a, b; // from 0 to just below 1
} Pair;

// What a pair is drawn for, at one step of a path.
typedef enum Use {
    USE_CHOICES,
    USE_DIRECTION,
    USE_SKY,
    USE_EMITTER,
    USE_SURVIVAL,
    USE_LAMP,
    USES_PER_STEP = 16
} Use;

INLINE vuint hash_words(vuint x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

INLINE vuint swap_fields(vuint x, int width, uint32_t low) { return (x & low) << width | (x >> width & low); }

INLINE vuint reverse_bits(vuint x) {
    x = swap_fields(swap_fields(x << 16 | x >> 16, 8, 0x00ff00ff), 4, 0x0f0f0f0f);
    return swap_fields(swap_fields(x, 2, 0x33333333), 1, 0x55555555);
}

// Each bit is changed only by those below it (Laine and Karras 2011), which on reversed bits is Owen's
// scramble.
INLINE vuint scramble(vuint x, vuint seed) {
    x += seed;
    x ^= x * 0x6c50b47cu;
    x ^= x * 0xb82f1e52u;
    x ^= x * 0xc7afe638u;
    return x ^ x * 0x8d22f6e6u;
}

// Sobol's second dimension, with its bits reversed: Pascal's triangle modulo 2.
INLINE vuint pascal(vuint x) {
    x ^= x >> 1 & 0x55555555, x ^= x >> 2 & 0x33333333, x ^= x >> 4 & 0x0f0f0f0f, x ^= x >> 8 & 0x00ff00ff;
    return x ^ x >> 16;
}

INLINE vfloat unit_interval(vuint reversed) {
    return to_float((vint)(reverse_bits(reversed) >> 8)) * 0x1p-24f;
}

INLINE Pair sobol_pair(vuint key, vuint index, uint32_t use) {
    vuint seed = hash_words(key + use * 0x9e3779b9u),
          shuffled = reverse_bits(scramble(reverse_bits(index), seed));
    vuint other = hash_words(seed);
    return (Pair){unit_interval(scramble(shuffled, other)),
                  unit_interval(scramble(pascal(shuffled), other ^ (seed << 16 | seed >> 16)))};
}

// Two directions at right angles to a unit vector and to each other (Duff et al. 2017).
typedef struct Basis {
    v3 x, y, z;
} Basis;

INLINE Basis basis_around(v3 z) {
    vfloat sign = vflip(splat(1), z.z), a = -1 / (sign + z.z), b = z.x * z.y * a;
    return (Basis){{1 + sign * z.x * z.x * a, sign * b, -sign * z.x}, {b, sign + z.y * z.y * a, -z.y}, z};
}

INLINE v3 from_basis(const Basis *basis, v3 v) {
    return v3_add_scaled(v3_add_scaled(v3_scale(basis->x, v.x), basis->y, v.y), basis->z, v.z);
}
INLINE v3 into_basis(const Basis *basis, v3 v) {
    return (v3){v3_dot(v, basis->x), v3_dot(v, basis->y), v3_dot(v, basis->z)};
}

// A point of the circle with that radius, at a share of a turn.
INLINE v3 on_circle(vfloat radius, vfloat turn, vfloat z) {
    vfloat angle = turn * (float)(2 * M_PI);
    return (v3){radius * vcos(angle), radius * vcos(angle - (float)M_PI_2), z};
}

INLINE v3 on_disc(Pair u) { return on_circle(vsqrt(u.a), u.b, splat(0)); }
// With the density z / pi.
INLINE v3 on_hemisphere(Pair u) { return on_circle(vsqrt(u.a), u.b, vsqrt(1 - u.a)); }

// Evenly over the directions whose z is above `lowest`.
INLINE v3 on_cap(Pair u, vfloat lowest) {
    vfloat z = lerp(splat(1), lowest, u.a);
    return on_circle(vsqrt(positive(1 - z * z)), u.b, z);
}
