// One lock guards a hash table and the list of unused entries, and is never held while a value is built. An
// entry is listed before it has a value, so a second request for it waits rather than builds it again. A
// request pins what it gets until it ends, and is charged for that, so only unused entries are ever dropped.
#include "server/runtime/cache.h"

#include "api/base/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum { BUCKET_COUNT = 4096, STOP_CHECK_MS = 20 };

typedef struct Entry {
    Digest key;
    uint64_t stamp; // of its arena
    Account account;
    Arena *arena;
    const void *value;        // NULL while it is being built
    WorkItemControl *builder; // may be NULL
    bool is_awaited;
    size_t bytes;
    unsigned users;
    double last_used;
    LIST_ENTRY(Entry) in_bucket;
    TAILQ_ENTRY(Entry) in_unused;
} Entry;

typedef struct Pin {
    Entry *entry;
    size_t shared_bytes; // the entry's, if another request had pinned it already
    struct Pin *next;
} Pin;

typedef LIST_HEAD(Bucket, Entry) Bucket;

struct Cache {
    pthread_mutex_t lock;
    pthread_cond_t build_ended;
    size_t capacity;
    CacheStats stats;
    TAILQ_HEAD(, Entry) unused; // least recently used first
    size_t unused_count;
    Bucket buckets[BUCKET_COUNT];
};

static void entry_destroy(Entry *entry) {
    arena_destroy(entry->arena);
    free(entry);
}

static Bucket *bucket_of(Cache *cache, const Digest *key) {
    return &cache->buckets[(key->bytes[0] << 8 | key->bytes[1]) % BUCKET_COUNT];
}

static Entry *find(Cache *cache, const Digest *key) {
    Entry *entry = LIST_FIRST(bucket_of(cache, key));
    while (entry && memcmp(&entry->key, key, sizeof *key) != 0)
        entry = LIST_NEXT(entry, in_bucket);
    return entry;
}

static void mark_used(Cache *cache, Entry *entry) {
    if (entry->users++ > 0)
        return;
    TAILQ_REMOVE(&cache->unused, entry, in_unused);
    cache->unused_count--;
    cache->stats.unused_bytes -= entry->bytes;
}

static void mark_unused(Cache *cache, Entry *entry, double now) {
    if (--entry->users > 0)
        return;
    entry->last_used = now;
    TAILQ_INSERT_TAIL(&cache->unused, entry, in_unused);
    cache->unused_count++;
    cache->stats.unused_bytes += entry->bytes;
}

// Drops the least recently used entry, if the cache is too full or that was last used before `stale`.
static bool evict(Cache *cache, double stale) {
    pthread_mutex_lock(&cache->lock);
    Entry *entry = TAILQ_FIRST(&cache->unused);
    bool too_full = cache->unused_count > CACHE_MAX_UNUSED ||
                    (cache->unused_count > 1 && cache->stats.unused_bytes > cache->capacity);
    bool evicted = entry && (too_full || entry->last_used < stale);
    if (evicted) {
        mark_used(cache, entry);
        LIST_REMOVE(entry, in_bucket);
        cache->stats.entries--;
        cache->stats.bytes -= entry->bytes;
    }
    pthread_mutex_unlock(&cache->lock);
    if (evicted)
        entry_destroy(entry);
    return evicted;
}

static bool reclaim(void *cache) { return evict(cache, INFINITY); }

void cache_tick(Cache *cache, double now) {
    while (evict(cache, now - CACHE_KEEP_SECONDS)) {
    }
}

static void await_build(Cache *cache, Entry *entry) {
    if (entry->builder && !entry->is_awaited) {
        entry->is_awaited = true;
        entry->builder->awaited++;
    }
    if (entry->builder)
        work_item_control_hold(entry->builder, false);
    struct timespec until = clock_after(STOP_CHECK_MS);
    pthread_cond_timedwait(&cache->build_ended, &cache->lock, &until);
}

