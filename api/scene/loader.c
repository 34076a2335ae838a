#include "api/scene/loader.h"

#include <inttypes.h>

bool loader_within(const Loader *loader, const Path *path, uint64_t amount, const char *what, uint64_t limit,
                   const char *flag) {
    return amount <= limit ||
           path_refuse(path, loader->reader.problem, "makes %" PRIu64 " %s, but %s allows %" PRIu64, amount,
                       what, flag, limit);
}

bool loader_has_room(const Loader *loader, const Path *path, uint64_t primitives) {
    return loader_within(loader, path, loader->primitive_count + primitives, "triangles, lines and points",
                         MIN(loader->limits->triangles, SCENE_MAX_PRIMITIVES), "--max-triangles");
}

uint64_t loader_room(const Loader *loader) {
    uint64_t limit = MIN(loader->limits->triangles, SCENE_MAX_PRIMITIVES);
    return MIN(limit - MIN(limit, loader->primitive_count), FACETS_MAX_TRIANGLES);
}

bool loader_can_make(const Loader *loader, const Path *path, uint64_t primitives) {
    return loader_has_room(loader, path, primitives) &&
           loader_within(loader, path, primitives, "triangles", FACETS_MAX_TRIANGLES, "one step of shaping");
}

void loader_key_add(Loader *loader, const void *bytes, size_t size) {
    uint8_t *room = arena_grow(loader->reader.arena, loader->key.bytes, &loader->key.capacity,
                               loader->key.size + size, 1);
    if (!room)
        return;
    memcpy(room + loader->key.size, bytes, size);
    loader->key.bytes = room;
    loader->key.size += size;
}

const void **loader_key_slot(Loader *loader, Memo *memo) {
    size_t size = loader->key.size;
    loader->key.size = 0;
    const void **slot = arena_failed(loader->reader.arena) ? NULL : memo_slot(memo, loader->key.bytes, size);
    if (!slot)
        loader_interrupted(loader);
    return slot;
}
