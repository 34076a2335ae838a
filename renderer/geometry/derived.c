// A result is kept where its mesh is: with the host if the mesh's arena has a stamp, in the cache's own arena
// if the mesh is there, and else with the frame.
#include "renderer/geometry/derived.h"

#include <stdlib.h>

// Smaller meshes of one asset share an entry, so that a model of many parts cannot flush the host's cache.
enum { MIN_PRIMITIVES_ALONE = 1 << 16 };

typedef struct Key {
    const Derivation *derivation;
    MeshKey mesh;
} Key;

// A mesh without its result yet.
typedef struct Missing {
    const Mesh *mesh;
    Key key;
    bool lasts, alone; // whether it outlives the frame, and has an entry to itself
    const void **slot;
} Missing;

// Meshes whose results are built and kept together.
typedef struct Group {
    const Missing *items;
    size_t count;
    const TaskContext *work;
    char *results;
} Group;

static void build_result(void *context, size_t index, unsigned) {
    const Group *group = context;
    const Derivation *derivation = group->items->key.derivation;
    if (!derivation->build(group->results + index * derivation->size, group->items[index].mesh, group->work))
        arena_fail(group->work->arena);
}

static const void *build_group(void *context, const TaskContext *work) {
    Group *group = context;
    group->work = work;
    group->results = arena_alloc(work->arena, group->count, group->items->key.derivation->size);
    return group->results && parallel_for(work, group->count, build_result, group) ? group->results : NULL;
}

static const char *results_of_group(Group *group, const DerivedCache *cache, const TaskContext *work) {
    if (!cache || !group->items->lasts)
        return build_group(group, work);
    if (!group->items->key.mesh.stamp) {
        TaskContext lasting = context_with_arena(work, cache->results.arena);
        return build_group(group, &lasting);
    }
    Key *keys = ARENA_ARRAY(work->arena, Key, group->count);
    if (!keys)
        return NULL;
    for (size_t i = 0; i < group->count; i++)
        keys[i] = group->items[i].key;
    return cache->keep(cache->host, (Bytes){(const uint8_t *)keys, group->count * sizeof *keys}, build_group,
                       group);
}

static int compare_missing(const void *first, const void *second) {
    const Missing *a = first, *b = second;
    const uint64_t ranks[2][4] = {{a->lasts, a->key.mesh.stamp, a->alone, a->key.mesh.address},
                                  {b->lasts, b->key.mesh.stamp, b->alone, b->key.mesh.address}};
    for (int i = 0; i < 4; i++)
        if (ranks[0][i] != ranks[1][i])
            return ranks[0][i] < ranks[1][i] ? -1 : 1;
    return 0;
}

static bool joins(const Missing *next, const Missing *first) {
    return next->lasts == first->lasts && next->key.mesh.stamp == first->key.mesh.stamp && !next->alone;
}

static bool build_missing(Missing *missing, size_t count, const DerivedCache *cache,
                          const TaskContext *work) {
    qsort(missing, count, sizeof *missing, compare_missing);
    for (const Missing *next = missing, *end = missing + count; next < end;) {
        Group group = {next, .count = 1};
        while (next + group.count < end && joins(next + group.count, next))
            group.count++;
        const char *results = results_of_group(&group, cache, work);
        if (!results)
            return false;
        for (size_t i = 0; i < group.count; i++, next++)
            *next->slot = results + i * next->key.derivation->size;
    }
    return true;
}

// Finds where each mesh's result is kept, and builds those that are not there yet.
static bool fill_slots(const void ***slots, const Mesh *const *meshes, size_t count,
                       const Derivation *derivation, DerivedCache *cache, const TaskContext *work) {
    Memo of_frame = {.arena = work->arena};
    Missing *missing = NULL;
    size_t missing_count = 0, capacity = 0;
    for (size_t i = 0; i < count; i++) {
        const Mesh *mesh = meshes[i];
        if (!mesh)
            continue;
        Key key = {derivation, mesh_key(mesh)};
        bool lasts = cache && (key.mesh.stamp || mesh->arena == cache->results.arena);
        const void **slot = slots[i] = memo_slot(lasts ? &cache->results : &of_frame, &key, sizeof key);
        if (!slot || is_cancelled(work))
            return false;
        if (*slot)
            continue;
        *slot = mesh; // so that it is listed only once
        if (!(missing = arena_grow(work->arena, missing, &capacity, missing_count + 1, sizeof *missing)))
            return false;
        bool alone = lasts && key.mesh.stamp && mesh->primitive_count >= MIN_PRIMITIVES_ALONE;
        missing[missing_count++] = (Missing){mesh, key, lasts, alone, slot};
    }
    return !missing || build_missing(missing, missing_count, cache, work);
}

const void **meshes_derive(const Mesh *const *meshes, size_t count, const Derivation *derivation,
                           DerivedCache *cache, const TaskContext *work) {
    const void ***slots = ARENA_ZEROED(work->arena, const void **, count);
    const void **results = ARENA_ARRAY(work->arena, const void *, count);
    if (!slots || !results || !fill_slots(slots, meshes, count, derivation, cache, work))
        return NULL;
    for (size_t i = 0; i < count; i++)
        results[i] = slots[i] ? *slots[i] : NULL;
    return results;
}
