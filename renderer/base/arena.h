// Memory with one lifetime: allocated piece by piece, from any thread, and dropped whole.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Where an arena gets its blocks, so that the host can recycle them and charge them to a budget.
typedef struct BlockSource {
    // A 64-byte-aligned block of at least *size bytes, with its real size in *size; or NULL.
    void *(*acquire)(void *host, size_t *size);
    void (*release)(void *host, void *block, size_t size);
    void *host;
} BlockSource;

typedef struct Arena Arena;

// A NULL source means the C heap. Both return NULL when memory is refused.
Arena *arena_create(const BlockSource *source);
// For temporaries: an arena with its own lifetime on the same source.
[[nodiscard]] Arena *arena_create_beside(const Arena *arena);
void arena_destroy(Arena *arena);

// Declares an `Arena *` that is destroyed when its variable goes out of scope. It may be NULL.
#define SCOPED_ARENA [[gnu::cleanup(arena_destroy_scoped)]] Arena *const
static inline void arena_destroy_scoped(Arena *const *arena) { arena_destroy(*arena); }

// NULL when memory is refused or count * size overflows, never for a count of 0.
// Aligned to 16 bytes, and to 64 from 256 bytes up.
[[nodiscard]] void *arena_alloc(Arena *arena, size_t count, size_t size);
[[nodiscard]] void *arena_alloc_zeroed(Arena *arena, size_t count, size_t size);
[[nodiscard]] void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
[[gnu::format(printf, 2, 3)]]
char *arena_printf(Arena *arena, const char *format, ...);

#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))
#define ARENA_ZEROED(arena, Type, count) ((Type *)arena_alloc_zeroed(arena, count, sizeof(Type)))

// Room for `needed` items: `items` itself if *capacity is enough, else a copy of at least twice the size.
[[nodiscard]] void *arena_grow(Arena *arena, void *items, size_t *capacity, size_t needed, size_t size);

// Whether any allocation was refused. Lets parallel tasks give up without a flag of their own.
bool arena_failed(const Arena *arena);
// Makes arena_failed true, for a task whose temporaries were refused elsewhere.
void arena_fail(Arena *arena);
// Bytes held from the source.
size_t arena_size(const Arena *arena);

// A host that keeps an arena between requests gives it a number that no other will ever have, so that what is
// derived from its contents can be kept too. 0 for all other arenas.
void arena_set_stamp(Arena *arena, uint64_t stamp);
uint64_t arena_stamp(const Arena *arena);
