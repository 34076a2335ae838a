// Bicubic filtering (Catmull and Rom 1974), anisotropic filtering by a row of trilinear probes, as graphics
// cards do it, and the elliptical weighted average (Greene and Heckbert 1986).
#include "renderer/shade/footprint.h"

#include "renderer/shade/filter.h"

// A footprint that is longer than this for its width is widened, which bounds the work.
enum { MAX_STRETCH = 16 };
static_assert((int)MAX_STRETCH <= (int)BATCH_VECTORS, "the probes are read as one batch");

// The ellipse that a pixel covers, in texels of the finest level.
typedef struct Ellipse {
    vfloat length, width;
    vfloat along_u, along_v; // the unit direction of its length
} Ellipse;

// Its axes are the eigenvectors of the Jacobian times its transpose.
INLINE Ellipse ellipse_at(const Mipmap *mipmap, const Coordinates *c) {
    const float huge = 1e12f;
    vfloat uu = vclamp(square(c->du_dx) + square(c->du_dy), 0, huge),
           vv = vclamp(square(c->dv_dx) + square(c->dv_dy), 0, huge),
           uv = vclamp(c->du_dx * c->dv_dx + c->du_dy * c->dv_dy, -huge, huge);
    vfloat mean = 0.5f * (uu + vv), spread = vsqrt(square(0.5f * (uu - vv)) + square(uv));
    vfloat larger = 0.5f * vabs(uu - vv) + spread + 1e-9f, scale = inverse_sqrt(square(larger) + square(uv));
    float image = (float)(1 << (mipmap->level_count - 1));
    vfloat length = vmin(vsqrt(mean + spread), splat(MAX_STRETCH * image));
    return (Ellipse){length,
                     vmin(vmax(vsqrt(positive(mean - spread)), length * (1.0f / MAX_STRETCH)), splat(image)),
                     pick(uu >= vv, larger, uv) * scale, pick(uu >= vv, uv, larger) * scale};
}

INLINE vfloat level_of(vfloat texels) { return vlog2(vmax(texels, splat(1))); }

static vquad filter_anisotropic(const Mipmap *mipmap, const TextureMap *map, const Coordinates *at) {
    Ellipse e = ellipse_at(mipmap, at);
    vfloat probes = vclamp(-vfloor(0.05f - e.length / vmax(e.width, splat(1))), 1, MAX_STRETCH);
    vfloat share = 1 / probes, spacing = e.length * share, level = level_of(spacing);
    vfloat du = e.along_u * spacing / mipmap->levels[0].width,
           dv = e.along_v * spacing / mipmap->levels[0].height;
    Lookup lookups[MAX_STRETCH] = {};
    vquad texels[MAX_STRETCH], sum = {};
    int count = (int)lanes_max(probes);
    for (int i = 0; i < count; i++) {
        vfloat steps = (float)i - 0.5f * (probes - 1);
        lookups[i] = (Lookup){at->u + steps * du, at->v + steps * dv, level};
    }
    mipmap_sample(mipmap, map, lookups, count, texels);
    for (int i = 0; i < count; i++)
        sum = quad_add(sum, quad_scale(texels[i], keep((float)i < probes, share)));
    return sum;
}

// One axis of one level. Texel centres are whole numbers.
typedef struct Axis {
    Wrap wrap;
    vfloat size, inverse_size, centre;
} Axis;

INLINE Axis axis_at(Wrap wrap, vfloat size, vfloat u) {
    if (wrap == WRAP_REPEAT || wrap == WRAP_MIRROR)
        u -= 2 * vfloor(0.5f * u);
    return (Axis){wrap, size, 1 / size, vclamp(u, -64, 64) * size - 0.5f};
}

// The texel that stands for texel x. Beyond a border its weight becomes 0.
INLINE vint axis_texel(const Axis *axis, vfloat x, vfloat *weight) {
    vfloat size = axis->size;
    if (axis->wrap == WRAP_REPEAT) {
        x -= size * vfloor((x + 0.5f) * axis->inverse_size);
    } else if (axis->wrap == WRAP_BORDER) {
        *weight = keep((x >= 0) & (x < size), *weight);
    } else if (axis->wrap != WRAP_CLAMP) {
        if (axis->wrap == WRAP_MIRROR)
            x -= 2 * size * vfloor((x + 0.5f) * 0.5f * axis->inverse_size + 0.5f);
        x = vmax(x, -1 - x);
    }
    return to_int(vmin(positive(x), size - 1));
}

// A weighted sum of one level's texels, still to be normalized.
typedef struct Sum {
    const Mipmap *mipmap;
    Levels level;
    Axis across, down;
    vquad total;
} Sum;

INLINE Sum sum_start(const Mipmap *mipmap, const TextureMap *map, vint level, const Coordinates *at) {
    Levels l = level_for_each(mipmap, level);
    return (Sum){.mipmap = mipmap,
                 .level = l,
                 .across = axis_at(map->wrap_u, l.width, at->u),
                 .down = axis_at(map->wrap_v, l.height, at->v)};
}

INLINE vint sum_row(const Sum *sum, vfloat y, vfloat *weight) {
    return sum->level.offset + axis_texel(&sum->down, y, weight) * sum->level.stride;
}

