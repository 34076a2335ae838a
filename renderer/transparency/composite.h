// A tile's picture while it is put together, from the front. As a rule no sample has a colour of its own:
// each fragment is added to its pixel with the weight that its samples give it.
#pragma once

#include "renderer/base/simd.h"
#include "renderer/shade/shade.h"

typedef struct Composite {
    float4 sum[TILE_SAMPLES];        // premultiplied; the backdrop gets what alpha leaves
    float through[TILE_SAMPLES + 4]; // how much of what lies behind still shows
    bool per_sample;                 // else `sum` has one colour to a pixel
} Composite;

// The tile's own, with sums of 0. NULL if memory was refused.
Composite *composite_start(Tile *tile, bool per_sample) PER_ISA(composite_start);
// Lets everything through. Only what is translucent needs this.
void composite_open(const Tile *tile, Composite *composite) PER_ISA(composite_open);

// Puts the shaded list behind what an opened composite holds. It must have at most one fragment at each
// sample.
void composite_add_layer(const Tile *tile, Composite *composite) PER_ISA(composite_add_layer);
// The same for one that was not opened.
void composite_add_only_layer(const Tile *tile, Composite *composite) PER_ISA(composite_add_only_layer);
// From colours of samples, which may be its own, to one for each pixel.
void composite_resolve(const Tile *tile, const float4 *samples, Composite *composite)
    PER_ISA(composite_resolve);

// A pixel's samples are handled four at a time, as a quad. With fewer the lanes that are left are masked out.

// All ones for each sample of the quad from `first` on that a fragment covers.
INLINE int4 quad_mask(int32_t where, int first) {
    return (where >> (2 * TILE_BITS + first) & (int4){1, 2, 4, 8}) != 0;
}
INLINE float4 keep4(int4 mask, float4 v) { return (float4)(mask & (int4)v); }
INLINE int4 pick4(int4 mask, int4 yes, int4 no) { return (mask & yes) | (~mask & no); }
INLINE float sum4(float4 v) { return (v[0] + v[2]) + (v[1] + v[3]); }
INLINE int4 int4_load(const int32_t *from) { return (int4)float4_load(from); }
INLINE void int4_store(int32_t *to, int4 v) { float4_store(to, (float4)v); }

// Adds a colour to the quad from `first` on in a pixel.
INLINE void composite_add(Composite *composite, int samples, int pixel, int first, float4 color,
                          float4 weights) {
    if (!composite->per_sample)
        composite->sum[pixel] += color * (sum4(weights) * (1.0f / samples));
    else
        for (int s = 0; s < MIN(samples, 4); s++)
            composite->sum[pixel * samples + first + s] += color * weights[s];
}

// Puts one sample of a fragment behind what the composite holds there.
INLINE void composite_add_sample(Composite *composite, int samples, int at, const float color[4]) {
    float4 seen = float4_load(color) * composite->through[at];
    composite->sum[composite->per_sample ? at : at / samples] +=
        composite->per_sample ? seen : seen * (1.0f / samples);
    composite->through[at] *= 1 - color[3];
}
