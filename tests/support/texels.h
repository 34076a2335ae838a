// Plain readers of the texel formats, written from their definitions.
#pragma once

#include "renderer/texture/mipmap.h"

#include <math.h>

static inline double texel_channel(TexelFormat format, uint32_t texel, int channel) {
    if (format == TEXEL_RGBA8)
        return (texel >> 8 * channel & 255) / 255.0;
    if (channel == 3)
        return 1;
    if (format == TEXEL_RGB9E5)
        return ldexp(texel >> 9 * channel & 511, (int)(texel >> 27) - 24);
    double value = (texel >> 10 * channel & 1023) / 1023.0;
    return format == TEXEL_ROOT10 ? value * value : value;
}

static inline double mipmap_value(const Mipmap *mipmap, int level, int x, int y, int channel) {
    return texel_channel(mipmap->format, mipmap_row(mipmap, level, y)[x], channel);
}

// In bytes, over all levels.
static inline size_t mipmap_size(const Mipmap *mipmap) {
    int last = mipmap->level_count - 1;
    return 4 * (mipmap_row(mipmap, last, (size_t)mipmap->levels[last].height + 1) - mipmap->texels);
}
