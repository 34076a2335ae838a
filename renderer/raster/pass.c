#include "renderer/raster/bin.h"
#include "renderer/raster/tile.h"

#include <string.h>

Role plain_role(const Instance *instance, const void *) {
    return (Role){.layer = instance_layer(instance), .cull = material_cull(instance->material)};
}

bool tiles_create(Tiles *tiles, const TaskContext *work) {
    *tiles = (Tiles){ARENA_ZEROED(work->arena, Tile *, get_thread_count(work)), work->arena};
    return tiles->of_worker;
}

void *tile_store(Tile *tile, TileStore store, size_t size) {
    if (!tile->stores[store])
        tile->stores[store] = arena_alloc(tile->arena, size, 1);
    return tile->stores[store];
}

bool tile_reserve_fragments(Tile *tile, uint32_t capacity) {
    Fragments *list = &tile->fragments;
    if (capacity <= list->capacity)
        return true;
    size_t room = capacity + WIDEST_VECTOR;
    int32_t *words = ARENA_ARRAY(tile->arena, int32_t, room * (6 + MAX_SAMPLES));
    float (*color)[4] = arena_alloc(tile->arena, room, sizeof *color);
    if (!words || !color)
        return false;
    Fragments larger = {.count = list->count,
                        .capacity = capacity,
                        .where = words,
                        .id = words + room,
                        .listed_as = words + 2 * room,
                        .spare = {words + 3 * room, words + 4 * room, words + 5 * room},
                        .depth = words + 6 * room,
                        .color = color};
    if (list->count) {
        memcpy(larger.where, list->where, list->count * sizeof(int32_t));
        memcpy(larger.id, list->id, list->count * sizeof(int32_t));
        memcpy(larger.depth, list->depth, list->count * sizeof(int32_t) * tile->samples);
    }
    *list = larger;
    return true;
}

TileCounts tiles_take_counts(const Tiles *tiles, const TaskContext *work) {
    TileCounts sum = {};
    for (unsigned i = 0; i < get_thread_count(work); i++) {
        Tile *tile = tiles->of_worker[i];
        if (!tile)
            continue;
        sum.fragments_shaded += tile->counts.fragments_shaded;
        sum.fragments_transparent += tile->counts.fragments_transparent;
        sum.rows_shown += tile->counts.rows_shown;
        sum.clusters_occluded += tile->counts.clusters_occluded;
        tile->counts = (TileCounts){};
    }
    return sum;
}

static Tile *tile_create(Arena *arena) {
    Tile *tile = ARENA_ARRAY(arena, Tile, 1);
    if (tile) {
        memset(&tile->pass, 0, sizeof(Tile) - offsetof(Tile, pass));
        tile->arena = arena;
    }
    return tile;
}

void tile_set_samples(Tile *tile, const SamplePoint *points, int count) {
    if (count == tile->samples && memcmp(points, tile->pattern.points, count * sizeof *points) == 0)
        return;
    tile->pattern = sample_pattern(points, count);
    tile->samples = count;
    tile->sample_bits = __builtin_ctz(count);
    for (int i = 0; i < TILE_SIZE * count; i++) {
        SamplePoint p = points[i & (count - 1)];
        tile->sample_positions[i] = ((i >> tile->sample_bits) * SUBPIXELS + p.x) | p.y << 16;
    }
}

typedef struct Run {
    const Pass *pass;
    const Tiles *tiles;
} Run;

static void run_tile(void *context, size_t index, unsigned worker) {
    const Run *run = context;
    const Pass *pass = run->pass;
    const View *view = pass->view;
    Tile **own = &run->tiles->of_worker[worker];
    if (arena_failed(run->tiles->arena))
        return;
    Tile *tile = *own ? *own : (*own = tile_create(run->tiles->arena));
    if (!tile)
        return;
    tile_set_samples(tile, standard_samples(view->samples), view->samples);
    tile->footprint = 1;
    tile->coverage = (CoverageSteps){};
    tile->pass = pass;
    tile->bin = &pass->bins[index];
    tile->x = (int)(index % pass->columns) * TILE_SIZE;
    tile->y = (int)(index / pass->columns) * TILE_SIZE;
    tile->width = MIN(TILE_SIZE, view->width - tile->x);
    tile->height = MIN(TILE_SIZE, view->height - tile->y);
    tile->origin_x = tile->x * SUBPIXELS - view->width * (SUBPIXELS / 2);
    tile->origin_y = tile->y * SUBPIXELS - view->height * (SUBPIXELS / 2);
    tile_find_limits(tile);
    pass->kernel(tile, pass->context);
}

bool pass_run(Pass pass, const Tiles *tiles, const TaskContext *work) {
    TaskContext binning = context_with_arena(work, arena_create_beside(work->arena));
    pass.work = &binning;
    pass.columns = chunk_count(pass.view->width, TILE_SIZE);
    pass.rows = chunk_count(pass.view->height, TILE_SIZE);
    bool drawn = binning.arena && pass_bin(&pass) &&
                 parallel_for(&binning, (size_t)pass.columns * pass.rows, run_tile, &(Run){&pass, tiles});
    arena_destroy(binning.arena);
    return drawn && !arena_failed(tiles->arena);
}
