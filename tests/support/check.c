#include "tests/support/check.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

void check_failed(const char *condition, const char *file, int line) {
    _assert_true(0, condition, file, line);
    abort();
}

void check_near(double actual, double expected, double tolerance, const char *what, const char *file,
                int line) {
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%s is %.9g, not within %.3g of %.9g\n", what, actual, tolerance, expected);
    check_failed(what, file, line);
}

typedef struct Loop {
    Task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_uint workers;
} Loop;

static void *take_tasks(void *argument) {
    Loop *loop = argument;
    unsigned worker = loop->workers++;
    for (size_t i = loop->next++; i < loop->count; i = loop->next++)
        loop->task(loop->context, i, worker);
    return NULL;
}

enum { MAX_THREADS = 16 };

static void run_on_new_threads(void *host, size_t count, Task *task, void *context) {
    const Threads *threads = host;
    Loop loop = {.task = task, .context = context, .count = count};
    pthread_t started[MAX_THREADS];
    unsigned helpers = 0;
    while (helpers + 1 < threads->count && helpers + 1 < count)
        if (pthread_create(&started[helpers++], NULL, take_tasks, &loop) != 0)
            abort();
    take_tasks(&loop);
    for (unsigned i = 0; i < helpers; i++)
        pthread_join(started[i], NULL);
}

static bool never(void *) { return false; }

const Threads *threads_for_test(Arena *arena, unsigned count) {
    Threads *threads = ARENA_ARRAY(arena, Threads, 1);
    require(threads && count <= MAX_THREADS);
    *threads = (Threads){run_on_new_threads, never, threads, count};
    return threads;
}

// The top half of Knuth's 64-bit linear congruential generator.
uint32_t random_bits(Random *random) {
    random->state = random->state * 6364136223846793005u + 1442695040888963407u;
    return random->state >> 32;
}

double random_between(Random *random, double low, double high) {
    return low + (high - low) * (random_bits(random) * 0x1p-32);
}
