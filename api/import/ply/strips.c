#include "api/import/ply/strips.h"

// Returns how many triangles there are, and stores them if there is a place. Those that repeat a vertex only
// join one strip to the next.
static size_t unroll(const Surface *surface, const TaskContext *work, uint32_t *triangles) {
    size_t count = 0;
    for (size_t face = 0; face < surface->face_count; face++) {
        size_t at = surface->starts ? surface->starts[face] : 3 * face,
               end = surface->starts ? surface->starts[face + 1] : at + 3;
        for (size_t length = 0; at < end; at++) {
            if (at % 65536 == 0 && is_cancelled(work))
                return 0;
            length = surface->corners[at] == STRIP_BREAK ? 0 : length + 1;
            if (length < 3)
                continue;
            // Every other one runs the other way round.
            uint32_t a = surface->corners[at - 1 - length % 2], b = surface->corners[at - 2 + length % 2],
                     c = surface->corners[at];
            if (a == b || b == c || c == a)
                continue;
            if (triangles)
                memcpy(triangles + 3 * count, (uint32_t[]){a, b, c}, 3 * sizeof *triangles);
            count++;
        }
    }
    return count;
}

bool strips_unroll(const Import *import, Surface *surface) {
    size_t count = unroll(surface, import->work, NULL);
    if (!import_continues(import) || !primitives_allowed(import, count))
        return false;
    uint32_t *triangles = ARENA_ARRAY(import->scratch, uint32_t, 3 * count);
    unroll(surface, import->work, triangles);
    surface->face_count = count, surface->starts = NULL, surface->corners = triangles;
    return import_continues(import);
}
