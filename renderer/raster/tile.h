// A worker's 64 by 64 pixels, which stay in its cache from the first triangle to the finished bytes.
#pragma once

#include "renderer/raster/pass.h"
#include "renderer/raster/pattern.h"

enum { TILE_SAMPLES = TILE_PIXELS * MAX_SAMPLES, NO_ID = -1 };
constexpr float NEAREST_DEPTH = 1e4f; // only a bias takes one past 1
enum { WIDEST_VECTOR = 8 };           // lanes; lists have this much room past their end

// The nearest surface at each sample. Samples run by row, then pixel, then sample within the pixel.
// Depths are floats, kept as their bits: these order the same way, and let the id break ties in one compare.
typedef struct Surfaces {
    alignas(64) int32_t depth[TILE_SAMPLES];
    int32_t stagger[160];         // a load right after a store to the same place in another page would stall
    int32_t id[TILE_SAMPLES + 4]; // a pixel is read four samples at a time
} Surfaces;

// A fragment is one primitive in one pixel. It is shaded once, however many samples it covers.
typedef struct Fragments {
    uint32_t count, capacity;
    int32_t *where; // the pixel in the tile, and above it a bit for each sample covered
    int32_t *id;
    int32_t *depth; // one for each sample of the pixel, in the order that the fragments were listed
    // Set by shading, which reorders `where` and `id`.
    int32_t *listed_as; // the fragment's place before that
    float (*color)[4];  // RGB times opacity, and opacity
    int32_t *spare[3];
} Fragments;

static inline int fragment_pixel(int32_t where) { return where & (TILE_PIXELS - 1); }
static inline unsigned fragment_samples(int32_t where) { return (unsigned)where >> 2 * TILE_BITS; }

// Memory that only some passes need.
typedef enum TileStore {
    STORE_COMPOSITE,
    STORE_SORTING,
    STORE_PEELING,
    STORE_AVERAGING,
    STORE_CANVAS,
    STORE_FRAMES,
    STORE_SURFACES,
    STORE_PAINTING,
    STORE_TRACING,
    STORE_LIGHTS,
    STORE_COUNT
} TileStore;

typedef struct TileCounts {
    uint64_t fragments_shaded, fragments_transparent, clusters_occluded;
    uint64_t rows_shown; // of tiles, in which something was more than wholly transparent
} TileCounts;

enum { PYRAMID_CELL = 8, PYRAMID_SIDE = TILE_SIZE / PYRAMID_CELL };

// The steps in which a partly opaque cut-out covers a pixel: how many of them the tile's samples are, and how
// many come in earlier frames and in all.
typedef struct CoverageSteps {
    int here, before, total;
} CoverageSteps;

struct Tile {
    Surfaces solid;
    // Where the samples of the first row are, in subpixels: x in the low half and y in the high.
    int32_t sample_positions[TILE_SIZE * MAX_SAMPLES];
    // The farthest solid depth in each cell. It may be out of date, but only by being too far.
    int32_t farthest[PYRAMID_SIDE * PYRAMID_SIDE];
    uint64_t stale_cells;

    const Pass *pass;
    const Bin *bin;
    int x, y, width, height;    // pixels; a tile at the picture's edge is smaller
    int32_t origin_x, origin_y; // its corner in subpixels from the picture's centre
    SamplePattern pattern;
    int samples, sample_bits; // its count, and the logarithm of that
    float footprint;          // the share of a pixel's side that one shaded point stands for
    Limit limits[MAX_LIMITS]; // with x and y from the tile's corner; only those that cut the tile
    int limit_count;
    CoverageSteps coverage; // set by passes that dither; else all 0

    Fragments fragments;
    TileCounts counts; // summed over all that the tile has been used for
    Arena *arena;
    void *stores[STORE_COUNT];
};

// A kernel starts with the standard samples of its view.
void tile_set_samples(Tile *tile, const SamplePoint *points, int count);

static inline bool tile_has(const Tile *tile, Layer layer) {
    return tile->bin->start[layer] < tile->bin->start[layer + 1];
}
static inline bool tile_is_empty(const Tile *tile) { return tile->bin->start[LAYER_COUNT] == 0; }
static inline int tile_sample_count(const Tile *tile) { return tile->height * TILE_SIZE * tile->samples; }

// Sets them from its view and draw list.
void tile_find_limits(Tile *tile);
// The same as they apply to one instance.
void tile_limits_for(const Tile *tile, const Placement *at, Limit limits[MAX_LIMITS]);

// Both fail if memory is refused, which fails the pass; a kernel need only return.
// A store has one size throughout a frame.
void *tile_store(Tile *tile, TileStore store, size_t size);
// Keeps the fragments that are listed.
bool tile_reserve_fragments(Tile *tile, uint32_t capacity);

TileCounts tiles_take_counts(const Tiles *tiles, const TaskContext *work);