// The entry under the key, now in use. If it has no value it is new, and the caller must build it. NULL if
// the work was stopped while another request was building it.
static Entry *claim(Cache *cache, const Digest *key, const Lease *lease, const TaskContext *work,
                    size_t *shared_bytes) {
    pthread_mutex_lock(&cache->lock);
    Entry *entry;
    while ((entry = find(cache, key)) && !entry->value && !is_cancelled(work))
        await_build(cache, entry);
    if (entry && entry->value) {
        *shared_bytes = entry->users ? entry->bytes : 0;
        mark_used(cache, entry);
        cache->stats.hits++;
    } else if (!entry && (entry = malloc(sizeof *entry))) {
        *entry = (Entry){.key = *key, .stamp = ++cache->stats.misses, .builder = lease->control, .users = 1};
        LIST_INSERT_HEAD(bucket_of(cache, key), entry, in_bucket);
    } else {
        entry = NULL;
    }
    pthread_mutex_unlock(&cache->lock);
    return entry;
}

// Publishes an entry's value. With none, it withdraws the entry.
static void settle(Cache *cache, Entry *entry, const void *value) {
    pthread_mutex_lock(&cache->lock);
    if (entry->is_awaited)
        entry->builder->awaited--;
    if (value) {
        entry->value = value;
        entry->bytes = entry->account.held;
        cache->stats.entries++;
        cache->stats.bytes += entry->bytes;
    } else {
        LIST_REMOVE(entry, in_bucket);
    }
    pthread_cond_broadcast(&cache->build_ended);
    pthread_mutex_unlock(&cache->lock);
}

static const void *build_value(Entry *entry, Account *payer, CacheBuilder *build, void *context,
                               const TaskContext *work, Problem *problem) {
    entry->account = (Account){.memory = payer->memory, .payer = payer};
    entry->arena = account_arena(&entry->account);
    if (entry->arena)
        arena_set_stamp(entry->arena, entry->stamp);
    TaskContext in_entry = context_with_arena(work, entry->arena);
    const void *value = entry->arena ? build(context, &in_entry, problem) : NULL;
    payer->held -= entry->account.held;
    entry->account.payer = NULL;
    // What was built under a stop or a refusal may be incomplete, and must not be served to others.
    return value && !is_cancelled(work) && !entry->account.requested_bytes ? value : NULL;
}

const void *cache_get(Cache *cache, Lease *lease, const Digest *key, CacheBuilder *build, void *context,
                      const TaskContext *work, Problem *problem) {
    Pin *pin = ARENA_ARRAY(work->arena, Pin, 1);
    size_t shared_bytes = 0;
    Entry *entry = pin ? claim(cache, key, lease, work, &shared_bytes) : NULL;
    if (entry && !entry->value)
        settle(cache, entry, build_value(entry, lease->account, build, context, work, problem));
    if (!entry || !entry->value) {
        if (entry)
            entry_destroy(entry);
        problem_interrupted(problem);
        return NULL;
    }
    *pin = (Pin){entry, shared_bytes, lease->pins};
    lease->pins = pin;
    lease->account->held += entry->bytes;
    lease->account->shared += shared_bytes;
    return entry->value;
}

void cache_release(Cache *cache, Lease *lease) {
    double now = clock_seconds();
    pthread_mutex_lock(&cache->lock);
    for (; lease->pins; lease->pins = lease->pins->next) {
        lease->account->shared -= lease->pins->shared_bytes;
        lease->account->held -= lease->pins->entry->bytes;
        mark_unused(cache, lease->pins->entry, now);
    }
    pthread_mutex_unlock(&cache->lock);
    cache_tick(cache, now);
}

CacheStats cache_stats(Cache *cache) {
    pthread_mutex_lock(&cache->lock);
    CacheStats stats = cache->stats;
    pthread_mutex_unlock(&cache->lock);
    return stats;
}

Cache *cache_create(Memory *memory, size_t capacity) {
    Cache *cache = malloc(sizeof *cache);
    if (!cache)
        return NULL;
    *cache = (Cache){.lock = PTHREAD_MUTEX_INITIALIZER,
                     .build_ended = PTHREAD_COND_INITIALIZER,
                     .capacity = capacity,
                     .unused = TAILQ_HEAD_INITIALIZER(cache->unused)};
    memory_set_reclaimer(memory, reclaim, cache);
    return cache;
}

void cache_destroy(Cache *cache) {
    if (cache)
        cache_tick(cache, INFINITY);
    free(cache);
}
