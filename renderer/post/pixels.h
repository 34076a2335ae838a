// Between a finished picture's bytes and linear colour, for kernels. A pixel is a word with red lowest.
#pragma once

#include "renderer/base/simd_bytes.h"
#include "renderer/base/simd_math.h"
#include "renderer/image/image.h"
#include "renderer/texture/texel.h"

enum { OPAQUE_PIXEL = -(1 << 24) };

// Beyond the picture, the nearest pixel.
INLINE int32_t pixel_get(const Image *image, int x, int y) {
    size_t at = (size_t)CLAMP(y, 0, image->height - 1) * image->width + CLAMP(x, 0, image->width - 1);
    const uint8_t *pixel = image->pixels + at * image->channels;
    uint32_t alpha = image->channels == 4 ? pixel[3] : 255;
    return (int32_t)(pixel[0] | pixel[1] << 8 | pixel[2] << 16 | alpha << 24);
}

INLINE vint pixels_gather(const Image *image, vint x, vint y) {
    int32_t words[LANES];
    for (int lane = 0; lane < LANES; lane++)
        words[lane] = pixel_get(image, x[lane], y[lane]);
    return vint_load(words);
}

// From x rightwards.
INLINE vint pixels_load(const Image *image, int x, int y) {
    if (x <= -LANES || x >= image->width)
        return splat_int(pixel_get(image, x, y));
    if (x < 0 || (image->width - x) * image->channels < BYTE_LANES)
        return pixels_gather(image, x + lane_numbers(), splat_int(y));
    size_t at = (size_t)CLAMP(y, 0, image->height - 1) * image->width + x;
    return image->channels == 4 ? vint_load(image->pixels + 4 * at)
                                : load_three_bytes(image->pixels + 3 * at) | OPAQUE_PIXEL;
}

INLINE void pixels_scatter(const Image *image, vint x, vint y, vint pixels, vint wanted) {
    for (unsigned left = mask_bits(wanted); left;) {
        int lane = take_bit(&left);
        int32_t word = pixels[lane];
        uint8_t *to = image->pixels + ((size_t)y[lane] * image->width + x[lane]) * image->channels;
        if (image->channels == 4)
            memcpy(to, &word, 4);
        else
            memcpy(to, &word, 3);
    }
}

// To premultiplied linear colour.
INLINE vquad pixels_decode(vint pixels) {
    vquad c = texel_unpack(TEXEL_RGBA8, pixels);
    return quad_scale((vquad){srgb_linear(c.x), srgb_linear(c.y), srgb_linear(c.z), splat(1)}, c.w);
}
