// Between packed texels and linear values, for kernels. Give a constant format, and the switch folds away.
#pragma once

#include "renderer/base/simd_math.h"
#include "renderer/texture/mipmap.h"

constexpr float RGB9E5_MAX = 65408.0f;

INLINE vfloat texel_field(vint texels, int index, int bits) {
    return to_float((vint)((vuint)texels >> index * bits) & ((1 << bits) - 1));
}

// The first three fields, each `bits` wide, times `scale`.
INLINE vquad texel_fields(vint texels, int bits, vfloat scale) {
    return (vquad){texel_field(texels, 0, bits) * scale, texel_field(texels, 1, bits) * scale,
                   texel_field(texels, 2, bits) * scale, splat(1)};
}

INLINE vint texel_from_fields(vfloat red, vfloat green, vfloat blue, int bits, vfloat scale) {
    return vround(red * scale) | vround(green * scale) << bits | vround(blue * scale) << 2 * bits;
}

INLINE vfloat power_of_two(vint exponent) { return (vfloat)((exponent + 127) << 23); }

// Alpha is 1 where the format has none.
INLINE vquad texel_unpack(TexelFormat format, vint texels) {
    vquad value;
    switch (format) {
    case TEXEL_RGBA8:
        value = texel_fields(texels, 8, splat(1.0f / 255));
        value.w = texel_field(texels, 3, 8) * (1.0f / 255);
        return value;
    case TEXEL_RGB10:
        return texel_fields(texels, 10, splat(1.0f / 1023));
    case TEXEL_ROOT10:
        value = texel_fields(texels, 10, splat(1.0f / 1023));
        return (vquad){value.x * value.x, value.y * value.y, value.z * value.z, value.w};
    default:
        return texel_fields(texels, 9, power_of_two((vint)((vuint)texels >> 27) - 24));
    }
}

INLINE vint texel_pack_shared_exponent(vfloat red, vfloat green, vfloat blue) {
    // Half of the ninth bit is added, so that a peak which rounds up to 512 takes the next exponent.
    vint peak = (vint)vmax(vmax(red, green), vmax(blue, splat(0x1p-16f))) + (1 << 14);
    vint exponent = (peak >> 23) - (127 - 16);
    return texel_from_fields(red, green, blue, 9, power_of_two(24 - exponent)) |
           (vint)((vuint)exponent << 27);
}

// The nearest texel. A value is clamped to the format's range, and NaN becomes 0.
INLINE vint texel_pack(TexelFormat format, vquad value) {
    float most = format == TEXEL_RGB9E5 ? RGB9E5_MAX : 1;
    vfloat red = vclamp(value.x, 0, most), green = vclamp(value.y, 0, most), blue = vclamp(value.z, 0, most);
    switch (format) {
    case TEXEL_RGBA8:
        return texel_from_fields(red, green, blue, 8, splat(255)) |
               (vint)((vuint)vround(saturate(value.w) * 255) << 24);
    case TEXEL_RGB10:
        return texel_from_fields(red, green, blue, 10, splat(1023));
    case TEXEL_ROOT10:
        return texel_from_fields(vsqrt(red), vsqrt(green), vsqrt(blue), 10, splat(1023));
    default:
        return texel_pack_shared_exponent(red, green, blue);
    }
}

// Stores the lanes that fall within a row which has `room` texels left.
INLINE void texels_store(uint32_t *to, vint texels, int room) {
    if (room >= LANES)
        vint_store(to, texels);
    else
        for (int lane = 0; lane < room; lane++)
            to[lane] = texels[lane];
}

// From premultiplied linear colour to sRGB bytes with straight alpha.
INLINE vint pixels_encode(vquad color, bool with_alpha) {
    vint alpha = splat_int(0);
    if (with_alpha) {
        alpha = (vint)((vuint)vround(saturate(color.w) * 255) << 24);
        if (!any(color.x + color.y + color.z > 0))
            return alpha;
        color = quad_scale(color, keep(alpha != 0, 1 / color.w));
    }
    return srgb_byte(color.x) | srgb_byte(color.y) << 8 | srgb_byte(color.z) << 16 | alpha;
}