INLINE void sum_add(Sum *sum, vint row, vint column, vfloat weight) {
    vint texels = gather_words(sum->mipmap->texels, row + column);
    sum->total =
        quad_add(sum->total, sum->mipmap->format == TEXEL_ROOT10 ? texel_weigh(TEXEL_ROOT10, texels, weight)
                                                                 : texel_weigh(TEXEL_RGBA8, texels, weight));
}

INLINE void catmull_rom(vfloat t, vfloat weights[4]) {
    vfloat s = 1 - t;
    weights[0] = -0.5f * t * s * s, weights[1] = 1 + t * t * (1.5f * t - 2.5f);
    weights[3] = -0.5f * s * t * t, weights[2] = 1 + s * s * (1.5f * s - 2.5f);
}

static vquad bicubic_level(const Mipmap *mipmap, const TextureMap *map, vint level, const Coordinates *at) {
    Sum sum = sum_start(mipmap, map, level, at);
    vfloat left = vfloor(sum.across.centre), top = vfloor(sum.down.centre), across[4], down[4];
    catmull_rom(sum.across.centre - left, across);
    catmull_rom(sum.down.centre - top, down);
    vint columns[4];
    for (int i = 0; i < 4; i++)
        columns[i] = axis_texel(&sum.across, left + (float)(i - 1), &across[i]);
    for (int j = 0; j < 4; j++) {
        vint row = sum_row(&sum, top + (float)(j - 1), &down[j]);
        for (int i = 0; i < 4; i++)
            sum_add(&sum, row, columns[i], across[i] * down[j]);
    }
    vquad c = texel_normalize(mipmap->format, sum.total);
    return (vquad){saturate(c.x), saturate(c.y), saturate(c.z), saturate(c.w)};
}

static vquad filter_bicubic(const Mipmap *mipmap, const TextureMap *map, const Coordinates *at) {
    LevelPair levels = levels_around(mipmap, level_of(ellipse_at(mipmap, at).length));
    vquad finer = bicubic_level(mipmap, map, levels.finer, at);
    return any(levels.blend > 0)
               ? quad_lerp(finer, bicubic_level(mipmap, map, levels.coarser, at), levels.blend)
               : finer;
}

// Scans the ellipse row by row. It is first grown by a texel's own radius, so that it never falls between
// texels.
static vquad ewa_level(const Mipmap *mipmap, const TextureMap *map, vint level, const Coordinates *at,
                       const Ellipse *e) {
    const float falloff = -4.5f, rim = 0.044194f; // of the Gaussian, in powers of 2; what is left at radius 1
    Sum sum = sum_start(mipmap, map, level, at);
    vfloat area = power_of_two(-2 * level), narrow = square(e->width) * area,
           extra = positive(square(e->length) * area - narrow);
    vfloat uu = 1 + narrow + extra * square(e->along_u), vv = 1 + narrow + extra * square(e->along_v),
           uv = extra * e->along_u * e->along_v;
    vfloat shear = uv / vv, row_reach2 = uu - uv * shear, reach = vsqrt(vv), per_x2 = 1 / row_reach2,
           weights = splat(0);
    for (vfloat y = vfloor(sum.down.centre - reach) + 1; any(y < sum.down.centre + reach); y += 1) {
        vfloat dy = y - sum.down.centre, at_middle = square(dy) / vv, shown = splat(1);
        vfloat middle = sum.across.centre + shear * dy, half = vsqrt(positive(1 - at_middle) * row_reach2);
        vint row = sum_row(&sum, y, &shown), live = y < sum.down.centre + reach;
        for (vfloat x = vfloor(middle - half) + 1; any(live &= x < middle + half); x += 1) {
            vfloat weight =
                keep(live, positive(vexp2(falloff * (at_middle + square(x - middle) * per_x2)) - rim));
            weights += weight;
            vint column = axis_texel(&sum.across, x, &weight);
            sum_add(&sum, row, column, weight * shown);
        }
    }
    return texel_normalize(mipmap->format, quad_scale(sum.total, 1 / weights));
}

// Enlarged texels would show as Gaussian blobs, so there it gives way to bilinear filtering.
static vquad filter_ewa(const Mipmap *mipmap, const TextureMap *map, const Coordinates *at) {
    Ellipse e = ellipse_at(mipmap, at);
    vfloat shrunk = saturate(2 * e.length - 1);
    vquad average = {}, enlarged = {};
    if (any(shrunk < 1))
        mipmap_sample(mipmap, map, &(Lookup){at->u, at->v, splat(0)}, 1, &enlarged);
    if (any(shrunk > 0)) {
        LevelPair levels = levels_around(mipmap, level_of(e.width));
        average = ewa_level(mipmap, map, levels.finer, at, &e);
        if (any(levels.blend > 0))
            average = quad_lerp(average, ewa_level(mipmap, map, levels.coarser, at, &e), levels.blend);
    }
    return quad_add(quad_scale(average, shrunk), quad_scale(enlarged, 1 - shrunk));
}

vquad footprint_filter(const Mipmap *mipmap, const TextureMap *map, const Coordinates *at) {
    return map->filter == FILTER_BICUBIC       ? filter_bicubic(mipmap, map, at)
           : map->filter == FILTER_ANISOTROPIC ? filter_anisotropic(mipmap, map, at)
                                               : filter_ewa(mipmap, map, at);
}
