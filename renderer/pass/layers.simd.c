#include "renderer/pass/layers.h"

#include "renderer/pass/heat.h"
#include "renderer/pass/stages.h"
#include "renderer/raster/rasterize.h"
#include "renderer/transparency/transparency.h"
#include "renderer/visibility/opaque.h"

#include <stdatomic.h>

static void tally(Tile *tile, void *context) {
    int *counts = context;
    for (uint32_t i = 0; i < tile->fragments.count; i++)
        counts[fragment_pixel(tile->fragments.where[i])]++;
}

static bool count_fragments(Tile *tile, bool all, int counts[TILE_PIXELS]) {
    if (!all)
        return !tile_has(tile, LAYER_TRANSLUCENT) ||
               (tile_draw_opaque(tile, true) &&
                tile_stream(tile, tile_layer(tile, LAYER_TRANSLUCENT), SINK_LIST, tally, counts));
    tile_clear(tile, true);
    return tile_stream(tile, tile_layer(tile, LAYER_SOLID), SINK_LIST_ALL, tally, counts) &&
           tile_stream(tile, (Span){tile->bin->start[LAYER_CUTOUT], tile->bin->start[LAYER_COUNT]},
                       SINK_LIST_ALL, tally, counts);
}

void KERNEL(layers_count_tile)(Tile *tile, void *context) {
    LayerCount *count = context;
    int counts[TILE_PIXELS] = {};
    if ((!count->shown.image && !tile_has(tile, LAYER_TRANSLUCENT)) ||
        !count_fragments(tile, count->all, counts))
        return;
    uint32_t deepest = 0;
    uint64_t left_out = 0;
    for (int i = 0; i < TILE_PIXELS; i++) {
        deepest = MAX(deepest, (uint32_t)counts[i]);
        left_out += count->kept ? MAX(counts[i] - count->kept, 0) : 0;
    }
    count->left_out += left_out;
    for (uint32_t known = count->deepest;
         deepest > known && !atomic_compare_exchange_weak(&count->deepest, &known, deepest);)
        ;
    Composite *composite = count->shown.image ? composite_start(tile, false) : NULL;
    if (!composite)
        return;
    for (int i = 0; i < TILE_PIXELS; i++)
        composite->sum[i] = heat_color(counts[i]);
    tile_finish(tile, &count->shown, composite->sum);
}
