// Depth peeling (Everitt 2001), within one tile: each round finds the nearest surfaces behind the last
// round's, and blends them under. Its memory does not grow with the depth of the scene.
#include "renderer/raster/rasterize.h"
#include "renderer/transparency/transparency.h"

// Marks the samples through which nothing more can show as peeled down to the solid surface.
static void finish_hidden_samples(const Tile *tile, const float *through, Surfaces *peeled) {
    for (int at = 0, end = tile_sample_count(tile); at < end; at += LANES)
        vint_store(peeled->depth + at,
                   vint_load(peeled->depth + at) & (vfloat_load(through + at) > INVISIBLE));
}

// SINK_PEEL wins ties with these depths. A solid surface that is later than all translucent ones should win
// instead, so it is moved toward the camera by more than the tolerance of all but steep surfaces.
static void copy_solid_depths(const Tile *tile, Surfaces *nearest) {
    Span visits = tile_layer(tile, LAYER_TRANSLUCENT);
    uint32_t last_instance = 0;
    for (size_t i = visits.begin; i < visits.end; i++)
        last_instance = MAX(last_instance, tile->bin->visits[i]->instance);
    int32_t last_id = tile->pass->draws->first_id[last_instance];
    const DepthTolerance tolerance = tile->pass->view->tolerance;
    for (int at = 0, end = tile_sample_count(tile); at < end; at += LANES) {
        vfloat depth = vfloat_load(tile->solid.depth + at);
        vfloat bias = 4 * tolerance.constant + 4 * tolerance.per_depth * depth;
        vfloat_store(nearest->depth + at, depth + keep(vint_load(tile->solid.id + at) > last_id, bias));
    }
}

bool tile_peel(Tile *tile, int layer, const float *through) {
    Surfaces *planes = tile_store(tile, STORE_PEELING, 2 * sizeof(Surfaces));
    if (!planes)
        return false;
    Surfaces *nearest = &planes[layer % 2], *peeled = &planes[1 - layer % 2];
    size_t size = tile_sample_count(tile) * sizeof(int32_t);
    if (layer) {
        finish_hidden_samples(tile, through, peeled);
    } else {
        memset(peeled->depth, 0x7f, size); // nearer than any surface
        memset(peeled->id, NO_ID, size);
    }
    copy_solid_depths(tile, nearest);
    memset(nearest->id, NO_ID, size);
    Target target = {.sink = SINK_PEEL, .surfaces = nearest, .peeled = peeled};
    return tile_rasterize(tile, LAYER_TRANSLUCENT, &target) && tile_list_surfaces(tile, nearest->id);
}

bool composite_peeled(Tile *tile, const TileLights *lights, int layers, Composite *composite) {
    for (int layer = 0; layers == 0 || layer < layers; layer++) {
        if (!tile_peel(tile, layer, composite->through))
            return false;
        if (tile->fragments.count == 0)
            break;
        if (!fragments_shade_translucent(tile, lights))
            return false;
        composite_add_layer(tile, composite);
    }
    return true;
}
