#include "renderer/base/sort.h"

static void insertion_sort(uint64_t *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        size_t j = i;
        for (; j > 0 && keys[j - 1] >> 32 > key >> 32; j--)
            keys[j] = keys[j - 1];
        keys[j] = key;
    }
}

uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, size_t count) {
    if (count <= 48) {
        insertion_sort(keys, count);
        return keys;
    }
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= keys[i] ^ keys[0];
    for (int shift = 32; shift < 64; shift += 8) {
        if ((differing >> shift & 255) == 0)
            continue;
        size_t next[257] = {};
        for (size_t i = 0; i < count; i++)
            next[(keys[i] >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[next[keys[i] >> shift & 255]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

uint64_t *sort_keys_alloc(Arena *owner, size_t count, Arena **scratch) {
    *scratch = arena_create_beside(owner);
    uint64_t *keys = *scratch ? ARENA_ARRAY(*scratch, uint64_t, 2 * count) : NULL;
    if (!keys)
        arena_fail(owner);
    return keys;
}
