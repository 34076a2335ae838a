// Bytes that arrive in pieces, gathered under the memory budget.
#pragma once

#include "api/request.h"
#include "server/runtime/memory.h"

// Starts zeroed.
typedef struct Body {
    Arena *arena;
    uint8_t *data;
    size_t size, capacity;
} Body;

// Makes room for that many bytes in all. A body whose length is known is then never moved.
bool body_reserve(Body *body, Account *account, size_t capacity);
// The capacity that the body needs for `added` more bytes, which must not take it past `limit`.
size_t body_capacity_for(const Body *body, size_t added, size_t limit);
// There must be room.
void body_append(Body *body, const void *bytes, size_t size);
// Makes the bytes the whole of an empty body, without copying them.
void body_borrow(Body *body, Bytes bytes);
void body_free(Body *body);

static inline Bytes body_bytes(const Body *body) { return (Bytes){body->data, body->size}; }
