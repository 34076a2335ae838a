// Addresses are worked out for a whole batch before any texel is read, so that cache misses overlap.
#include "renderer/shade/sample.h"

#include "renderer/shade/filter.h"
#include "renderer/shade/footprint.h"

// To the range 0 to 1, whatever comes in.
INLINE vfloat wrap(Wrap mode, vfloat u) {
    if (mode == WRAP_REPEAT)
        u -= vfloor(u);
    else if (mode == WRAP_MIRROR)
        u = 2 * vabs(u * 0.5f - vfloor(u * 0.5f + 0.5f));
    else if (mode == WRAP_MIRROR_ONCE)
        u = vabs(u);
    return saturate(u);
}

// Before the first texel's centre, a repeating image continues from its last.
INLINE vfloat texel_coordinate(Wrap mode, vfloat u, vfloat size) {
    vfloat x = u * size - 0.5f;
    return mode == WRAP_REPEAT ? x + keep(x < 0, size) : vmin(positive(x), size - 1);
}

INLINE void find_cell(Cell *cell, const Mipmap *mipmap, const TextureMap *map, Levels level, vfloat u,
                      vfloat v) {
    cell_at(cell, level, texel_coordinate(map->wrap_u, u, level.width),
            texel_coordinate(map->wrap_v, v, level.height));
    UNROLLED for (int lane = 0; lane < LANES; lane++)
        __builtin_prefetch(mipmap->texels + (lane % 2 ? cell->lower : cell->upper)[lane]);
}

INLINE void snap_to_nearest(Cell *cell, vint where) {
    cell->right = pick(where, keep(cell->right >= 0.5f, splat(1)), cell->right);
    cell->down = pick(where, keep(cell->down >= 0.5f, splat(1)), cell->down);
}

typedef struct Taps {
    Cell finer, coarser;
    vfloat blend;
    bool two_levels;
} Taps;

INLINE void blend_taps(TexelFormat format, const Mipmap *mipmap, const Taps *taps, int count, vquad *texels) {
    for (int i = 0; i < count; i++)
        texels[i] = cell_blend(format, mipmap, &taps[i].finer);
    for (int i = 0; i < count; i++)
        if (taps[i].two_levels)
            texels[i] = quad_lerp(texels[i], cell_blend(format, mipmap, &taps[i].coarser), taps[i].blend);
}

INLINE vint snaps(const TextureMap *map, const Lookup *lookup) {
    return map->filter == FILTER_NEAREST ? splat_int(-1)
           : map->nearest_magnification  ? lookup->level <= 0
                                         : splat_int(0);
}

INLINE bool uses_levels(const TextureMap *map) {
    return map->filter != FILTER_NEAREST && map->filter != FILTER_BILINEAR;
}

// The share of a lookup that falls on the image, whose side is `size` texels.
INLINE vfloat share_within(Wrap mode, vfloat u, vfloat size, vint snapped) {
    vfloat share = saturate((0.5f - vabs(u - 0.5f)) * vmax(size, splat(1)) + 0.5f);
    return mode != WRAP_BORDER ? splat(1) : pick(snapped, keep(share >= 0.5f, splat(1)), share);
}

static void fade_to_border(const Mipmap *mipmap, const TextureMap *map, const Lookup *lookups, int count,
                           vquad *texels) {
    for (int i = 0; i < count; i++) {
        vfloat shrink = uses_levels(map) ? vexp2(-lookups[i].level) : splat(1);
        vint snapped = snaps(map, &lookups[i]);
        texels[i] = quad_scale(
            texels[i],
            share_within(map->wrap_u, lookups[i].u, mipmap->levels[0].width * shrink, snapped) *
                share_within(map->wrap_v, lookups[i].v, mipmap->levels[0].height * shrink, snapped));
    }
}

void mipmap_sample(const Mipmap *mipmap, const TextureMap *map, const Lookup *lookups, int count,
                   vquad *texels) {
    Taps taps[BATCH_VECTORS];
    for (int i = 0; i < count; i++) {
        vfloat u = wrap(map->wrap_u, lookups[i].u), v = wrap(map->wrap_v, lookups[i].v);
        LevelPair levels = levels_around(mipmap, uses_levels(map) ? lookups[i].level : splat(0));
        find_cell(&taps[i].finer, mipmap, map, level_for_each(mipmap, levels.finer), u, v);
        if (map->filter == FILTER_NEAREST || map->nearest_magnification)
            snap_to_nearest(&taps[i].finer, snaps(map, &lookups[i]));
        taps[i].blend = levels.blend;
        taps[i].two_levels = any(levels.blend > 0);
        if (taps[i].two_levels)
            find_cell(&taps[i].coarser, mipmap, map, level_for_each(mipmap, levels.coarser), u, v);
    }
    if (mipmap->format == TEXEL_ROOT10)
        blend_taps(TEXEL_ROOT10, mipmap, taps, count, texels);
    else if (mipmap->format == TEXEL_RGBA8)
        blend_taps(TEXEL_RGBA8, mipmap, taps, count, texels);
    else
        blend_taps(TEXEL_RGB9E5, mipmap, taps, count, texels);
    if (map->wrap_u == WRAP_BORDER || map->wrap_v == WRAP_BORDER)
        fade_to_border(mipmap, map, lookups, count, texels);
}

