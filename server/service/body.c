#include "server/service/body.h"

bool body_reserve(Body *body, Account *account, size_t capacity) {
    if (body->arena && capacity <= body->capacity)
        return true;
    Arena *arena = account_arena(account);
    uint8_t *data = arena ? arena_alloc(arena, capacity, 1) : NULL;
    if (!data) {
        arena_destroy(arena);
        return false;
    }
    if (body->size)
        memcpy(data, body->data, body->size);
    arena_destroy(body->arena);
    body->arena = arena;
    body->data = data;
    body->capacity = capacity;
    return true;
}

size_t body_capacity_for(const Body *body, size_t added, size_t limit) {
    size_t needed = body->size + added;
    if (needed <= body->capacity)
        return body->capacity;
    return needed < limit / 2 ? 2 * needed : limit;
}

void body_append(Body *body, const void *bytes, size_t size) {
    memcpy(body->data + body->size, bytes, size);
    body->size += size;
}

void body_borrow(Body *body, Bytes bytes) { body->data = (uint8_t *)bytes.data, body->size = bytes.size; }

void body_free(Body *body) {
    arena_destroy(body->arena);
    *body = (Body){};
}
