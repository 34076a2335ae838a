// Side k of a triangle runs from its corner k to the next. Each side's two ends are written as a point, so
// that welding those points finds the sides that coincide.
#include "renderer/outline/edges.h"

#include "renderer/base/spans.h"
#include "renderer/geometry/weld.h"

enum { CHUNK = 1 << 15, KEY_BITS = 22 }; // three floats hold 64 bits exactly

typedef struct Sides {
    const Mesh *mesh;
    const uint32_t *welded; // vertices
    float *keys;
    uint32_t count;
} Sides;

static uint32_t corner(const Sides *sides, size_t side, int ahead) {
    return sides->welded[sides->mesh->indices[side - side % 3 + (side + ahead) % 3]];
}

static bool is_collapsed(const Sides *sides, size_t side) {
    uint32_t a = corner(sides, side, 0), b = corner(sides, side, 1), c = corner(sides, side, 2);
    return a == b || b == c || c == a;
}

// The sides of collapsed triangles all get the key 0, which no true edge has.
static void write_keys(void *context, Span span) {
    const Sides *sides = context;
    for (size_t side = span.begin; side < span.end; side++) {
        uint64_t a = corner(sides, side, 0), b = corner(sides, side, 1);
        uint64_t key = is_collapsed(sides, side) ? 0 : MIN(a, b) << 32 | MAX(a, b);
        for (int i = 0; i < 3; i++)
            sides->keys[3 * side + i] = (float)(key >> i * KEY_BITS & ((1 << KEY_BITS) - 1));
    }
}

// `first` gives each side the first that coincides with it. A first side's entry then becomes its edge.
static bool list_edges(const Sides *sides, uint32_t *first, const TaskContext *work, EdgeList *list) {
    size_t most = EDGE_PADDING;
    for (uint32_t side = 0; side < sides->count; side++)
        most += first[side] == side;
    *list = (EdgeList){ARENA_ZEROED(work->arena, MeshEdge, most), 0};
    if (!list->edges)
        return false;
    for (uint32_t side = 0; side < sides->count; side++) {
        if (side % CHUNK == 0 && is_cancelled(work))
            return false;
        if (is_collapsed(sides, side))
            continue;
        uint32_t wing = corner(sides, side, 2);
        if (first[side] == side) {
            first[side] = list->count;
            list->edges[list->count++] =
                (MeshEdge){{corner(sides, side, 0), corner(sides, side, 1)}, {wing, wing}};
        } else {
            MeshEdge *edge = &list->edges[first[first[side]]];
            if (edge->wings[1] == edge->wings[0])
                edge->wings[1] = wing;
        }
    }
    return true;
}

bool edges_find(const Mesh *mesh, const TaskContext *work, EdgeList *list) {
    SCOPED_CONTEXT scratch = context_create_scratch(work);
    uint32_t *first = NULL;
    Sides sides = {.mesh = mesh, .count = 3 * mesh->primitive_count};
    if (scratch.arena && mesh->primitive_count < UINT32_MAX / 3) {
        sides.welded = weld_positions(mesh->positions, mesh->vertex_count, &scratch);
        sides.keys = ARENA_ARRAY(scratch.arena, float, (size_t)3 * sides.count);
        if (sides.welded && sides.keys && for_each_span(&scratch, sides.count, CHUNK, write_keys, &sides))
            first = weld_positions(sides.keys, sides.count, &scratch);
    }
    return first && list_edges(&sides, first, work, list);
}

bool edges_as_lines(const Mesh *mesh, const TaskContext *work, Mesh *lines) {
    TaskContext scratch = context_with_arena(work, arena_create_beside(work->arena));
    EdgeList list = {};
    bool found = scratch.arena && edges_find(mesh, &scratch, &list);
    *lines = (Mesh){.mode = MESH_LINES,
                    .vertex_count = mesh->vertex_count,
                    .primitive_count = list.count,
                    .indices = found ? ARENA_ARRAY(work->arena, uint32_t, (size_t)2 * list.count) : NULL,
                    .positions = mesh->positions};
    for (size_t i = 0; lines->indices && i < (size_t)2 * list.count; i++)
        lines->indices[i] = list.edges[i / 2].ends[i % 2];
    arena_destroy(scratch.arena);
    return lines->indices && (list.count == 0 || mesh_finish(lines, work));
}
