// Which corners share a point, an edge or a vertex.
#include "renderer/geometry/facets.h"

enum {
    CHUNK = 1 << 12,
    LONG_FAN = 1 << 8,
    REMEMBERED_VERTICES = 8, // of a point; one that has more may get some twice
};

bool facets_create(Facets *f, const TaskContext *work, TraitLayout layout, size_t points, size_t faces,
                   unsigned sides) {
    Arena *arena = arena_create_beside(work->arena);
    *f = (Facets){.work = context_with_arena(work, arena),
                  .point_count = points,
                  .face_count = faces,
                  .corner_count = faces * sides,
                  .sides = sides,
                  .layout = layout};
    if (!arena)
        return false;
    f->positions = ARENA_ARRAY(arena, float, 3 * points);
    f->point_of = ARENA_ARRAY(arena, uint32_t, f->corner_count);
    f->traits = ARENA_ARRAY(arena, float, f->corner_count *layout.width);
    f->mesh_of = ARENA_ARRAY(arena, uint32_t, faces);
    return !arena_failed(arena);
}

bool facets_run(const Facets *f, size_t count, SpanTask *task, void *context) {
    return !arena_failed(f->work.arena) && for_each_span(&f->work, count, CHUNK, task, context);
}

// A counting sort.
bool facets_find_fans(Facets *f) {
    if (f->fans)
        return true;
    uint32_t *starts = f->fan_starts = ARENA_ZEROED(f->work.arena, uint32_t, (size_t)f->point_count + 2);
    f->fans = ARENA_ARRAY(f->work.arena, uint32_t, f->corner_count);
    if (!starts || !f->fans)
        return false;
    for (size_t corner = 0; corner < f->corner_count; corner++) {
        if (facets_stopped_at(f, corner))
            return false;
        starts[f->point_of[corner] + 2]++;
    }
    for (size_t point = 0; point < f->point_count; point++)
        starts[point + 2] += starts[point + 1];
    for (size_t corner = 0; corner < f->corner_count; corner++) {
        if (facets_stopped_at(f, corner))
            return false;
        f->fans[starts[f->point_of[corner] + 1]++] = corner;
    }
    return true;
}

bool facets_number_classes(const Facets *f, size_t count, Classes *classes) {
    classes->first = ARENA_ARRAY(f->work.arena, uint32_t, count);
    classes->count = 0;
    if (!classes->first)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (facets_stopped_at(f, i))
            return false;
        uint32_t first = classes->of[i];
        classes->first[classes->count] = i;
        classes->of[i] = classes->count;
        classes->of[i] = classes->of[first];
        classes->count += first == i;
    }
    return true;
}

// Every corner on an edge searches the same fan, the shorter of its two, and so they agree.
static void match_edge(const Facets *f, uint32_t corner) {
    uint32_t from = f->point_of[corner], to = f->point_of[corner_next(f, corner)];
    Span fan = point_fan(f, MIN(from, to)), other_fan = point_fan(f, MAX(from, to));
    uint32_t far_end = MAX(from, to), first = corner, mate = NO_MATE, sharing = 0;
    if (other_fan.end - other_fan.begin < fan.end - fan.begin)
        fan = other_fan, far_end = MIN(from, to);
    if (fan.end - fan.begin > LONG_FAN && is_cancelled(&f->work))
        return;
    for (size_t i = fan.begin; i < fan.end && sharing < 3; i++) {
        uint32_t at = f->fans[i], previous = corner_previous(f, at);
        if (f->point_of[corner_next(f, at)] != far_end && f->point_of[previous] != far_end)
            continue;
        uint32_t found = f->point_of[previous] == far_end ? previous : at;
        first = MIN(first, found);
        mate = found == corner ? mate : found;
        sharing++;
    }
    f->edges.of[corner] = first;
    f->mates[corner] = sharing == 2 ? mate : NO_MATE;
}

static void match_edges(void *facets, Span corners) {
    for (size_t corner = corners.begin; corner < corners.end; corner++)
        match_edge(facets, corner);
}

bool facets_find_edges(Facets *f) {
    f->edges.of = ARENA_ARRAY(f->work.arena, uint32_t, f->corner_count);
    f->mates = ARENA_ARRAY(f->work.arena, uint32_t, f->corner_count);
    return facets_find_fans(f) && facets_run(f, f->corner_count, match_edges, f) &&
           facets_number_classes(f, f->corner_count, &f->edges);
}

typedef struct VertexSearch {
    const Facets *facets;
    size_t traits;
    uint32_t *first_equal;
} VertexSearch;

static bool is_same_vertex(const VertexSearch *search, uint32_t a, uint32_t b) {
    const Facets *f = search->facets;
    bool same = f->mesh_of[corner_face(f, a)] == f->mesh_of[corner_face(f, b)];
    for (size_t i = 0; i < search->traits; i++)
        same &= corner_traits(f, a)[i] == corner_traits(f, b)[i];
    return same;
}

static void match_vertices(void *context, Span points) {
    const VertexSearch *search = context;
    for (size_t point = points.begin; point < points.end; point++) {
        Span fan = point_fan(search->facets, point);
        uint32_t known[REMEMBERED_VERTICES];
        for (size_t i = fan.begin, count = 0; i < fan.end; i++) {
            uint32_t corner = search->facets->fans[i], first = corner;
            for (size_t k = 0; k < MIN(count, REMEMBERED_VERTICES) && first == corner; k++)
                first = is_same_vertex(search, known[k], corner) ? known[k] : corner;
            if (first == corner)
                known[count++ % REMEMBERED_VERTICES] = corner;
            search->first_equal[corner] = first;
        }
    }
}

bool facets_find_vertices(Facets *f, size_t traits, Classes *vertices) {
    vertices->of = ARENA_ARRAY(f->work.arena, uint32_t, f->corner_count);
    return facets_find_fans(f) &&
           facets_run(f, f->point_count, match_vertices, &(VertexSearch){f, traits, vertices->of}) &&
           facets_number_classes(f, f->corner_count, vertices);
}
