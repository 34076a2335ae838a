// Surfaces that are solid where they are there at all. Cut-outs are tested in batches, and caps against the
// solid that they close.
#include "renderer/visibility/opaque.h"
#include "renderer/raster/rasterize.h"

static void solidify(Tile *tile, void *) {
    if (!fragments_cut_out(tile))
        return;
    const Fragments list = tile->fragments;
    const DepthTolerance tolerance = tile->pass->view->tolerance;
    Surfaces *solid = &tile->solid;
    for (uint32_t i = 0; i < list.count; i++) {
        const int32_t *depths = list.depth + (list.listed_as[i] << tile->sample_bits);
        for (unsigned covered = fragment_samples(list.where[i]); covered;) {
            int sample = take_bit(&covered),
                at = (fragment_pixel(list.where[i]) << tile->sample_bits) + sample;
            float depth, stored;
            memcpy(&depth, &depths[sample], sizeof depth);
            memcpy(&stored, &solid->depth[at], sizeof stored);
            float margin = tolerance.constant + tolerance.per_depth * depth;
            if (depth + (list.id[i] > solid->id[at] ? margin : -margin) >= stored)
                solid->id[at] = list.id[i];
            solid->depth[at] = MAX(solid->depth[at], depths[sample]);
        }
    }
    tile->stale_cells = UINT64_MAX;
}

// Adds up, at each sample, the walls behind it that face the eye less those that face away.
static bool count_windings(Tile *tile, Span walls, Surfaces *cap) {
    for (size_t i = 0; i < tile->bin->start[LAYER_COUNT]; i++) {
        uint32_t instance = tile->bin->visits[i]->instance;
        for (int side = -1; instance >= walls.begin && instance < walls.end && side <= 1; side += 2)
            if (!tile_rasterize_visits(tile, (Span){i, i + 1},
                                       &(Target){.sink = SINK_WINDING, .surfaces = cap, .side = side}))
                return false;
    }
    return true;
}

// A point of the cap is inside the solid where the count is not 0, which holds where shells overlap too.
static bool draw_cap(Tile *tile, size_t visit) {
    enum { UNCOVERED = 1 << 30 };
    Surfaces *cap = tile_store(tile, STORE_SURFACES, sizeof *cap), *solid = &tile->solid;
    if (!cap)
        return false;
    int samples = tile_sample_count(tile);
    memcpy(cap->depth, solid->depth, samples * sizeof(int32_t));
    memset(cap->id, NO_ID, samples * sizeof(int32_t));
    if (!tile_rasterize_visits(tile, (Span){visit, visit + 1},
                               &(Target){.sink = SINK_SURFACES, .surfaces = cap}))
        return false;
    for (int at = 0; at < samples; at += LANES)
        vint_store(cap->id + at, (vint_load(cap->id + at) == NO_ID) & UNCOVERED);
    if (!count_windings(tile, tile_visitor(tile, visit)->cap->solid, cap))
        return false;
    // Either triangle of the square shades all of it alike.
    vint id = splat_int(tile->pass->draws->first_id[tile->bin->visits[visit]->instance]);
    for (int at = 0; at < samples; at += LANES) {
        vint count = vint_load(cap->id + at), inside = (count != 0) & (count < UNCOVERED / 2);
        vint_store(solid->depth + at,
                   pick_int(inside, vint_load(cap->depth + at), vint_load(solid->depth + at)));
        vint_store(solid->id + at, pick_int(inside, id, vint_load(solid->id + at)));
    }
    tile->stale_cells = UINT64_MAX;
    return true;
}

bool tile_add_opaque(Tile *tile, bool ids) {
    if (!tile_rasterize(tile, LAYER_SOLID,
                        &(Target){.sink = ids ? SINK_SURFACES : SINK_DEPTH, .surfaces = &tile->solid}))
        return false;
    for (size_t visit = tile_layer(tile, LAYER_CAP).begin; visit < tile_layer(tile, LAYER_CAP).end; visit++)
        if (!draw_cap(tile, visit))
            return false;
    return !tile_has(tile, LAYER_CUTOUT) ||
           tile_stream(tile, tile_layer(tile, LAYER_CUTOUT), SINK_LIST, solidify, NULL);
}

bool tile_draw_opaque(Tile *tile, bool ids) {
    tile_clear(tile, ids || tile->bin->start[LAYER_SOLID + 1] < tile->bin->start[LAYER_COUNT]);
    return tile_add_opaque(tile, ids);
}
