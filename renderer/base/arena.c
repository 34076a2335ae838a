// A list of blocks, from which memory is cut by moving a pointer. The arena itself lives in the first block,
// so it has no memory but its source's.
#include "renderer/base/arena.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdckdint.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// AddressSanitizer sees only whole blocks unless it is told where each allocation ends.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { RED_ZONE = 0 };
#endif

enum { CACHE_LINE = 64, FIRST_BLOCK = 16 << 10, LARGEST_SHARED_BLOCK = 2 << 20 };

typedef struct Block {
    alignas(CACHE_LINE) struct Block *next;
    size_t size, used;
} Block;

struct Arena {
    BlockSource source;
    pthread_mutex_t lock;
    Block *blocks;  // newest first; the last one holds this struct
    Block *current; // the one that small allocations share
    atomic_size_t size;
    atomic_bool failed;
    uint64_t stamp;
};

static size_t round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

static void *heap_acquire(void *, size_t *size) {
    *size = round_up(*size, CACHE_LINE);
    return aligned_alloc(CACHE_LINE, *size);
}

static void heap_release(void *, void *block, size_t) { free(block); }

static Block *block_acquire(const BlockSource *source, size_t size, Block *next) {
    Block *block = source->acquire(source->host, &size);
    if (!block)
        return NULL;
    *block = (Block){.next = next, .size = size, .used = sizeof(Block)};
    ASAN_POISON_MEMORY_REGION(block + 1, size - sizeof(Block));
    return block;
}

static void *block_take(Block *block, size_t bytes) {
    size_t start = round_up(block->used, bytes < 256 ? 16 : CACHE_LINE);
    if (start + bytes + RED_ZONE > block->size)
        return NULL;
    block->used = start + bytes + RED_ZONE;
    ASAN_UNPOISON_MEMORY_REGION((char *)block + start, bytes);
    return (char *)block + start;
}

Arena *arena_create(const BlockSource *source) {
    BlockSource chosen = source ? *source : (BlockSource){heap_acquire, heap_release, NULL};
    Block *block = block_acquire(&chosen, FIRST_BLOCK, NULL);
    if (!block)
        return NULL;
    Arena *arena = block_take(block, sizeof(Arena));
    *arena = (Arena){.source = chosen, .blocks = block, .current = block, .size = block->size};
    pthread_mutex_init(&arena->lock, NULL);
    return arena;
}

Arena *arena_create_beside(const Arena *arena) { return arena_create(&arena->source); }

void arena_destroy(Arena *arena) {
    if (!arena)
        return;
    BlockSource source = arena->source;
    pthread_mutex_destroy(&arena->lock);
    for (Block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        ASAN_UNPOISON_MEMORY_REGION(block, block->size);
        source.release(source.host, block, block->size);
    }
}

// Shared blocks double in size. A large allocation gets its own, so the shared one is not abandoned.
static void *take_from_new_block(Arena *arena, size_t bytes) {
    size_t shared =
        arena->current->size < LARGEST_SHARED_BLOCK ? 2 * arena->current->size : LARGEST_SHARED_BLOCK;
    bool alone = bytes > shared / 4;
    Block *block =
        block_acquire(&arena->source, alone ? sizeof(Block) + bytes + RED_ZONE : shared, arena->blocks);
    if (!block)
        return NULL;
    arena->blocks = block;
    arena->size += block->size;
    if (!alone)
        arena->current = block;
    return block_take(block, bytes);
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    void *memory = NULL;
    if (!ckd_mul(&bytes, count, size) && bytes < SIZE_MAX / 4) {
        pthread_mutex_lock(&arena->lock);
        memory = block_take(arena->current, bytes);
        if (!memory)
            memory = take_from_new_block(arena, bytes);
        pthread_mutex_unlock(&arena->lock);
    }
    if (!memory)
        arena->failed = true;
    return memory;
}

void *arena_alloc_zeroed(Arena *arena, size_t count, size_t size) {
    void *memory = arena_alloc(arena, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *memory = arena_alloc(arena, count, size);
    return memory && count ? memcpy(memory, items, count * size) : memory;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, size, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void *arena_grow(Arena *arena, void *items, size_t *capacity, size_t needed, size_t size) {
    if (items && needed <= *capacity)
        return items;
    size_t grown = needed > 2 * *capacity + 8 ? needed : 2 * *capacity + 8;
    void *larger = arena_alloc(arena, grown, size);
    if (!larger)
        return NULL;
    if (items)
        memcpy(larger, items, *capacity * size);
    *capacity = grown;
    return larger;
}

bool arena_failed(const Arena *arena) { return arena->failed; }

void arena_fail(Arena *arena) { arena->failed = true; }

size_t arena_size(const Arena *arena) { return arena->size; }

void arena_set_stamp(Arena *arena, uint64_t stamp) { arena->stamp = stamp; }

uint64_t arena_stamp(const Arena *arena) { return arena->stamp; }
