// Operations on the alpha of `count` RGBA pixels, for the decoders here and in the converter.
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline void make_pixels_opaque(uint32_t *pixels, size_t count) {
    for (size_t i = 0; i < count; i++)
        pixels[i] |= 0xFF000000;
}

static inline void unpremultiply_pixels(uint32_t *pixels, size_t count) {
    for (uint8_t *pixel = (uint8_t *)pixels; count--; pixel += 4)
        for (int channel = 0, alpha = pixel[3]; channel < 3 && alpha > 0 && alpha < 255; channel++)
            pixel[channel] = pixel[channel] < alpha ? (255 * pixel[channel] + alpha / 2) / alpha : 255;
}
