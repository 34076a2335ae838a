// A growable array in an arena. A zeroed List is empty.
#pragma once

#include "renderer/base/arena.h"

#include <string.h>

typedef struct List {
    void *items;
    size_t count, capacity;
} List;

#define LIST_AT(Type, list, index) ((Type *)(list).items + (index))

// Appends `count` items of `size` bytes. Returns false on allocation failure.
[[nodiscard]] static inline bool list_append(List *list, const void *items, size_t count, size_t size,
                                             Arena *arena) {
    if (count == 0)
        return true;
    char *grown = list->count + count <= list->capacity
                      ? list->items
                      : arena_grow(arena, list->items, &list->capacity, list->count + count, size);
    if (!grown)
        return false;
    memcpy(grown + list->count * size, items, count * size);
    list->items = grown, list->count += count;
    return true;
}
