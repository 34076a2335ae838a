#include "server/store/store.h"

enum { PAGE_SIZE = 1000 };

bool digest_list_append(DigestList *list, const Digest *digest, Arena *arena) {
    Digest *items = arena_grow(arena, list->items, &list->capacity, list->count + 1, sizeof *items);
    if (!items)
        return false;
    list->items = items;
    items[list->count++] = *digest;
    return true;
}

bool digest_list_contains(const DigestList *list, const Digest *digest) {
    for (size_t i = 0; i < list->count; i++)
        if (memcmp(&list->items[i], digest, sizeof *digest) == 0)
            return true;
    return false;
}

void store_visit(Store *store, BlobVisitor *visit, void *context, const TaskContext *work) {
    Blob blobs[PAGE_SIZE];
    Digest last;
    size_t count = PAGE_SIZE;
    for (const Digest *after = NULL;
         count == PAGE_SIZE && store->list(store, after, work, blobs, &count) == 0; after = &last)
        for (size_t i = 0; i < count; i++) {
            if (is_cancelled(work) || !visit(context, &blobs[i]))
                return;
            last = blobs[i].id;
        }
}

bool retention_includes(Retention *retention, const Digest *id) {
    const StoreConfig *config = &retention->store->config;
    if (config->list_retained && !retention->is_loaded) {
        retention->is_loaded = true;
        retention->arena = arena_create(NULL);
        retention->has_failed =
            !retention->arena ||
            config->list_retained(config->retained_context, retention->arena, &retention->ids) != 0;
    }
    return retention->has_failed || digest_list_contains(&retention->ids, id);
}
