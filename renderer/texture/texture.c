#include "renderer/texture/texture.h"

#include "renderer/base/spans.h"

#include <stdatomic.h>
#include <string.h>

enum { ROWS_PER_TASK = 64 };

// A pass over level 0.
typedef struct Pass {
    const Mipmap *bytes, *color; // they may share their texels
    size_t width, height;
    uint32_t roots[3][256]; // the field of TEXEL_ROOT10 for an sRGB byte in each channel
    atomic_bool translucent;
} Pass;

static void find_translucency(void *context, Span rows) {
    Pass *pass = context;
    for (size_t y = rows.begin; y < rows.end && !pass->translucent; y++) {
        const uint32_t *row = mipmap_row(pass->bytes, 0, y);
        uint32_t common = UINT32_MAX;
        for (size_t x = 0; x < pass->width; x++)
            common &= row[x];
        if (common >> 24 != 255)
            pass->translucent = true;
    }
}

static void convert_color(void *context, Span rows) {
    const Pass *pass = context;
    for (size_t y = rows.begin; y < rows.end; y++) {
        const uint32_t *from = mipmap_row(pass->bytes, 0, y);
        uint32_t *to = mipmap_row(pass->color, 0, y);
        for (size_t x = 0; x < pass->width; x++)
            to[x] = pass->roots[0][from[x] & 255] | pass->roots[1][from[x] >> 8 & 255] |
                    pass->roots[2][from[x] >> 16 & 255];
    }
}

static bool build_color(Texture *texture, Pass *pass, bool in_place, const Mipmap *alphas,
                        const TaskContext *work) {
    texture->color = texture->data;
    texture->color.format = TEXEL_ROOT10;
    if (!in_place && !mipmap_alloc_texels(&texture->color, work->arena))
        return false;
    for (int byte = 0; byte < 256; byte++) {
        uint32_t root = lrintf(1023 * sqrtf(srgb_decode(byte / 255.0)));
        for (int channel = 0; channel < 3; channel++)
            pass->roots[channel][byte] = root << 10 * channel;
    }
    return for_each_span(work, pass->height, ROWS_PER_TASK, convert_color, pass) &&
           mipmap_finish_by_alpha(&texture->color, alphas, work);
}

Mipmap *texture_begin(Texture *texture, int width, int height, Arena *arena) {
    *texture = (Texture){};
    return mipmap_alloc(&texture->data, TEXEL_RGBA8, width, height, arena) ? &texture->data : NULL;
}

bool texture_finish(Texture *texture, unsigned uses, bool has_alpha, const TaskContext *work) {
    const MipLevel *size = &texture->data.levels[0];
    Pass pass = {
        .bytes = &texture->data, .color = &texture->color, .width = size->width, .height = size->height};
    if (has_alpha && !for_each_span(work, pass.height, ROWS_PER_TASK, find_translucency, &pass))
        return false;
    texture->translucent = pass.translucent;
    bool covers = (uses & TEXTURE_ALPHA) && texture->translucent,
         keep_bytes = covers || (uses & TEXTURE_DATA);
    if (keep_bytes && !mipmap_finish(&texture->data, work))
        return false;
    if ((uses & TEXTURE_COLOR) &&
        !build_color(texture, &pass, !keep_bytes, covers ? &texture->data : NULL, work))
        return false;
    if (!keep_bytes)
        texture->data = (Mipmap){};
    return true;
}

Rgb texture_mean_color(const Texture *texture) {
    const Mipmap *color = &texture->color;
    uint32_t texel = color->level_count ? *mipmap_row(color, color->level_count - 1, 0) : UINT32_MAX;
    float roots[3] = {(texel & 1023) / 1023.0f, (texel >> 10 & 1023) / 1023.0f,
                      (texel >> 20 & 1023) / 1023.0f};
    return (Rgb){roots[0] * roots[0], roots[1] * roots[1], roots[2] * roots[2]};
}
