#include "tests/support/threemf_file.h"

#include <stdlib.h>

typedef struct DirectedEdge {
    Vec3 from, to;
} DirectedEdge;

static int compare_edges(const void *first, const void *second) {
    const double *a = first, *b = second;
    for (size_t i = 0; i < 6; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

bool model_is_closed(const Model *model, Arena *arena) {
    size_t edge_count = 3 * model_extent(model).primitives[MESH_TRIANGLES], next = 0;
    DirectedEdge *edges = ARENA_ARRAY(arena, DirectedEdge, edge_count);
    DirectedEdge *reversed = ARENA_ARRAY(arena, DirectedEdge, edge_count);
    require(edges && reversed);
    for (const ModelPart *part = model->parts; part < model->parts + model->part_count; part++)
        for (size_t i = 0; i < (size_t)3 * part->mesh->primitive_count; i++, next++) {
            edges[next] = (DirectedEdge){part_corner(part, i), part_corner(part, i - i % 3 + (i + 1) % 3)};
            reversed[next] = (DirectedEdge){edges[next].to, edges[next].from};
        }
    qsort(edges, edge_count, sizeof *edges, compare_edges);
    qsort(reversed, edge_count, sizeof *edges, compare_edges);
    for (size_t i = 0; i < edge_count; i++)
        if (compare_edges(&edges[i], &reversed[i]) != 0)
            return false;
    return true;
}
