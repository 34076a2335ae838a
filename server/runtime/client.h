// The unit of fairness. Workers, queue slots, memory and job tasks are shared equally between clients.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

// A hash of an API key's identity or of a network address. Local calls all have 0.
typedef uint64_t ClientId;

// The part of a ClientId that a job's id keeps, and which so links a client's job tasks to its requests.
static inline uint16_t client_get_short_id(ClientId client) { return (uint16_t)client; }

constexpr unsigned CLIENT_SLOTS_PER_FREE_SLOT = 8;

// Admission to slots that cannot be taken back once given. One client may fill about 8/9 of them, so that
// there is always room for another.
static inline bool client_may_take_slot(size_t client_count, size_t total_count, size_t capacity) {
    return total_count < capacity && client_count < CLIENT_SLOTS_PER_FREE_SLOT * (capacity - total_count);
}

// A quantity, in total and by client. Clients whose ids collide are counted together. Starts zeroed.
enum { CLIENT_COUNTER_BUCKETS = 2048 };
typedef struct ClientCounter {
    atomic_size_t total, buckets[CLIENT_COUNTER_BUCKETS];
} ClientCounter;

static inline size_t client_counter_get(const ClientCounter *counter, ClientId client) {
    return counter->buckets[client % CLIENT_COUNTER_BUCKETS];
}

static inline void client_counter_add(ClientCounter *counter, ClientId client, ptrdiff_t amount) {
    counter->total += (size_t)amount;
    counter->buckets[client % CLIENT_COUNTER_BUCKETS] += (size_t)amount;
}
