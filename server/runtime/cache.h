// Decoded assets and what is derived from them: each built once, shared while in use, and dropped least
// recently used first.
#pragma once

#include "api/host/host.h"
#include "server/runtime/fork_join.h"
#include "server/runtime/memory.h"

typedef struct Cache Cache;

// The entries that one request uses. Start with {.account = account}.
typedef struct Lease {
    Account *account;         // counts them as held while they are in use
    WorkItemControl *control; // keeps the request running while another waits for what it builds; may be NULL
    struct Pin *pins;         // in the request's arena
} Lease;

typedef struct CacheStats {
    uint64_t hits, misses;
    size_t entries, bytes;
    size_t unused_bytes; // in entries that no request uses
} CacheStats;

// Entries that are not in use are kept up to `capacity` bytes, and within these bounds. The one used last is
// kept whatever its size. All give way when the memory is needed.
enum { CACHE_MAX_UNUSED = 1024, CACHE_KEEP_SECONDS = 600 };
Cache *cache_create(Memory *memory, size_t capacity);
void cache_destroy(Cache *cache);

// As Host.cached. If the request that is building an entry fails, one that waits for it takes over.
[[nodiscard]] const void *cache_get(Cache *cache, Lease *lease, const Digest *key, CacheBuilder *build,
                                    void *context, const TaskContext *work, Problem *problem);
void cache_release(Cache *cache, Lease *lease);

CacheStats cache_stats(Cache *cache);
void cache_tick(Cache *cache, double now);
