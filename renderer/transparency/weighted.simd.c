// Two methods that need no order, and are exact only where a sample's layers are alike. Over its n fragments:
//
//   weighted average (Bavoil and Myers 2008):
//     colour = sum(a c) / sum(a),      coverage = 1 - (1 - sum(a) / n)^n
//   weighted blended (McGuire and Bavoil 2013):
//     colour = sum(w a c) / sum(w a),  coverage = 1 - product(1 - a)
//
// where w falls with depth.
#include "renderer/base/simd_math.h"
#include "renderer/raster/rasterize.h"
#include "renderer/transparency/transparency.h"

typedef struct Totals {
    float4 color[TILE_SAMPLES];    // the two sums of the colour
    float count[TILE_SAMPLES + 4]; // n
} Totals;

typedef struct Averaging {
    const TileLights *lights;
    bool by_depth;
    Totals *totals;
    float *through;
} Averaging;

// The paper's equation 10, with depth linear from the near plane to the far.
INLINE float depth_weight(const View *view, int32_t depth_bits) {
    float depth;
    memcpy(&depth, &depth_bits, sizeof depth);
    float nearness = view->perspective
                         ? ((float)view->far - (float)view->near / depth) / (float)(view->far - view->near)
                         : depth;
    return MAX(1e-2f, 3e3f * nearness * nearness * nearness);
}

static void add_by_depth(const Tile *tile, const Averaging *averaging) {
    const Fragments list = tile->fragments;
    for (uint32_t i = 0; i < list.count; i++) {
        unsigned covered = fragment_samples(list.where[i]);
        const int32_t *depths = list.depth + (list.listed_as[i] << tile->sample_bits);
        float4 weighted =
            float4_load(list.color[i]) * depth_weight(tile->pass->view, depths[__builtin_ctz(covered)]);
        while (covered) {
            int at = (fragment_pixel(list.where[i]) << tile->sample_bits) + take_bit(&covered);
            averaging->totals->color[at] += weighted;
            averaging->through[at] *= 1 - list.color[i][3];
        }
    }
}

static void add_evenly(const Tile *tile, Totals *totals) {
    const Fragments list = tile->fragments;
    int samples = tile->samples;
    for (uint32_t i = 0; samples == 1 && i < list.count; i++) {
        totals->color[fragment_pixel(list.where[i])] += float4_load(list.color[i]);
        totals->count[fragment_pixel(list.where[i])] += 1;
    }
    for (int first = 0; samples > 1 && first < samples; first += 4)
        for (uint32_t i = 0; i < list.count; i++) {
            int at = fragment_pixel(list.where[i]) * samples + first;
            float4 covered = keep4(quad_mask(list.where[i], first), (float4){1, 1, 1, 1});
            float4_store(totals->count + at, float4_load(totals->count + at) + covered);
            UNROLLED for (int s = 0; s < 4; s++) totals->color[at + s] +=
                float4_load(list.color[i]) * covered[s];
        }
}

static void add_fragments(Tile *tile, void *context) {
    const Averaging *averaging = context;
    if (!fragments_shade_translucent(tile, averaging->lights))
        return;
    if (averaging->by_depth)
        add_by_depth(tile, averaging);
    else
        add_evenly(tile, averaging->totals);
}

// Leaves each sample's premultiplied colour in place of its sums.
static void average(const Tile *tile, const Averaging *averaging) {
    Totals *totals = averaging->totals;
    for (int at = 0, end = tile_sample_count(tile); at < end; at += LANES) {
        vfloat count = vfloat_load(totals->count + at), through = vfloat_load(averaging->through + at);
        if (!any((count > 0) | (through < 1)))
            continue;
        vquad total = load_quads(totals->color + at);
        if (!averaging->by_depth)
            through = pick(total.w > 0, vpow(saturate(1 - total.w / count), count), through);
        vfloat_store(averaging->through + at, through);
        store_quads(totals->color + at, quad_scale(total, (1 - through) / (total.w + 1e-30f)));
    }
}

bool composite_weighted(Tile *tile, const TileLights *lights, bool by_depth, Composite *composite) {
    Averaging averaging = {lights, by_depth, tile_store(tile, STORE_AVERAGING, sizeof(Totals)),
                           composite->through};
    if (!averaging.totals)
        return false;
    size_t samples = (size_t)TILE_PIXELS * tile->samples;
    memset(averaging.totals->color, 0, samples * sizeof(float4));
    memset(averaging.totals->count, 0, (samples + 4) * sizeof(float));
    if (!tile_stream(tile, tile_layer(tile, LAYER_TRANSLUCENT), SINK_LIST, add_fragments, &averaging))
        return false;
    average(tile, &averaging);
    if (composite->per_sample || tile->samples == 1)
        memcpy(composite->sum, averaging.totals->color, samples * sizeof(float4));
    else
        composite_resolve(tile, averaging.totals->color, composite);
    return true;
}