// Through the map's transform, with the derivatives in texels.
INLINE Coordinates on_image(const TextureMap *map, const MipLevel *finest, const Coordinates *c) {
    const float (*t)[3] = map->transform;
    float uu = t[0][0] * finest->width, uv = t[0][1] * finest->width, vu = t[1][0] * finest->height,
          vv = t[1][1] * finest->height;
    return (Coordinates){t[0][0] * c->u + t[0][1] * c->v + t[0][2],
                         t[1][0] * c->u + t[1][1] * c->v + t[1][2],
                         uu * c->du_dx + uv * c->dv_dx,
                         vu * c->du_dx + vv * c->dv_dx,
                         uu * c->du_dy + uv * c->dv_dy,
                         vu * c->du_dy + vv * c->dv_dy};
}

// The level at which a pixel's longer side is one texel, as OpenGL has it.
INLINE Lookup lookup_at(Coordinates c) {
    vfloat across = square(c.du_dx) + square(c.dv_dx), down = square(c.du_dy) + square(c.dv_dy);
    return (Lookup){c.u, c.v, 0.5f * vlog2(vmax(vmax(across, down), splat(1)))};
}

INLINE bool has_footprint(const TextureMap *map) { return map->filter >= FILTER_BICUBIC; }

static void sample_map(const Batch *batch, const TextureMap *map, const Mipmap *mipmap, vquad *texels) {
    if (has_footprint(map)) {
        EACH_VECTOR (i, batch) {
            Coordinates at = on_image(map, &mipmap->levels[0], &batch->hits[i].uv[map->uv_set]);
            texels[i] = footprint_filter(mipmap, map, &at);
        }
        return;
    }
    Lookup lookups[BATCH_VECTORS];
    EACH_VECTOR (i, batch)
        lookups[i] = lookup_at(on_image(map, &mipmap->levels[0], &batch->hits[i].uv[map->uv_set]));
    mipmap_sample(mipmap, map, lookups, batch->count, texels);
}

static bool read_alike(const TextureMap *a, const TextureMap *b) {
    bool alike = a->texture == b->texture && a->uv_set == b->uv_set && a->filter == b->filter &&
                 a->nearest_magnification == b->nearest_magnification && a->wrap_u == b->wrap_u &&
                 a->wrap_v == b->wrap_v;
    for (int i = 0; i < 6; i++)
        alike &= a->transform[i / 3][i % 3] == b->transform[i / 3][i % 3];
    return alike;
}

bool batch_sample(Batch *batch, MapSlot slot, TextureUse use, vquad *texels) {
    const TextureMap *map = &batch->material->maps[slot];
    if (!map->texture || (use == TEXTURE_ALPHA && !map->texture->translucent))
        return false;
    const Mipmap *mipmap = use == TEXTURE_COLOR ? &map->texture->color : &map->texture->data;
    if (mipmap->level_count == 0)
        return false;
    if (use == TEXTURE_COLOR) {
        sample_map(batch, map, mipmap, texels);
        return true;
    }
    if (!batch->last_map || !read_alike(batch->last_map, map))
        sample_map(batch, map, mipmap, batch->last_texels);
    batch->last_map = map;
    memcpy(texels, batch->last_texels, batch->count * sizeof *texels);
    return true;
}

// Of red, for each texel across and down: central differences, a texel of the level in use to each side.
static void find_slopes(const Mipmap *mipmap, const TextureMap *map, Coordinates at, vfloat slopes[2]) {
    Lookup middle = lookup_at(at), lookups[4];
    vfloat step = vexp2(middle.level), du = step / mipmap->levels[0].width,
           dv = step / mipmap->levels[0].height;
    vquad heights[4];
    for (int i = 0; i < 4; i++) {
        float sign = i % 2 ? 1 : -1;
        at.u = i < 2 ? middle.u + sign * du : middle.u, at.v = i < 2 ? middle.v : middle.v + sign * dv;
        lookups[i] = (Lookup){at.u, at.v, middle.level};
        if (has_footprint(map))
            heights[i] = footprint_filter(mipmap, map, &at);
    }
    if (!has_footprint(map))
        mipmap_sample(mipmap, map, lookups, 4, heights);
    slopes[0] = (heights[1].x - heights[0].x) / (2 * step),
    slopes[1] = (heights[3].x - heights[2].x) / (2 * step);
}

// Blinn 1978. The transform turns the slopes with the image, but its scale leaves them as steep as they were.
void batch_add_bumps(Batch *batch) {
    const TextureMap *map = &batch->material->maps[MAP_BUMP];
    const Mipmap *mipmap = &map->texture->data;
    if (mipmap->level_count == 0)
        return;
    const float (*t)[3] = map->transform;
    float height = batch->material->bump_scale * mipmap->levels[0].width;
    float along_u = height / fmaxf(hypotf(t[0][0], t[1][0]), 1e-20f),
          along_v = height / fmaxf(hypotf(t[0][1], t[1][1]), 1e-20f);
    EACH_VECTOR (i, batch) {
        const Hit *hit = &batch->hits[i];
        Surface *s = &batch->surfaces[i];
        vfloat slopes[2];
        find_slopes(mipmap, map, on_image(map, &mipmap->levels[0], &hit->uv[map->uv_set]), slopes);
        v3 tilted =
            v3_add_scaled(s->normal, hit->tangent, -along_u * (t[0][0] * slopes[0] + t[1][0] * slopes[1]));
        s->normal = v3_unit(
            v3_add_scaled(tilted, hit->bitangent, along_v * (t[0][1] * slopes[0] + t[1][1] * slopes[1])));
        s->n_dot_v = v3_dot(s->normal, hit->view);
    }
}
