// The lobes of the glTF 2.0 material, each times pi. Arguments are cosines between unit vectors: the normal
// n, the view v, the light l, and h halfway between those two. The microfacet model is that of Walter,
// Marschner, Li and Torrance (2007), and `ggx` is pi D V:
//
//   D = a^2 / (pi ((n.h)^2 (a^2 - 1) + 1)^2)
//   V = 1 / (S(n.v) S(n.l)),  S(c) = c + sqrt(a^2 + (1 - a^2) c^2),  a = roughness^2
#pragma once

#include "renderer/base/simd_math.h"

// A point light on a smoother surface would fall between the pixels.
constexpr float MIN_ROUGHNESS = 0.05f;
constexpr float COAT_F0 = 0.04f;

INLINE vfloat alpha_of(vfloat roughness) { return square(vmax(roughness, splat(MIN_ROUGHNESS))); }

// How far from f0 to f90 Schlick's approximation is.
INLINE vfloat schlick_weight(vfloat cosine) {
    vfloat x = 1 - cosine;
    return square(square(x)) * x;
}

INLINE vfloat schlick(vfloat f0, vfloat cosine) { return lerp(f0, splat(1), schlick_weight(cosine)); }

// One direction's factor in the denominator of Smith's visibility.
INLINE vfloat smith_term(vfloat alpha2, vfloat cosine) {
    return cosine + vsqrt(alpha2 + (1 - alpha2) * square(cosine));
}

// Trowbridge-Reitz distribution times visibility. With |v + l|^2 = h2, (n.h)^2 is (n.v + n.l)^2 / h2, so h
// itself is never formed.
INLINE vfloat ggx(vfloat alpha2, vfloat view_term, vfloat n_dot_v, vfloat n_dot_l, vfloat h2) {
    vfloat d = vmax(h2 - square(n_dot_v + n_dot_l) * (1 - alpha2), alpha2 * h2);
    return alpha2 * square(h2) / (square(d) * view_term * smith_term(alpha2, positive(n_dot_l)));
}

// Vectors are in the frame of the grain, the direction across it, and the normal.
INLINE vfloat ggx_anisotropic(vfloat along, vfloat across, v3 v, v3 l) {
    v3 h = v3_unit(v3_add(v, l));
    vfloat d = square(h.x / along) + square(h.y / across) + square(h.z);
    vfloat view_term = vabs(v.z) + vsqrt(square(along * v.x) + square(across * v.y) + square(v.z));
    vfloat light_term = vabs(l.z) + vsqrt(square(along * l.x) + square(across * l.y) + square(l.z));
    return 1 / (along * across * square(d) * view_term * light_term + 1e-20f);
}

// The exponent in Estevez and Kulla's (2017) fit of the shadowing of fibres.
INLINE vfloat sheen_shadow_fit(vfloat smooth, vfloat cosine) {
    vfloat a = lerp(splat(21.5473f), splat(25.3245f), smooth),
           b = lerp(splat(3.82987f), splat(3.32435f), smooth);
    vfloat c = lerp(splat(0.19823f), splat(0.16801f), smooth),
           d = lerp(splat(-1.97760f), splat(-1.27393f), smooth);
    return a / (1 + b * vpow(cosine, c)) + d * cosine + lerp(splat(-4.32054f), splat(-4.85967f), smooth);
}

INLINE vfloat sheen_lambda(vfloat alpha, vfloat cosine) {
    vfloat smooth = square(1 - alpha), fit = sheen_shadow_fit(smooth, vmin(cosine, 1 - cosine));
    return vexp(pick(cosine < 0.5f, fit, 2 * sheen_shadow_fit(smooth, splat(0.5f)) - fit));
}

// Their "Charlie" distribution times visibility.
INLINE vfloat sheen(vfloat alpha, vfloat n_dot_v, vfloat n_dot_l, vfloat n_dot_h2) {
    vfloat distribution = (1 + 0.5f / alpha) * vpow(saturate(1 - n_dot_h2), 0.5f / alpha);
    vfloat masking = 1 + sheen_lambda(alpha, n_dot_v) + sheen_lambda(alpha, n_dot_l);
    return distribution * saturate(1 / (masking * 4 * n_dot_v * n_dot_l));
}
