// An order for triangles that a file lists at random, in which neighbours follow each other. Without it no
// vertex is shared, and every later step misses the cache at every corner.
#pragma once

#include "api/import/common/reader.h"

typedef struct Soup {
    size_t triangle_count;
    Vec3 (*point)(const void *context, size_t corner); // called from any thread
    const void *context;
} Soup;

// Sets *order to the triangles' numbers along a Morton curve, in the work's arena, or to NULL if
// the file's own order will do. False with the import's problem set.
[[nodiscard]] bool order_by_place(const Import *import, const Soup *soup, uint32_t **order);
