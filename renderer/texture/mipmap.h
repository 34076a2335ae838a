// The one layout that every filtered lookup reads: levels of 32-bit texels in rows.
#pragma once

#include "renderer/base/work.h"

#include <stdint.h>

// Channels are packed from the low bits up, red first.
typedef enum TexelFormat {
    TEXEL_RGBA8,  // value = n / 255
    TEXEL_RGB10,  // value = n / 1023
    TEXEL_ROOT10, // value = (n / 1023)^2: keeps every sRGB byte apart, and one multiplication makes it linear
    TEXEL_RGB9E5, // value = n * 2^(e - 24), with e in the top five bits
} TexelFormat;

// Each level has one more column and one more row, which repeat its first. So the four texels of a bilinear
// lookup are always two adjacent pairs.
typedef struct MipLevel {
    float width, height; // without the extra column and row
    int32_t stride;      // width + 1
    int32_t offset;      // of its first texel
} MipLevel;

enum { MIPMAP_MAX_LEVELS = 16, MIPMAP_MAX_SIDE = 1 << (MIPMAP_MAX_LEVELS - 1) };

typedef struct Mipmap {
    TexelFormat format;
    int level_count; // 0: there is no such mipmap
    MipLevel levels[MIPMAP_MAX_LEVELS];
    uint32_t *texels;
} Mipmap;

static inline uint32_t *mipmap_row(const Mipmap *mipmap, int level, size_t y) {
    return mipmap->texels + mipmap->levels[level].offset + y * mipmap->levels[level].stride;
}

// Lays out a whole chain, each level half the one before (rounded down) until 1 by 1, with texels unset.
[[nodiscard]] bool mipmap_alloc(Mipmap *mipmap, TexelFormat format, int width, int height, Arena *arena);

// Given level 0 without its extra column and row, fills in all the rest by averaging linear values.
[[nodiscard]] bool mipmap_finish(Mipmap *mipmap, const TaskContext *work);
// The same for TEXEL_ROOT10, with each texel weighed by its alpha in a finished TEXEL_RGBA8 mipmap of the
// same size. The colour of what cannot be seen, often black, then stays out of what can.
[[nodiscard]] bool mipmap_finish_by_alpha(Mipmap *mipmap, const Mipmap *alphas, const TaskContext *work);

// For levels that are not averages of each other: add each to a mipmap that has only its format, allocate,
// and repeat each one's edges once it is filled.
void mipmap_add_level(Mipmap *mipmap, int width, int height);
[[nodiscard]] bool mipmap_alloc_texels(Mipmap *mipmap, Arena *arena);
void mipmap_repeat_edges(Mipmap *mipmap, int level);

// The kernel of mipmap_finish: fills some rows of a level from the level before. `alphas` may be NULL.
typedef void MipmapReduce(const Mipmap *mipmap, const Mipmap *alphas, int level, Span rows);
KERNEL_ENTRY(MipmapReduce, mipmap_reduce);
