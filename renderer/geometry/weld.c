// All threads fill one open-addressed table. Each slot keeps the lowest index that has reached it, so the
// outcome depends neither on their order nor on the hash.
#include "renderer/geometry/weld.h"

#include "renderer/base/spans.h"

#include <stdatomic.h>
#include <string.h>

enum { CHUNK = 1 << 15, PREFETCH_DISTANCE = 16 };
constexpr uint32_t VACANT = UINT32_MAX;

typedef struct Weld {
    const float *positions;
    size_t count, slot_count;
    _Atomic uint32_t *slots;
    uint32_t *found; // for each vertex: the slot to try first, then its slot, then the result
} Weld;

// The table's address salts the hash, so that no file can be made to collide.
static uint32_t first_slot(const Weld *weld, const float *position) {
    uint64_t hash = (uintptr_t)weld->slots;
    for (int axis = 0; axis < 3; axis++) {
        float coordinate = position[axis] + 0.0f; // -0 becomes 0
        uint32_t bits;
        memcpy(&bits, &coordinate, sizeof bits);
        hash = (hash ^ hash >> 32 ^ bits) * 0x9E3779B97F4A7C15u;
    }
    return (hash >> 32) * weld->slot_count >> 32;
}

static bool same_position(const Weld *weld, size_t i, size_t j) {
    const float *a = weld->positions + 3 * i, *b = weld->positions + 3 * j;
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static uint32_t insert(const Weld *weld, uint32_t vertex, uint32_t slot) {
    for (;;) {
        uint32_t held = atomic_load_explicit(&weld->slots[slot], memory_order_relaxed);
        if (held != VACANT && !same_position(weld, held, vertex))
            slot = slot + 1 < weld->slot_count ? slot + 1 : 0;
        else if (held < vertex || atomic_compare_exchange_weak(&weld->slots[slot], &held, vertex))
            return slot;
    }
}

static void clear_slots(void *context, Span span) {
    const Weld *weld = context;
    memset((void *)(weld->slots + span.begin), 0xFF, (span.end - span.begin) * sizeof(uint32_t));
}

static void insert_vertices(void *context, Span span) {
    const Weld *weld = context;
    for (size_t i = span.begin; i < span.end; i++)
        weld->found[i] = first_slot(weld, weld->positions + 3 * i);
    for (size_t i = span.begin; i < span.end; i++) {
        if (i + PREFETCH_DISTANCE < span.end)
            __builtin_prefetch((const void *)&weld->slots[weld->found[i + PREFETCH_DISTANCE]], 1);
        weld->found[i] = insert(weld, i, weld->found[i]);
    }
}

static void read_slots(void *context, Span span) {
    const Weld *weld = context;
    for (size_t i = span.begin; i < span.end; i++)
        weld->found[i] = atomic_load_explicit(&weld->slots[weld->found[i]], memory_order_relaxed);
}

uint32_t *weld_positions(const float *positions, uint32_t count, const TaskContext *work) {
    Weld weld = {positions, count, count < UINT32_MAX / 2 ? 2 * (size_t)count : UINT32_MAX, NULL, NULL};
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    weld.slots = scratch ? ARENA_ARRAY(scratch, _Atomic uint32_t, weld.slot_count) : NULL;
    weld.found = ARENA_ARRAY(work->arena, uint32_t, count);
    bool done = weld.slots && weld.found && for_each_span(work, weld.slot_count, CHUNK, clear_slots, &weld) &&
                for_each_span(work, count, CHUNK, insert_vertices, &weld) &&
                for_each_span(work, count, CHUNK, read_slots, &weld);
    return done ? weld.found : NULL;
}
