// The worker pool and the bounded queue in front of it. A work item is a request, or one task of a job. One
// item alone gets every core. Under load, cores and queue slots are shared equally between clients, and each
// client's items that have run least go first.
#pragma once

#include "server/runtime/client.h"
#include "server/runtime/fork_join.h"

#include <sys/queue.h>

typedef struct Pool Pool;

typedef enum WorkItemEnd {
    ITEM_NOT_STOPPED,
    ITEM_ABANDONED,       // its result is no longer needed
    ITEM_OVERDUE,         // it reached `timeout_seconds` with the machine mostly to itself
    ITEM_STARVED,         // it reached `timeout_seconds` because of other items
    ITEM_SHED_FOR_QUEUE,  // its queue slot went to a client with fewer
    ITEM_SHED_FOR_MEMORY, // its memory went to a client with less
} WorkItemEnd;

typedef struct WorkItem {
    // Returns false to be run again from the start, once no long item of its client runs and `is_ready`
    // agrees.
    bool (*run)(struct WorkItem *item, const Threads *threads);
    bool (*is_ready)(const struct WorkItem *item); // must not call the pool
    // Called once, on any thread, and hands the item back. An item that is stopped in the queue never runs.
    void (*finish)(struct WorkItem *item);
    ClientId client;
    // A background item takes no queue slot, is not counted in PoolLoad, and yields to foreground items.
    bool is_background;
    // Measured from submission for a foreground item, and in `served` for a background item.
    double timeout_seconds;

    // The rest starts zeroed, and only the pool writes it.
    _Atomic WorkItemEnd end;
    WorkItemControl control;
    double submitted;         // on clock_seconds
    double served;            // seconds during which it had a core
    double exclusive_seconds; // the same, weighted by its fraction of the machine
    unsigned attempts;        // number of times that it was started
    bool has_thread, has_core, has_slot;
    struct ClientLoad *client_load;
    TAILQ_ENTRY(WorkItem) link;
} WorkItem;

typedef struct PoolLoad {
    unsigned running, waiting;
} PoolLoad;

// `queue_length` foreground items may wait for a core. Returns NULL on failure.
[[nodiscard]] Pool *pool_create(unsigned core_count, unsigned queue_length);
// Every item must have finished.
void pool_destroy(Pool *pool);

// If the queue is full, sheds the newest item of the client that holds the most slots. Returns false if that
// is the item's own client.
[[nodiscard]] bool pool_submit(Pool *pool, WorkItem *item);
// Whether pool_submit would now admit a foreground item of `client`.
bool pool_has_slot(Pool *pool, ClientId client);
PoolLoad pool_get_load(Pool *pool);
// Estimates how long a running item would have taken so far, had it been alone.
double pool_get_exclusive_seconds(Pool *pool, const WorkItem *item);

// Timeouts and preemption are as exact as the calls of pool_tick are frequent.
enum { POOL_TICK_MS = 20 };
void pool_tick(Pool *pool);

// Stops an item, which still finishes as usual. Only the first reason counts.
void work_item_stop(WorkItem *item, WorkItemEnd reason);
