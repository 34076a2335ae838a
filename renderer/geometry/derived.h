// What is derived from a mesh alone, such as its BVH or its edges, is built once for as long as that mesh
// lives: a frame, a request, or its stay in the host's cache.
#pragma once

#include "renderer/base/bytes.h"
#include "renderer/base/memo.h"
#include "renderer/geometry/mesh.h"

// One kind of derived data. It is a static constant, whose address names it.
typedef struct Derivation {
    size_t size; // of a result
    // In the work's arena. False if the work was stopped or memory was refused.
    bool (*build)(void *result, const Mesh *mesh, const TaskContext *work);
} Derivation;

// Builds in the work's arena. NULL if the work was stopped or memory was refused.
typedef const void *DerivedBuilder(void *context, const TaskContext *work);

// Start with `host`, `keep` and {.arena = arena}, where the arena is the one that outlives the scene's
// frames. For one thread.
typedef struct DerivedCache {
    void *host;
    // What was built under that key before, or else is built now and kept. May be NULL if no arena has a
    // stamp.
    const void *(*keep)(void *host, Bytes key, DerivedBuilder *build, void *context);
    Memo results;
} DerivedCache;

// The result for each mesh, or NULL for one that is NULL, in an array in the work's arena. `cache` may be
// NULL. Returns NULL if the work was stopped or memory was refused, and the cache is then of no further use.
[[nodiscard]] const void **meshes_derive(const Mesh *const *meshes, size_t count,
                                         const Derivation *derivation, DerivedCache *cache,
                                         const TaskContext *work);
