// What a tile does with surfaces that are not simply solid. All of it is per sample, so it is right under
// MSAA. Functions fail if the work was stopped or memory was refused.
#pragma once

#include "renderer/transparency/composite.h"

// Less than a fifth of the smallest step of an sRGB byte.
constexpr float INVISIBLE = 0x1p-14f;

// Lists the next translucent surface at each sample where more than that gets `through` those before it.
// Layers are taken in order, from 0.
bool tile_peel(Tile *tile, int layer, const float *through) PER_ISA(tile_peel);

// Adds the translucent layer to an opened composite, by the scene's method. Those that are not named here
// leave that layer empty.
bool composite_translucent(Tile *tile, const Scene *scene, const TileLights *lights, Composite *composite)
    PER_ISA(composite_translucent);

// These two take the shaded list of the whole layer.
bool composite_exact(Tile *tile, Composite *composite) PER_ISA(composite_exact);
bool composite_painter(Tile *tile, Composite *composite) PER_ISA(composite_painter);
// `layers` is 0 for all.
bool composite_peeled(Tile *tile, const TileLights *lights, int layers, Composite *composite)
    PER_ISA(composite_peeled);
bool composite_weighted(Tile *tile, const TileLights *lights, bool by_depth, Composite *composite)
    PER_ISA(composite_weighted);

INLINE bool fragments_shade_translucent(Tile *tile, const TileLights *lights) {
    tile->counts.fragments_transparent += tile->fragments.count;
    return fragments_shade(tile, lights);
}
