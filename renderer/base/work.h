// What the host lends to any long computation: memory, threads, an instruction set and a way to stop.
#pragma once

#include "renderer/base/arena.h"
#include "renderer/base/isa.h"

// `worker` is below Threads.count, and no two tasks of one parallel_for run with the same at once.
typedef void Task(void *context, size_t index, unsigned worker);

typedef struct Threads {
    // Runs task(context, i, worker) for each i below count, starting them in order, and returns when all
    // have ended. May be called from inside a task. Starts no further task once `stopped` is true.
    void (*run)(void *host, size_t count, Task *task, void *context);
    // True from the moment that the result is no longer wanted. Called from any thread; cheap.
    bool (*stopped)(void *host);
    void *host;
    unsigned count;
} Threads;

typedef struct TaskContext {
    Arena *arena;           // holds the results
    const Threads *threads; // NULL: the calling thread alone, never stopped
    Isa isa;
} TaskContext;

// Loops that can run for more than some 50 ms in one task, or outside any, ask this as they go.
static inline bool is_cancelled(const TaskContext *work) {
    return work->threads && work->threads->stopped(work->threads->host);
}

static inline unsigned get_thread_count(const TaskContext *work) {
    return work->threads ? work->threads->count : 1;
}

// The same threads and instruction set, with results in another arena.
static inline TaskContext context_with_arena(const TaskContext *work, Arena *arena) {
    return (TaskContext){arena, work->threads, work->isa};
}

// Returns `work` with a new arena for temporaries, on the same source. That arena is NULL if allocation
// fails.
[[nodiscard]] static inline TaskContext context_create_scratch(const TaskContext *work) {
    return context_with_arena(work, arena_create_beside(work->arena));
}

// Declares a TaskContext whose arena is destroyed when its variable goes out of scope.
#define SCOPED_CONTEXT [[gnu::cleanup(context_destroy_scoped)]] const TaskContext
static inline void context_destroy_scoped(const TaskContext *work) { arena_destroy(work->arena); }

// False if the work was stopped or its arena ran out, in which case the results are incomplete.
// A result must not depend on the number of threads, so tasks are cut by fixed sizes.
[[nodiscard]] static inline bool parallel_for(const TaskContext *work, size_t count, Task *task,
                                              void *context) {
    if (work->threads)
        work->threads->run(work->threads->host, count, task, context);
    else
        for (size_t i = 0; i < count; i++)
            task(context, i, 0);
    return !is_cancelled(work) && !arena_failed(work->arena);
}

// The items of task `index`, where `total` items are cut into chunks of `size`.
typedef struct Span {
    size_t begin, end;
} Span;

static inline size_t chunk_count(size_t total, size_t size) { return (total + size - 1) / size; }

static inline Span chunk_span(size_t index, size_t total, size_t size) {
    size_t begin = index * size;
    return (Span){begin, total - begin < size ? total : begin + size};
}
