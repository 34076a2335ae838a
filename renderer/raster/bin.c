// Two parallel steps and no lock: chunks of instances list their visits by row of tiles, then each row sorts
// what the chunks gave it and deals that out to its tiles.
#include "renderer/raster/bin.h"

#include "renderer/base/sort.h"

#include <string.h>

enum { INSTANCES_PER_TASK = 128, MAX_TILES_ACROSS = SCENE_MAX_SIDE / TILE_SIZE };

// Visits in the order of their instances. Row r has those from start[r] up to start[r + 1].
typedef struct Chunk {
    const Visit **visits;
    uint32_t start[MAX_TILES_ACROSS + 1];
} Chunk;

typedef struct Binning {
    Pass *pass;
    Chunk *chunks;
    size_t chunk_count;
} Binning;

static Rect tiles_of(const Visit *visit) {
    Rect r = visit->rect;
    return (Rect){r.x0 >> TILE_BITS, r.y0 >> TILE_BITS, r.x1 >> TILE_BITS, r.y1 >> TILE_BITS};
}

static void list_by_row(const Pass *pass, const Visit *visits, size_t count, Chunk *chunk) {
    uint32_t next[MAX_TILES_ACROSS] = {};
    for (size_t i = 0; i < count; i++)
        for (int row = tiles_of(&visits[i]).y0; row <= tiles_of(&visits[i]).y1; row++)
            next[row]++;
    chunk->start[0] = 0;
    for (int row = 0; row < pass->rows; row++) {
        chunk->start[row + 1] = chunk->start[row] + next[row];
        next[row] = chunk->start[row];
    }
    chunk->visits = ARENA_ARRAY(pass->work->arena, const Visit *, chunk->start[pass->rows]);
    for (size_t i = 0; chunk->visits && i < count; i++)
        for (int row = tiles_of(&visits[i]).y0; row <= tiles_of(&visits[i]).y1; row++)
            chunk->visits[next[row]++] = &visits[i];
}

static void place_instances(void *context, size_t index, unsigned) {
    Binning *binning = context;
    Pass *pass = binning->pass;
    const DrawList *draws = pass->draws;
    Span span = chunk_span(index, draws->count, INSTANCES_PER_TASK);
    size_t groups = 0, count = 0;
    for (size_t i = span.begin; i < span.end; i++)
        groups += draws->instances[i]->mesh->group_count;
    Visit *visits = ARENA_ARRAY(pass->work->arena, Visit, groups);
    if (!visits)
        return;
    for (size_t i = span.begin; i < span.end; i++) {
        Role role = pass->rule(draws->instances[i], pass->context);
        if (role.layer == LAYER_NONE)
            continue;
        pass->placements[i] = placement_create(pass->view, draws->instances[i], draws->first_id[i], role);
        count += KERNEL_FOR(pass->work->isa, find_groups_in_view)(pass->view, &pass->placements[i], i,
                                                                  visits + count);
    }
    list_by_row(pass, visits, count, &binning->chunks[index]);
}

// The layer, then the order or the leading bits of the depth, reversed.
static uint32_t visit_rank(const Pass *pass, const Visit *visit) {
    uint32_t depth;
    memcpy(&depth, &visit->nearest, sizeof depth);
    const Placement *placement = &pass->placements[visit->instance];
    return (uint32_t)placement->layer << ORDER_BITS |
           (placement->layer == LAYER_ORDERED ? placement->order : (~depth >> 7 & 0xffffff));
}

static void deal_to_tiles(const Pass *pass, const Visit **visits, const uint64_t *order, size_t count,
                          Bin *bins) {
    uint32_t filled[MAX_TILES_ACROSS] = {};
    memset(bins, 0, pass->columns * sizeof *bins);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        Rect tiles = tiles_of(visits[(uint32_t)order[i]]);
        for (int column = tiles.x0; column <= tiles.x1; column++, total++)
            bins[column].start[(order[i] >> (32 + ORDER_BITS)) + 1]++;
    }
    const Visit **room = ARENA_ARRAY(pass->work->arena, const Visit *, total);
    if (!room)
        return;
    for (int column = 0; column < pass->columns; column++) {
        for (int layer = 0; layer < LAYER_COUNT; layer++)
            bins[column].start[layer + 1] += bins[column].start[layer];
        bins[column].visits = room;
        room += bins[column].start[LAYER_COUNT];
    }
    for (size_t i = 0; i < count; i++) {
        const Visit *visit = visits[(uint32_t)order[i]];
        for (int column = tiles_of(visit).x0; column <= tiles_of(visit).x1; column++)
            bins[column].visits[filled[column]++] = visit;
    }
}

static void bin_row(void *context, size_t row, unsigned) {
    const Binning *binning = context;
    const Pass *pass = binning->pass;
    size_t total = 0, count = 0;
    for (size_t i = 0; i < binning->chunk_count; i++)
        total += binning->chunks[i].start[row + 1] - binning->chunks[i].start[row];
    const Visit **visits = ARENA_ARRAY(pass->work->arena, const Visit *, total);
    uint64_t *keys = ARENA_ARRAY(pass->work->arena, uint64_t, 2 * total);
    if (!visits || !keys)
        return;
    for (const Chunk *chunk = binning->chunks; chunk < binning->chunks + binning->chunk_count; chunk++)
        for (uint32_t i = chunk->start[row]; i < chunk->start[row + 1]; i++, count++) {
            visits[count] = chunk->visits[i];
            keys[count] = sort_key(visit_rank(pass, visits[count]), count);
        }
    deal_to_tiles(pass, visits, sort_keys(keys, keys + count, count), count,
                  pass->bins + row * pass->columns);
}

bool pass_bin(Pass *pass) {
    Arena *arena = pass->work->arena;
    Binning binning = {.pass = pass, .chunk_count = chunk_count(pass->draws->count, INSTANCES_PER_TASK)};
    binning.chunks = ARENA_ARRAY(arena, Chunk, binning.chunk_count);
    pass->placements = ARENA_ARRAY(arena, Placement, pass->draws->count);
    pass->bins = ARENA_ARRAY(arena, Bin, (size_t)pass->rows * pass->columns);
    return !arena_failed(arena) && parallel_for(pass->work, binning.chunk_count, place_instances, &binning) &&
           parallel_for(pass->work, pass->rows, bin_row, &binning);
}
