// Stable radix sort, for keys that carry their payload in the low half.
#pragma once

#include "renderer/base/arena.h"

#include <stdint.h>

static inline uint64_t sort_key(uint32_t rank, uint32_t payload) { return (uint64_t)rank << 32 | payload; }

// Ascending by rank. `spare` has room for as many keys. Returns whichever of the two holds the result.
uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, size_t count);

// Room for `count` keys and their spare in a new arena, which the caller destroys. If that is refused, the
// result is NULL and `owner` has failed.
[[nodiscard]] uint64_t *sort_keys_alloc(Arena *owner, size_t count, Arena **scratch);

// Inserts `value` into the ascending array `values` of `count` items, and drops the greatest.
static inline void insert_if_least(double *values, size_t count, double value) {
    if (value >= values[count - 1])
        return;
    size_t i = count - 1;
    for (; i > 0 && values[i - 1] > value; i--)
        values[i] = values[i - 1];
    values[i] = value;
}
