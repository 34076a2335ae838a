// The one rasterizer. What it does with the samples that a primitive covers is up to its target.
#pragma once

#include "renderer/base/simd.h"
#include "renderer/raster/tile.h"

typedef enum Sink {
    SINK_DEPTH,    // keeps the nearest depth, and leaves the ids alone
    SINK_SURFACES, // keeps the nearest depth and its id
    SINK_PEEL,     // the same, among what lies behind `peeled`
    SINK_LIST,     // lists the fragments that are in front of the surfaces, and leaves those alone
    SINK_LIST_ALL, // lists hidden ones too
    SINK_WINDING,  // adds the target's `side` to the id at each sample, for each surface behind it that runs
                   // that way round, whatever the tile's limits
} Sink;

// Empties the tile's list of fragments, or raises the target's limit. False gives up the rasterizing.
typedef bool Drain(Tile *tile, void *context);

typedef struct Target {
    Sink sink;
    Surfaces *surfaces;
    const Surfaces *peeled;
    int side;       // 1 or -1: the sign of a triangle's area on the screen
    uint32_t limit; // of the list; at most its capacity, which depends on what the worker drew before
    Drain *drain;   // called when another primitive's fragments might pass the limit
    void *context;
} Target;

// Puts the far plane at every sample of the solid surfaces.
void tile_clear(Tile *tile, bool ids_too) PER_ISA(tile_clear);

// Draws a layer of the tile's bin, less the clusters that the solid surfaces hide. False if it was given up,
// the work was stopped, or memory was refused.
bool tile_rasterize(Tile *tile, Layer layer, const Target *target) PER_ISA(tile_rasterize);

// The same for some of the bin's visits.
bool tile_rasterize_visits(Tile *tile, Span visits, const Target *target) PER_ISA(tile_rasterize_visits);

INLINE Span tile_layer(const Tile *tile, Layer layer) {
    return (Span){tile->bin->start[layer], tile->bin->start[layer + 1]};
}
INLINE const Instance *tile_visitor(const Tile *tile, size_t visit) {
    return tile->pass->draws->instances[tile->bin->visits[visit]->instance];
}

// Lists their fragments against the solid surfaces, a part at a time. `consume` may reorder the list.
bool tile_stream(Tile *tile, Span visits, Sink sink, TileKernel *consume, void *context) PER_ISA(tile_stream);

enum { MAX_FRAGMENTS = 64 * TILE_PIXELS };

// Lists them all at once. `overflow`, if it comes to more than MAX_FRAGMENTS, is the drain.
bool tile_list(Tile *tile, Span visits, Sink sink, Drain *overflow, void *context) PER_ISA(tile_list);

// Room to sort a full list: twice MAX_FRAGMENTS keys. NULL if memory was refused.
INLINE uint64_t *tile_sorting_room(Tile *tile) {
    return tile_store(tile, STORE_SORTING, sizeof(uint64_t) * 2 * MAX_FRAGMENTS);
}

// For when the solid surfaces have moved away from the eye.
void tile_forget_pyramid(Tile *tile) PER_ISA(tile_forget_pyramid);

// Makes the tile's list the fragments of `ids`, but for samples that are empty. They have no depths.
bool tile_list_surfaces(Tile *tile, const int32_t *ids) PER_ISA(tile_list_surfaces);

// Returns the view's tolerance at four depths, given as their bits, on a surface that faces the camera.
INLINE float4 tile_get_tolerance(const Tile *tile, int4 depth) {
    const DepthTolerance *tolerance = &tile->pass->view->tolerance;
    return tolerance->constant + tolerance->per_depth * (float4)depth;
}

// Whether a is in front of b, with no tolerance. At equal depths the greater id is.
INLINE vint in_front(vint a_depth, vint a_id, vint b_depth, vint b_id) {
    return a_depth - (a_id > b_id) > b_depth;
}
