// Feeds the fragments that a tile has listed to the surface shader, in batches of one instance each.
#pragma once

#include "renderer/raster/tile.h"
#include "renderer/shade/batch.h"

typedef struct Shader {
    Needs (*needs)(const Instance *instance, const void *context);
    // Gets the batch with its hits, for the fragments of the list in the span. False gives up.
    bool (*finish)(Batch *batch, Tile *tile, Span fragments, const void *context);
    const void *context;
} Shader;

// Groups the list by instance first, keeping the order within each.
bool fragments_run_shader(Tile *tile, const Shader *shader) PER_ISA(fragments_run_shader);
