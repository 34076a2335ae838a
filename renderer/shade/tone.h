// From light to what a display can show.
#pragma once

#include "renderer/base/simd_math.h"
#include "renderer/shade/lighting.h"

// Khronos PBR Neutral: colours are left as they are, less the dielectric's 4%, until they near white.
INLINE v3 tone_neutral(v3 c) {
    const float knee = 0.8f - 0.04f, shoulder = 1 - knee, desaturation = 0.15f;
    vfloat least = vmin(c.x, vmin(c.y, c.z));
    c = v3_sub(c, v3_all(pick(least < 0.08f, least - 6.25f * square(least), splat(0.04f))));
    vfloat peak = v3_peak(c);
    vint bright = peak > knee;
    if (!any(bright))
        return c;
    vfloat compressed = 1 - shoulder * shoulder / (peak + shoulder - knee);
    return v3_pick(bright,
                   v3_lerp(v3_all(compressed), v3_scale(c, compressed / peak),
                           1 / (desaturation * (peak - compressed) + 1)),
                   c);
}

INLINE vfloat aces_curve(vfloat x) {
    return (x * (x + 0.0245786f) - 0.000090537f) / (x * (0.983729f * x + 0.4329510f) + 0.238081f);
}

// Stephen Hill's fit of the ACES reference and output transforms, after the gain that glTF viewers apply.
INLINE v3 tone_aces(v3 c) {
    static const FloatAffine into = {
        {{0.59719f, 0.35458f, 0.04823f}, {0.07600f, 0.90834f, 0.01566f}, {0.02840f, 0.13383f, 0.83777f}}};
    static const FloatAffine back = {{{1.60475f, -0.53108f, -0.07367f},
                                      {-0.10208f, 1.10813f, -0.00605f},
                                      {-0.00327f, -0.07276f, 1.07602f}}};
    c = rows_direction(&into, v3_scale(c, splat(1 / 0.6f)));
    return rows_direction(&back, (v3){aces_curve(c.x), aces_curve(c.y), aces_curve(c.z)});
}

// The picture behind glass stays light, since it is tone-mapped with the glass.
INLINE v3 tone_map(const Lighting *lighting, v3 light) {
    const float brightest = 1e12f;
    if (lighting->drawing_behind)
        return (v3){vclamp(light.x, 0, brightest), vclamp(light.y, 0, brightest),
                    vclamp(light.z, 0, brightest)};
    light = v3_scale(light, splat(lighting->exposure));
    if (lighting->tone_mapping == TONE_NONE)
        return v3_saturate(light);
    light = v3_min(v3_max(light, v3_all(splat(0))), v3_all(splat(brightest)));
    return v3_saturate(lighting->tone_mapping == TONE_NEUTRAL ? tone_neutral(light) : tone_aces(light));
}
