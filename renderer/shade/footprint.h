// The filters that read more of a texture than two levels' worth of four texels.
#pragma once

#include "renderer/shade/sample.h"

// Takes the filter and the wrap modes from `map`. `at` runs from 0 to 1 over the image, but its derivatives
// are in texels of the finest level.
vquad footprint_filter(const Mipmap *mipmap, const TextureMap *map, const Coordinates *at)
    PER_ISA(footprint_filter);
