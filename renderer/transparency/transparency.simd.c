#include "renderer/transparency/transparency.h"

#include "renderer/raster/rasterize.h"

static bool give_up(Tile *, void *overflowed) {
    *(bool *)overflowed = true;
    return false;
}

// A tile with too many fragments to list is peeled instead, which gives the same picture in bounded memory.
static bool composite_listed(Tile *tile, const TileLights *lights, bool painter, Composite *composite) {
    bool overflowed = false;
    if (!tile_list(tile, tile_layer(tile, LAYER_TRANSLUCENT), SINK_LIST, give_up, &overflowed))
        return overflowed && composite_peeled(tile, lights, 0, composite);
    return tile->fragments.count == 0 || (fragments_shade_translucent(tile, lights) &&
                                          (painter ? composite_painter : composite_exact)(tile, composite));
}

bool composite_translucent(Tile *tile, const Scene *scene, const TileLights *lights, Composite *composite) {
    switch (scene->transparency) {
    case TRANSPARENCY_DEPTH_PEELING:
        return composite_peeled(tile, lights, scene->layers, composite);
    case TRANSPARENCY_WEIGHTED_AVERAGE:
    case TRANSPARENCY_WEIGHTED_BLENDED:
        return composite_weighted(tile, lights, scene->transparency == TRANSPARENCY_WEIGHTED_BLENDED,
                                  composite);
    default:
        return composite_listed(tile, lights, scene->transparency == TRANSPARENCY_PAINTER, composite);
    }
}
