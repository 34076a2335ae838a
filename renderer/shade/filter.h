// Filtered reads of a Mipmap, in linear values. The format is a constant wherever these are inlined.
#pragma once

#include "renderer/base/simd_math.h"
#include "renderer/environment/environment.h"
#include "renderer/texture/texel.h"

typedef struct Levels {
    vfloat width, height;
    vint stride, offset;
} Levels;

INLINE Levels level_for_all(const Mipmap *mipmap, int level) {
    const MipLevel *l = &mipmap->levels[level];
    return (Levels){splat(l->width), splat(l->height), splat_int(l->stride), splat_int(l->offset)};
}

INLINE Levels level_for_each(const Mipmap *mipmap, vint level) {
    if (all(level == level[0]))
        return level_for_all(mipmap, level[0]);
    uint32_t index[LANES];
    vint_store(index, level);
    vquad l = gather_quads(mipmap->levels, 4, index, 1);
    return (Levels){l.x, l.y, (vint)l.z, (vint)l.w};
}

// The upper left of four texels, and the weights of the right and the lower ones.
typedef struct Cell {
    uint32_t upper[LANES], lower[LANES];
    vfloat right, down;
} Cell;

// Texel centres are whole numbers here. x is from 0 to the level's width, and y likewise.
INLINE void cell_at(Cell *cell, Levels level, vfloat x, vfloat y) {
    vint column = to_int(vmin(x, level.width - 1)), row = to_int(vmin(y, level.height - 1));
    vint upper = level.offset + dot_pairs(row, level.stride) + column;
    vint_store(cell->upper, upper);
    vint_store(cell->lower, upper + level.stride);
    cell->right = x - to_float(column);
    cell->down = y - to_float(row);
}

// A texel's share of a weighted sum. Its fields are left where they are in the word and unscaled, since
// texel_normalize can undo that once for the whole sum.
INLINE vquad texel_weigh(TexelFormat format, vint texels, vfloat weight) {
    int bits = format == TEXEL_RGBA8 ? 8 : format == TEXEL_RGB9E5 ? 9 : 10, field = (1 << bits) - 1;
    v3 c = {to_float(texels & field), to_float(texels & field << bits), to_float(texels & field << 2 * bits)};
    if (format == TEXEL_RGB9E5)
        weight *= power_of_two((vint)((vuint)texels >> 27) - 24);
    c = v3_scale(format == TEXEL_ROOT10 ? v3_mul(c, c) : c, weight);
    return (vquad){c.x, c.y, c.z, format == TEXEL_RGBA8 ? texel_field(texels, 3, 8) * weight : splat(0)};
}

INLINE vquad texel_normalize(TexelFormat format, vquad sum) {
    float one = format == TEXEL_RGBA8 ? 255 : format == TEXEL_RGB9E5 ? 1 : 1023;
    float shift = format == TEXEL_RGBA8 ? 0x1p8f : format == TEXEL_RGB9E5 ? 0x1p9f : 0x1p10f;
    if (format == TEXEL_ROOT10)
        one *= one, shift *= shift;
    return (vquad){sum.x * (1 / one), sum.y * (1 / (one * shift)), sum.z * (1 / (one * shift * shift)),
                   format == TEXEL_RGBA8 ? sum.w * (1 / one) : splat(1)};
}

INLINE vquad cell_blend(TexelFormat format, const Mipmap *mipmap, const Cell *cell) {
    vpair upper = gather_pairs(mipmap->texels, cell->upper),
          lower = gather_pairs(mipmap->texels, cell->lower);
    vfloat lower_right = cell->right * cell->down, lower_left = cell->down - lower_right;
    vfloat upper_right = cell->right - lower_right, upper_left = 1 - cell->down - upper_right;
    vquad sum = texel_weigh(format, upper.first, upper_left);
    sum = quad_add(sum, texel_weigh(format, upper.second, upper_right));
    sum = quad_add(sum, texel_weigh(format, lower.first, lower_left));
    return texel_normalize(format, quad_add(sum, texel_weigh(format, lower.second, lower_right)));
}

// For maps whose first and last texels lie on their edges: s and t run from 0 to 1 between those.
INLINE vquad read_edge_to_edge(TexelFormat format, const Mipmap *mipmap, Levels level, vfloat s, vfloat t) {
    Cell cell;
    cell_at(&cell, level, saturate(s) * (level.width - 1), saturate(t) * (level.height - 1));
    return cell_blend(format, mipmap, &cell);
}

// The two levels around a fractional one, and the weight of the coarser.
typedef struct LevelPair {
    vint finer, coarser;
    vfloat blend;
} LevelPair;

INLINE LevelPair levels_around(const Mipmap *mipmap, vfloat level) {
    level = vclamp(level, 0, mipmap->level_count - 1);
    vint finer = to_int(level);
    return (LevelPair){finer, vmin_int(finer + 1, splat_int(mipmap->level_count - 1)),
                       level - to_float(finer)};
}

// A direction's place on an octahedral map, from 0 to 1.
INLINE void octahedral(v3 direction, vfloat *s, vfloat *t) {
    vfloat scale = 0.5f / (vabs(direction.x) + vabs(direction.y) + vabs(direction.z));
    vfloat x = direction.x * scale, z = direction.z * scale, fold = positive(-direction.y * scale);
    *s = 0.5f + x + vflip(fold, x);
    *t = 0.5f + z + vflip(fold, z);
}

// `direction` is in the environment's own space, and of any length.
INLINE v3 environment_level(const Environment *environment, int level, v3 direction) {
    vfloat s, t;
    octahedral(direction, &s, &t);
    return v3_of_quad(read_edge_to_edge(TEXEL_RGB9E5, &environment->radiance,
                                        level_for_all(&environment->radiance, level), s, t));
}
