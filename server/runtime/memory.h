// The memory budget. Every arena of the process takes its blocks here, and a returned block is kept for a
// few seconds, because the page faults of a fresh one cost as much as a small frame.
#pragma once

#include "renderer/base/arena.h"

#include <stdatomic.h>

typedef struct Memory Memory;

// One user's part of the budget. Start with {.memory = memory}.
typedef struct Account {
    Memory *memory;
    struct Account *payer; // counts what this one takes as its own too; may be NULL
    // Called on the last payer when `size` bytes cannot be allocated. Returns true to try again. May be NULL.
    bool (*wait_for_memory)(struct Account *account, size_t size);
    atomic_size_t held;
    atomic_size_t shared;          // the part of `held` that another account held first, and counts too
    atomic_size_t requested_bytes; // `held` plus the size of its latest failed allocation, or 0
} Account;

// Gives up some memory that is only kept in case it is wanted again. False if there is none.
typedef bool Reclaimer(void *context);

typedef struct MemoryUsage {
    size_t used;     // bytes in arenas
    size_t recycled; // bytes kept for the next arena; with `used`, never above the limit
} MemoryUsage;

Memory *memory_create(size_t limit);
void memory_destroy(Memory *memory);

// Asked before a block is refused. To be set before other threads use the memory.
void memory_set_reclaimer(Memory *memory, Reclaimer *reclaim, void *context);

// NULL if memory is refused. The account must outlive the arena.
Arena *account_arena(Account *account);
MemoryUsage memory_usage(Memory *memory);

// Returns to the system the blocks that nobody has wanted for MEMORY_RECYCLE_SECONDS before `now`.
enum { MEMORY_RECYCLE_SECONDS = 4 };
void memory_tick(Memory *memory, double now);
