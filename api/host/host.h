// What the process lends to a request: a cache, its assets, the network, and limits.
#pragma once

#include "api/base/digest.h"
#include "api/base/limits.h"
#include "api/base/problem.h"
#include "renderer/base/bytes.h"

// Builds a value in the work's arena, or returns NULL with the problem set.
typedef const void *CacheBuilder(void *context, const TaskContext *work, Problem *problem);

// What the process offers to one request. Called from the request's own thread, but for `progress`.
typedef struct Host {
    void *self;
    // The value under a key, built at most once however many requests ask, and valid until this one ends.
    // A builder may itself call `cached`, but must not keep pointers into another entry.
    const void *(*cached)(void *self, const Digest *key, CacheBuilder *build, void *context,
                          Problem *problem);
    // Whether an asset is stored now. Asked by every request, since the cache outlives a deletion.
    bool (*has_asset)(void *self, const Digest *id);
    bool (*read_asset)(void *self, const Digest *id, Arena *arena, Bytes *bytes, Problem *problem);
    // The bytes at an http or https URL, or PROBLEM_FORBIDDEN. NULL if the host fetches nothing.
    bool (*fetch)(void *self, const char *url, Arena *arena, Bytes *bytes, Problem *problem);
    Limits limits;
    // Told from any thread what share of the pieces asked for in this call is done. May be NULL.
    void (*progress)(void *self, double share);
    // Estimates how long the request would have taken so far on an otherwise idle machine. NULL if there is
    // no timeout. A trace that could not meet `timeout_seconds` even there is rejected early.
    double (*get_exclusive_seconds)(void *self);
    double timeout_seconds;
} Host;
