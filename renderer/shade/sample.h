// Texture lookups for a run of vectors.
#pragma once

#include "renderer/shade/batch.h"

// u and v run from 0 to 1 over the image. `level` is fractional, and 0 where texels are larger than pixels.
typedef struct Lookup {
    vfloat u, v, level;
} Lookup;

// Takes the filter and the wrap modes from `map`. `count` is at most BATCH_VECTORS.
void mipmap_sample(const Mipmap *mipmap, const TextureMap *map, const Lookup *lookups, int count,
                   vquad *texels) PER_ISA(mipmap_sample);
