// A tile's planes of samples: clearing them, and reading fragments out of them.
#include "renderer/raster/pyramid.h"
#include "renderer/raster/rasterize.h"

static void fill_words(int32_t *words, int count, int32_t value) {
    for (int i = 0; i < count; i += LANES)
        vint_store(words + i, splat_int(value));
}

void tile_forget_pyramid(Tile *tile) {
    fill_words(tile->farthest, COUNT_OF(tile->farthest), depth_bits(view_far_depth(tile->pass->view)));
    tile->stale_cells = UINT64_MAX;
}

void tile_clear(Tile *tile, bool ids_too) {
    int stride = TILE_SIZE * tile->samples, inside = tile_sample_count(tile);
    int32_t far = depth_bits(view_far_depth(tile->pass->view));
    fill_words(tile->solid.depth, inside, far);
    if (ids_too)
        fill_words(tile->solid.id, inside, NO_ID);
    tile_forget_pyramid(tile);
    tile->stale_cells = 0;

    // Samples outside the picture are nearer than anything, so nothing is drawn there or shows through.
    int32_t nearest = depth_bits(2 * NEAREST_DEPTH);
    fill_words(tile->solid.depth + inside, TILE_SIZE * stride - inside, nearest);
    for (int y = 0; tile->width < TILE_SIZE && y < tile->height; y++)
        for (int x = tile->width * tile->samples; x < stride; x++)
            tile->solid.depth[y * stride + x] = nearest;
}

INLINE uint32_t append(const Fragments *list, uint32_t count, vint wanted, vint where, vint id) {
    unsigned bits = mask_bits(wanted);
    vint lanes = compress_order(bits);
    vint_store(list->where + count, permute(where, lanes));
    vint_store(list->id + count, permute(id, lanes));
    return count + bit_count(bits);
}

// Sample s of LANES pixels goes to id[s].
INLINE void load_ids(const int32_t *ids, int samples, vint id[MAX_SAMPLES]) {
    static const uint32_t pixels[] = {0, 1, 2, 3, 4, 5, 6, 7};
    if (samples == 1) {
        id[0] = vint_load(ids);
        return;
    }
    UNROLLED for (int s = 0; s < samples; s += 4) {
        vquad q = samples == 4 ? load_quads(ids) : gather_quads(ids + s, samples, pixels, 1);
        id[s] = (vint)q.x, id[s + 1] = (vint)q.y, id[s + 2] = (vint)q.z, id[s + 3] = (vint)q.w;
    }
}

// Each id of a pixel is listed at the first sample that has it. `samples` is a constant.
INLINE uint32_t list_surfaces(const Tile *tile, int samples, const int32_t *ids) {
    const Fragments list = tile->fragments;
    uint32_t count = 0;
    for (int pixel = 0, end = tile->height * TILE_SIZE; pixel < end; pixel += LANES) {
        vint id[MAX_SAMPLES];
        load_ids(ids + (ptrdiff_t)samples * pixel, samples, id);
        UNROLLED for (int s = 0; s < samples; s++) {
            vint where = lane_numbers() + (pixel | TILE_PIXELS << s), listed = id[s];
            UNROLLED for (int t = 0; t < s; t++) listed |= id[s] == id[t];
            UNROLLED for (int t = s + 1; t < samples; t++) where |= (id[s] == id[t]) & TILE_PIXELS << t;
            count = append(&list, count, ~listed, where, id[s]);
            if (s == 0 && samples > 1 && all(where >= ((1 << samples) - 1) * TILE_PIXELS))
                break;
        }
    }
    return count;
}

bool tile_list_surfaces(Tile *tile, const int32_t *ids) {
    tile->fragments.count = 0;
    if (!tile_reserve_fragments(tile, TILE_PIXELS * tile->samples))
        return false;
    tile->fragments.count = tile->samples == 1   ? list_surfaces(tile, 1, ids)
                            : tile->samples == 2 ? list_surfaces(tile, 2, ids)
                            : tile->samples == 4 ? list_surfaces(tile, 4, ids)
                                                 : list_surfaces(tile, 8, ids);
    return true;
}

typedef struct Stream {
    TileKernel *consume;
    void *context;
} Stream;

static bool consume_list(Tile *tile, void *context) {
    const Stream *stream = context;
    stream->consume(tile, stream->context);
    tile->fragments.count = 0;
    return !is_cancelled(tile->pass->work);
}

bool tile_stream(Tile *tile, Span visits, Sink sink, TileKernel *consume, void *context) {
    Stream stream = {consume, context};
    Target target = {.sink = sink,
                     .surfaces = &tile->solid,
                     .limit = 2 * TILE_PIXELS,
                     .drain = consume_list,
                     .context = &stream};
    tile->fragments.count = 0;
    return tile_reserve_fragments(tile, target.limit) && tile_rasterize_visits(tile, visits, &target) &&
           consume_list(tile, &stream);
}

typedef struct Listing {
    Target target;
    Drain *overflow;
    void *context;
} Listing;

static bool enlarge(Tile *tile, void *context) {
    Listing *listing = context;
    return listing->target.limit < MAX_FRAGMENTS ? tile_reserve_fragments(tile, listing->target.limit *= 2)
                                                 : listing->overflow(tile, listing->context);
}

bool tile_list(Tile *tile, Span visits, Sink sink, Drain *overflow, void *context) {
    Listing listing = {{.sink = sink,
                        .surfaces = &tile->solid,
                        .limit = 8 * TILE_PIXELS,
                        .drain = enlarge,
                        .context = &listing},
                       overflow,
                       context};
    tile->fragments.count = 0;
    return tile_reserve_fragments(tile, listing.target.limit) &&
           tile_rasterize_visits(tile, visits, &listing.target);
}
