// The fixed-function end of a classic pipeline, for a quad of samples: comparisons, stencil operations,
// blending.
#pragma once

#include "renderer/transparency/composite.h"

INLINE int4 compare_quads(Compare compare, int4 incoming, int4 stored) {
    int outcomes = (int)compare - COMPARE_NEVER; // a bit each for less, equal and greater
    return ((incoming < stored) & -(outcomes & 1)) | ((incoming == stored) & -(outcomes >> 1 & 1)) |
           ((incoming > stored) & -(outcomes >> 2 & 1));
}

INLINE int4 stencil_apply(const Stencil *stencil, StencilOperation operation, int4 where, int4 stored) {
    int4 value = {};
    switch (operation) {
    case STENCIL_KEEP:
        return stored;
    case STENCIL_ZERO:
        break;
    case STENCIL_REPLACE:
        value += stencil->ref;
        break;
    case STENCIL_INVERT:
        value = ~stored;
        break;
    case STENCIL_INCREMENT_CLAMP:
        value = stored - (stored < 255);
        break;
    case STENCIL_DECREMENT_CLAMP:
        value = stored + (stored > 0);
        break;
    default:
        value = stored + (operation == STENCIL_INCREMENT_WRAP ? 1 : -1);
    }
    return pick4(where & stencil->write_mask, value, stored);
}

INLINE float4 blend_factor(BlendFactor factor, float4 src, float4 dst) {
    float4 values[] = {{0}, src, src[3] + (float4){0}, dst, dst[3] + (float4){0}};
    return factor % 2 ? 1 - values[factor / 2] : values[factor / 2];
}

INLINE float4 lesser4(float4 a, float4 b) { return (float4)pick4(a < b, (int4)a, (int4)b); }
INLINE float4 greater4(float4 a, float4 b) { return (float4)pick4(a > b, (int4)a, (int4)b); }

INLINE float4 blend_by_factors(const Blend *blend, float4 src, float4 dst) {
    float4 of_src = blend_factor(blend->src, src, dst), of_dst = blend_factor(blend->dst, src, dst);
    of_src[3] = blend_factor(blend->src_alpha, src, dst)[3],
    of_dst[3] = blend_factor(blend->dst_alpha, src, dst)[3];
    switch (blend->operation) {
    case OPERATION_ADD:
        return src * of_src + dst * of_dst;
    case OPERATION_SUBTRACT:
        return src * of_src - dst * of_dst;
    case OPERATION_REVERSE_SUBTRACT:
        return dst * of_dst - src * of_src;
    default:
        return blend->operation == OPERATION_MIN ? lesser4(src, dst) : greater4(src, dst);
    }
}

// `dst` is premultiplied, and so is `src` but for BLEND_FACTORS. BLEND_AUTO replaces.
INLINE float4 blend_colors(const Blend *blend, float4 src, float4 dst) {
    float4 result;
    switch (blend->mode) {
    case BLEND_AUTO:
        return src;
    case BLEND_ALPHA:
        return src + dst * (1 - src[3]);
    case BLEND_MULTIPLY:
        return dst * (src + (1 - src[3]));
    case BLEND_ADDITIVE:
        // Light over a transparent background needs some alpha to be stored at all.
        result = src + dst;
        result[3] = MAX(MAX(dst[3], result[0]), MAX(result[1], result[2]));
        break;
    default:
        result = blend_by_factors(blend, src, dst);
    }
    return lesser4(greater4(result, (float4){0}), (float4){1, 1, 1, 1});
}
