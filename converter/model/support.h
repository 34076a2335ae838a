// Memory, errors and text for the model readers. The converter handles one file and exits, so a failure ends
// the process and no function here returns one.
#pragma once

#include "renderer/base/arena.h"
#include "renderer/base/bytes.h"
#include "renderer/base/memo.h"
#include "renderer/base/vec.h"

// Exits with a message that follows "cannot be read: ".
[[noreturn, gnu::format(printf, 1, 2)]]
void reject_file(const char *format, ...);

// Returns an arena that exits when memory runs out, so its allocations are never NULL.
Arena *arena_create_infallible(void);

// A growing array. Start with {}.
#define LIST(Type)                                                                                           \
    struct {                                                                                                 \
        Type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

// Appends the last argument to the LIST that `list` points to. Evaluates `list` several times.
#define LIST_APPEND(arena, list, ...)                                                                        \
    do {                                                                                                     \
        typeof(*(list)->items) appended_item = __VA_ARGS__;                                                  \
        (list)->items =                                                                                      \
            arena_grow(arena, (list)->items, &(list)->capacity, (list)->count + 1, sizeof appended_item);    \
        (list)->items[(list)->count++] = appended_item;                                                      \
    } while (false)

// Returns the value stored in `memo` under the `size` bytes of `key`, or NULL.
void *memo_get(Memo *memo, const void *key, size_t size);
// Stores `value` under the `size` bytes of `key`, unless that key has a value.
void memo_put(Memo *memo, const void *key, size_t size, const void *value);

static inline bool bytes_equal(Bytes a, Bytes b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_equal_string(Bytes bytes, const char *string) {
    return bytes_equal(bytes, bytes_of(string));
}

// Returns a NUL-terminated copy.
char *bytes_copy_string(Arena *arena, Bytes bytes);

// Parses the numbers in `text`, which are separated by white space and by `separator`. A word that is not a
// number, such as "1.#QNAN", gives NaN. Unless `separator` is ',', a comma is a decimal point.
double *parse_numbers(Arena *arena, Bytes text, char separator, size_t *count);

// Returns `value` as an index, or UINT32_MAX if it is negative, too large or NaN.
static inline uint32_t to_index(double value) {
    return value >= 0 && value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
}

static inline Vec3 vec3_from_doubles(const double *xyz) { return (Vec3){xyz[0], xyz[1], xyz[2]}; }

// Returns the transform that applies `inner` and then `outer`.
static inline Affine affine_compose(Affine outer, Affine inner) { return affine_multiply(&outer, &inner); }

// Returns whether the entries of `a` and `b` differ by at most `tolerance`.
bool affine_is_near(const Affine *a, const Affine *b, double tolerance);
