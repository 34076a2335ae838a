#include "api/import/common/locality.h"

#include "renderer/base/sort.h"
#include "renderer/geometry/morton.h"

enum {
    FEWEST_TRIANGLES = 1 << 15, // fewer fit the cache in any order
    SAMPLES = 251,
    FAR_SHARE = 16, // of the model's size
    GRID_BITS = 8,
    BLOCKS = 1 << 6, // the first two bits of each axis
    KEYS_PER_TASK = 1 << 14,
    KEYS_PER_SORT = 1 << 21,
};

typedef struct Ordering {
    const Soup *soup;
    MortonGrid grid;
    uint64_t *keys, *spare;
    uint32_t (*places)[BLOCKS]; // for each task, how many keys it has in a block, and then where they go
    uint32_t block_starts[BLOCKS + 1];
    uint32_t *order;
    const TaskContext *work;
} Ordering;

static size_t sample(const Soup *soup, size_t i) { return i * (soup->triangle_count - 1) / SAMPLES; }

static Box sampled_bounds(const Soup *soup) {
    Box box = BOX_EMPTY;
    for (size_t i = 0; i < SAMPLES; i++) {
        Vec3 point = soup->point(soup->context, 3 * sample(soup, i));
        if (vec3_length(point) < FLT_MAX)
            box = box_with_point(box, point);
    }
    return box;
}

static bool is_far_from_next(const Soup *soup, size_t triangle, double distance) {
    for (size_t own = 3 * triangle; own < 3 * triangle + 3; own++)
        for (size_t next = 3 * triangle + 3; next < 3 * triangle + 6; next++) {
            Vec3 gap = vec3_sub(soup->point(soup->context, own), soup->point(soup->context, next));
            if (!(vec3_length(gap) > distance))
                return false;
        }
    return true;
}

static bool mostly_jumps(const Soup *soup, double distance) {
    size_t jumps = 0;
    for (size_t i = 0; i < SAMPLES; i++)
        jumps += is_far_from_next(soup, sample(soup, i), distance);
    return jumps > SAMPLES / 2;
}

static size_t block_of(uint64_t key) { return (key >> 32) * BLOCKS >> 3 * GRID_BITS; }

static void find_cells(void *context, size_t index, unsigned) {
    const Ordering *job = context;
    Span span = chunk_span(index, job->soup->triangle_count, KEYS_PER_TASK);
    for (size_t i = span.begin; i < span.end; i++) {
        Vec3 point = job->soup->point(job->soup->context, 3 * i);
        float position[3];
        vec3_store(position, point);
        job->keys[i] =
            sort_key(isnan(point.x + point.y + point.z) ? 0 : morton_code(&job->grid, position), i);
        job->places[index][block_of(job->keys[i])]++;
    }
}

static void deal_keys(void *context, size_t index, unsigned) {
    const Ordering *job = context;
    Span span = chunk_span(index, job->soup->triangle_count, KEYS_PER_TASK);
    for (size_t i = span.begin; i < span.end; i++)
        job->spare[job->places[index][block_of(job->keys[i])]++] = job->keys[i];
}

// A very large block is sorted in pieces, so that the work can stop.
static void sort_block(void *context, size_t block, unsigned) {
    const Ordering *job = context;
    for (size_t first = job->block_starts[block], end = job->block_starts[block + 1];
         first < end && !is_cancelled(job->work); first += KEYS_PER_SORT) {
        size_t count = MIN(end - first, KEYS_PER_SORT);
        const uint64_t *sorted = sort_keys(job->spare + first, job->keys + first, count);
        for (size_t i = 0; i < count; i++)
            job->order[first + i] = (uint32_t)sorted[i];
    }
}

// The keys are dealt into blocks of the grid, which are then sorted side by side.
static bool sort_by_cell(const Import *import, Ordering *job) {
    size_t tasks = chunk_count(job->soup->triangle_count, KEYS_PER_TASK);
    job->places = arena_alloc_zeroed(import->scratch, tasks, sizeof *job->places);
    if (!import_run(import, tasks, find_cells, job))
        return false;
    for (uint32_t block = 0, place = 0; block < BLOCKS; job->block_starts[++block] = place)
        for (size_t task = 0; task < tasks; task++) {
            uint32_t count = job->places[task][block];
            job->places[task][block] = place;
            place += count;
        }
    return import_run(import, tasks, deal_keys, job) && import_run(import, BLOCKS, sort_block, job);
}

bool order_by_place(const Import *import, const Soup *soup, uint32_t **order) {
    size_t count = soup->triangle_count;
    Box bounds = count < FEWEST_TRIANGLES ? BOX_EMPTY : sampled_bounds(soup);
    *order = NULL;
    if (box_is_empty(bounds) || !mostly_jumps(soup, box_longest_side(bounds) / FAR_SHARE))
        return true;
    Arena *scratch;
    Ordering job = {.soup = soup,
                    .work = import->work,
                    .grid = morton_grid(bounds, GRID_BITS),
                    .keys = sort_keys_alloc(import->scratch, count, &scratch),
                    .order = ARENA_ARRAY(import->work->arena, uint32_t, count)};
    job.spare = job.keys ? job.keys + count : NULL;
    bool done = sort_by_cell(import, &job);
    arena_destroy(scratch);
    *order = job.order;
    return done;
}
