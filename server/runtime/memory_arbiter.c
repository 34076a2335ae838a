#include "server/runtime/memory_arbiter.h"

#include "api/base/clock.h"

// Evicting a smaller holder would free next to nothing. This also bounds the quadratic search by the budget.
enum { MIN_EVICTED_BYTES = 128 << 10 };

void arbiter_add_holder(MemoryArbiter *arbiter, MemoryHolder *holder) {
    pthread_mutex_lock(&arbiter->lock);
    LIST_INSERT_HEAD(&arbiter->holders, holder, link);
    holder->is_registered = true;
    pthread_mutex_unlock(&arbiter->lock);
}

void arbiter_remove_holder(MemoryArbiter *arbiter, MemoryHolder *holder) {
    pthread_mutex_lock(&arbiter->lock);
    LIST_REMOVE(holder, link);
    holder->is_registered = false;
    pthread_mutex_unlock(&arbiter->lock);
}

static size_t get_held_bytes(const MemoryHolder *holder) {
    size_t shared = holder->account->shared, held = holder->account->held;
    return held > shared ? held - shared : 0;
}

static bool is_same_client(const MemoryHolder *a, const MemoryHolder *b) {
    return a->is_background == b->is_background
               ? a->client == b->client
               : client_get_short_id(a->client) == client_get_short_id(b->client);
}

// Leaves out what evicted holders are about to release.
static size_t get_client_bytes(const MemoryArbiter *arbiter, const MemoryHolder *member) {
    size_t bytes = 0;
    const MemoryHolder *holder;
    LIST_FOREACH(holder, &arbiter->holders, link) {
        bytes += is_same_client(holder, member) && !holder->is_evicted ? get_held_bytes(holder) : 0;
    }
    return bytes;
}

// Of equal candidates, returns the newest holder.
static MemoryHolder *find_victim(const MemoryArbiter *arbiter, const MemoryHolder *requester, size_t size) {
    size_t own_bytes = get_client_bytes(arbiter, requester), max_bytes = own_bytes + size;
    double now = clock_seconds();
    MemoryHolder *holder, *largest = NULL, *slow = NULL;
    LIST_FOREACH(holder, &arbiter->holders, link) {
        if (holder == requester || holder->is_evicted || get_held_bytes(holder) < MIN_EVICTED_BYTES)
            continue;
        bool is_own = is_same_client(holder, requester);
        if (is_own && holder->is_background && !requester->is_background)
            return holder;
        size_t client_bytes = is_own ? 0 : get_client_bytes(arbiter, holder);
        if (client_bytes > max_bytes)
            largest = holder, max_bytes = client_bytes;
        double slow_after = holder->slow_after;
        if (!slow && slow_after && now > slow_after && !requester->is_background &&
            (is_own || client_bytes + get_held_bytes(requester) > own_bytes))
            slow = holder;
    }
    return largest ? largest : slow;
}

bool arbiter_request_memory(MemoryArbiter *arbiter, const MemoryHolder *requester, size_t size) {
    pthread_mutex_lock(&arbiter->lock);
    size_t pending_bytes = 0;
    MemoryHolder *holder;
    LIST_FOREACH(holder, &arbiter->holders, link) {
        // A render may have become a slow download just as it was evicted, so it is evicted again.
        if (holder->is_evicted && holder != requester && get_held_bytes(holder) >= MIN_EVICTED_BYTES) {
            holder->evict(holder->context);
            pending_bytes += get_held_bytes(holder);
        }
    }
    while (pending_bytes < size && !requester->is_evicted &&
           (holder = find_victim(arbiter, requester, size))) {
        pending_bytes += get_held_bytes(holder);
        holder->is_evicted = true;
        holder->evict(holder->context);
    }
    pthread_mutex_unlock(&arbiter->lock);
    return pending_bytes > 0;
}
