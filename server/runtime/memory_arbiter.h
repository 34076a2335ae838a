// Decides who gives up memory when the budget is exhausted. In this order:
//   1. for a request, its own client's job tasks
//   2. the client that holds the most, if that is more than the requester's client would hold
//   3. slow transfers of the requester's client, or of one that holds more than that client's other calls
#pragma once

#include "server/runtime/client.h"
#include "server/runtime/memory.h"

#include <pthread.h>
#include <sys/queue.h>

typedef struct MemoryHolder {
    const Account *account;
    ClientId client;
    bool is_background;
    // Makes the holder release its memory soon. Called on any thread, perhaps repeatedly, and must not block.
    void (*evict)(void *context);
    void *context;
    // On clock_seconds: from when it counts as a slow transfer, unless it makes progress. 0 if it is no
    // transfer.
    _Atomic double slow_after;

    // The rest starts zeroed, and only the arbiter writes it.
    bool is_registered, is_evicted;
    LIST_ENTRY(MemoryHolder) link;
} MemoryHolder;

// Initialize with {.lock = PTHREAD_MUTEX_INITIALIZER}.
typedef struct MemoryArbiter {
    pthread_mutex_t lock;
    LIST_HEAD(, MemoryHolder) holders;
} MemoryArbiter;

void arbiter_add_holder(MemoryArbiter *arbiter, MemoryHolder *holder);
void arbiter_remove_holder(MemoryArbiter *arbiter, MemoryHolder *holder);

// Evicts other holders until `size` bytes are about to be released, as far as `requester` is entitled to
// them. Returns true if memory is about to be released, so that the failed allocation is worth retrying.
bool arbiter_request_memory(MemoryArbiter *arbiter, const MemoryHolder *requester, size_t size);
