#include "tests/support/scarcity.h"

#include "tests/support/check.h"

#include <stdlib.h>

static bool run_out(void *host) {
    int *left = host;
    return (*left)-- <= 0;
}

static void run_until_stopped(void *host, size_t count, Task *task, void *context) {
    for (size_t i = 0; i < count && !run_out(host); i++)
        task(context, i, 0);
}

const Threads *threads_stopping_after(Arena *keeper, int questions) {
    Threads threads = {run_until_stopped, run_out, arena_copy(keeper, &questions, 1, sizeof questions), 1};
    return arena_copy(keeper, &threads, 1, sizeof threads);
}

static void *acquire(void *host, size_t *size) {
    *size = chunk_count(*size, 64) * 64;
    return run_out(host) ? NULL : aligned_alloc(64, *size);
}

static void release(void *, void *block, size_t) { free(block); }

Arena *arena_refusing_after(Arena *keeper, int blocks) {
    Arena *arena =
        arena_create(&(BlockSource){acquire, release, arena_copy(keeper, &blocks, 1, sizeof blocks)});
    require(arena);
    return arena;
}
