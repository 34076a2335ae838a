#include "renderer/transparency/composite.h"

Composite *composite_start(Tile *tile, bool per_sample) {
    Composite *composite = tile_store(tile, STORE_COMPOSITE, sizeof *composite);
    if (composite) {
        composite->per_sample = per_sample;
        memset(composite->sum, 0, sizeof(float4) * TILE_PIXELS * (per_sample ? tile->samples : 1));
    }
    return composite;
}

void composite_open(const Tile *tile, Composite *composite) {
    int end = TILE_PIXELS * tile->samples;
    for (int at = 0; at < end; at += LANES)
        vfloat_store(composite->through + at, splat(1));
    float4_store(composite->through + end, (float4){0});
}

void composite_add_layer(const Tile *tile, Composite *composite) {
    const Fragments list = tile->fragments;
    int samples = tile->samples;
    for (uint32_t i = 0; samples == 1 && i < list.count; i++)
        composite_add_sample(composite, 1, fragment_pixel(list.where[i]), list.color[i]);
    for (int first = 0; samples > 1 && first < samples; first += 4)
        for (uint32_t i = 0; i < list.count; i++) {
            int pixel = fragment_pixel(list.where[i]);
            float *through = composite->through + (ptrdiff_t)pixel * samples + first;
            float4 weights = keep4(quad_mask(list.where[i], first), float4_load(through));
            composite_add(composite, samples, pixel, first, float4_load(list.color[i]), weights);
            float4_store(through, float4_load(through) - weights * list.color[i][3]);
        }
}

// With nothing in front of them, this is all there is to resolving MSAA.
void composite_add_only_layer(const Tile *tile, Composite *composite) {
    const Fragments list = tile->fragments;
    if (tile->samples == 1) {
        for (uint32_t i = 0; i < list.count; i++)
            composite->sum[fragment_pixel(list.where[i])] = float4_load(list.color[i]);
    } else if (composite->per_sample) {
        for (uint32_t i = 0; i < list.count; i++)
            for (unsigned covered = fragment_samples(list.where[i]); covered;)
                composite->sum[fragment_pixel(list.where[i]) * tile->samples + take_bit(&covered)] =
                    float4_load(list.color[i]);
    } else {
        float shares[1 << MAX_SAMPLES] = {};
        for (int covered = 1; covered < 1 << tile->samples; covered++)
            shares[covered] = shares[covered & (covered - 1)] + 1.0f / tile->samples;
        for (uint32_t i = 0; i < list.count; i++)
            composite->sum[fragment_pixel(list.where[i])] +=
                float4_load(list.color[i]) * shares[fragment_samples(list.where[i])];
    }
}

void composite_resolve(const Tile *tile, const float4 *samples, Composite *composite) {
    for (int pixel = 0, count = tile->samples; pixel < TILE_PIXELS; pixel++, samples += count) {
        float4 sum = samples[0];
        for (int s = 1; s < count; s++)
            sum += samples[s];
        composite->sum[pixel] = sum * (1.0f / count);
    }
    composite->per_sample = false;
}
