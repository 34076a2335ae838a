// A texel is the mean of the area that it covers in the level before. Along an even side that is two texels.
// Along a side of 2 m + 1, texel i covers three, by (m - i), m and (i + 1) parts. A side of 1 counts as
// even, since its extra texel repeats it.
#include "renderer/base/simd_bytes.h"
#include "renderer/texture/texel.h"

typedef struct Footprint {
    int count;
    vfloat weights[3];
} Footprint;

static bool is_odd(float side) { return side > 1 && (int)side % 2; }

INLINE Footprint footprint(bool odd, float side, vfloat index) {
    if (!odd)
        return (Footprint){2, {splat(0.5f), splat(0.5f)}};
    float half = (side - 1) / 2, part = 1 / side;
    return (Footprint){3, {(half - index) * part, splat(half * part), (index + 1) * part}};
}

INLINE vquad add_weighted(vquad sum, vquad value, vfloat weight) {
    return (vquad){sum.x + value.x * weight, sum.y + value.y * weight, sum.z + value.z * weight,
                   sum.w + value.w * weight};
}

// `room` texels may be read from `row` on.
INLINE void load_taps(const uint32_t *row, int room, vint taps[3]) {
    uint32_t padded[2 * LANES + 2];
    if (room < 2 * LANES + 2)
        row = memcpy(memset(padded, 0, sizeof padded), row, room * sizeof *row);
    vpair pairs = load_pairs(row);
    taps[0] = pairs.first, taps[1] = pairs.second, taps[2] = load_pairs(row + 2).first;
}

// No texel weighs nothing, so that an area which is wholly transparent keeps its mean colour.
INLINE vint average(TexelFormat format, const uint32_t *from, const uint32_t *alphas, int stride, int room,
                    Footprint across, Footprint down) {
    vquad sum = {};
    vfloat total = {};
    UNROLLED for (int y = 0; y < down.count; y++) {
        vint taps[3], bytes[3] = {};
        load_taps(from + y * stride, room, taps);
        if (alphas)
            load_taps(alphas + y * stride, room, bytes);
        UNROLLED for (int x = 0; x < across.count; x++) {
            vfloat weight = across.weights[x] * down.weights[y];
            if (alphas)
                weight *= texel_field(bytes[x], 3, 8) + 0x1p-4f, total += weight;
            sum = add_weighted(sum, texel_unpack(format, taps[x]), weight);
        }
    }
    return texel_pack(format, alphas ? add_weighted((vquad){0}, sum, 1 / total) : sum);
}

INLINE void reduce_rows(TexelFormat format, bool odd_width, bool odd_height, const Mipmap *mipmap,
                        const Mipmap *alphas, int level, Span rows) {
    const MipLevel source = mipmap->levels[level - 1];
    int width = mipmap->levels[level].width;
    for (size_t y = rows.begin; y < rows.end; y++) {
        const uint32_t *from = mipmap_row(mipmap, level - 1, 2 * y);
        uint32_t *to = mipmap_row(mipmap, level, y);
        Footprint down = footprint(odd_height, source.height, splat(y));
        for (int x = 0; x < width; x += LANES) {
            Footprint across = footprint(odd_width, source.width, to_float(x + lane_numbers()));
            vint texels =
                average(format, from + 2 * x, alphas ? mipmap_row(alphas, level - 1, 2 * y) + 2 * x : NULL,
                        source.stride, source.stride - 2 * x, across, down);
            texels_store(to + x, texels, width - x);
        }
    }
}

// Even sides, the usual case, get a loop with constant weights.
INLINE void reduce(TexelFormat format, const Mipmap *mipmap, const Mipmap *alphas, int level, Span rows) {
    const MipLevel *source = &mipmap->levels[level - 1];
    bool odd_width = is_odd(source->width), odd_height = is_odd(source->height);
    if (odd_width || odd_height)
        reduce_rows(format, odd_width, odd_height, mipmap, alphas, level, rows);
    else
        reduce_rows(format, false, false, mipmap, alphas, level, rows);
}

void KERNEL(mipmap_reduce)(const Mipmap *mipmap, const Mipmap *alphas, int level, Span rows) {
    switch (mipmap->format) {
    case TEXEL_RGBA8:
        reduce(TEXEL_RGBA8, mipmap, NULL, level, rows);
        break;
    case TEXEL_RGB10:
        reduce(TEXEL_RGB10, mipmap, NULL, level, rows);
        break;
    case TEXEL_ROOT10:
        if (alphas)
            reduce(TEXEL_ROOT10, mipmap, alphas, level, rows);
        else
            reduce(TEXEL_ROOT10, mipmap, NULL, level, rows);
        break;
    case TEXEL_RGB9E5:
        reduce(TEXEL_RGB9E5, mipmap, NULL, level, rows);
        break;
    }
}
