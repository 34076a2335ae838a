#include "renderer/outline/silhouette.h"

enum { CHUNK = 1 << 14 };

typedef struct Selection {
    const Drafting *drafting;
    const EdgeList *list;
    SilhouetteKernel *kernel;
    float crease_cosine;
    uint32_t *lines; // for each chunk: first how many it has, then how many come before it
    Mesh *mesh;
} Selection;

static void count_lines(void *context, size_t index, unsigned) {
    const Selection *s = context;
    s->lines[index] = s->kernel(s->drafting, s->list->edges, chunk_span(index, s->list->count, CHUNK),
                                s->crease_cosine, NULL);
}

static void write_lines(void *context, size_t index, unsigned) {
    const Selection *s = context;
    size_t first = (size_t)2 * s->lines[index];
    size_t count = s->kernel(s->drafting, s->list->edges, chunk_span(index, s->list->count, CHUNK),
                             s->crease_cosine, s->mesh->positions + 3 * first);
    for (size_t i = first; i < first + 2 * count; i++)
        s->mesh->indices[i] = i;
}

Mesh *draft_silhouette(const Drafting *drafting, const EdgeList *edges, float crease_angle,
                       const TaskContext *work) {
    size_t chunks = chunk_count(edges->count, CHUNK), total = 0;
    Selection s = {drafting,
                   edges,
                   KERNEL_FOR(work->isa, silhouette_select),
                   cos(radians(crease_angle)),
                   ARENA_ZEROED(work->arena, uint32_t, chunks),
                   ARENA_ARRAY(work->arena, Mesh, 1)};
    if (!s.lines || !s.mesh || !parallel_for(work, chunks, count_lines, &s))
        return NULL;
    for (size_t i = 0; i < chunks; i++) {
        total += s.lines[i];
        s.lines[i] = total - s.lines[i];
    }
    *s.mesh = (Mesh){.mode = MESH_LINES,
                     .vertex_count = 2 * total,
                     .primitive_count = total,
                     .indices = ARENA_ARRAY(work->arena, uint32_t, 2 * total),
                     .positions = mesh_attribute_alloc(work->arena, 2 * total, 3)};
    bool made = total <= SCENE_MAX_PRIMITIVES && s.mesh->indices && s.mesh->positions &&
                parallel_for(work, chunks, write_lines, &s) && (total == 0 || mesh_finish(s.mesh, work));
    return made ? s.mesh : NULL;
}

// On one thread, since the order of a sum decides its last bits.
static bool move_out(const Drafting *drafting, const uint32_t *welded, float (*sums)[4], float *positions,
                     const TaskContext *work) {
    size_t triangles = drafting->mesh->primitive_count, vertices = drafting->mesh->vertex_count;
    for (size_t i = 0; i < chunk_count(triangles, CHUNK) && !is_cancelled(work); i++)
        KERNEL_FOR(work->isa, hull_sum_normals)(drafting, welded, chunk_span(i, triangles, CHUNK), sums);
    for (size_t i = 0; i < chunk_count(vertices, CHUNK) && !is_cancelled(work); i++)
        KERNEL_FOR(work->isa, hull_move_vertices)
    (drafting, welded, chunk_span(i, vertices, CHUNK), *sums, positions);
    return !is_cancelled(work);
}

Mesh *draft_hull(const Drafting *drafting, const uint32_t *welded, const TaskContext *work) {
    const Mesh *mesh = drafting->mesh;
    Mesh hull = {.mode = MESH_TRIANGLES,
                 .vertex_count = mesh->vertex_count,
                 .primitive_count = mesh->primitive_count,
                 .indices = mesh->indices,
                 .positions = mesh_attribute_alloc(work->arena, mesh->vertex_count, 3)};
    Arena *scratch = arena_create_beside(work->arena);
    float (*sums)[4] = scratch ? arena_alloc_zeroed(scratch, mesh->vertex_count, sizeof *sums) : NULL;
    bool moved = hull.positions && sums && move_out(drafting, welded, sums, hull.positions, work);
    arena_destroy(scratch);
    return moved && mesh_finish(&hull, work) ? arena_copy(work->arena, &hull, 1, sizeof hull) : NULL;
}
