#include "renderer/pass/statistics.h"

#include "renderer/pass/planes.h"

#include <limits.h>

enum { PRIMITIVES_PER_TASK = 1 << 16 };

typedef struct Counting {
    const View *view;
    const DrawList *draws;
    Fates *fates; // for each task
    Isa isa;
} Counting;

static void count_fates(void *context, size_t index, unsigned) {
    const Counting *counting = context;
    const DrawList *draws = counting->draws;
    Span ids = chunk_span(index, draws->first_id[draws->own_count], PRIMITIVES_PER_TASK);
    Fates *fates = &counting->fates[index];
    for (uint32_t i = draw_list_instance_of(draws, (int32_t)ids.begin); (size_t)draws->first_id[i] < ids.end;
         i++) {
        const Instance *instance = draws->instances[i];
        size_t first = draws->first_id[i];
        Placement placement =
            placement_create(counting->view, instance, 0, nearest_surface_role(instance, NULL));
        Span own = {MAX(ids.begin, first) - first, MIN(ids.end, (size_t)draws->first_id[i + 1]) - first};
        KERNEL_FOR(counting->isa, statistics_count_fates)(counting->view, &placement, own, fates);
    }
}

bool statistics_of_primitives(const View *view, const DrawList *draws, const TaskContext *work,
                              FrameStats *stats) {
    stats->triangles = draw_list_primitive_count(draws, MESH_TRIANGLES);
    stats->lines = draw_list_primitive_count(draws, MESH_LINES);
    size_t tasks = chunk_count(draws->first_id[draws->own_count], PRIMITIVES_PER_TASK);
    Counting counting = {view, draws, ARENA_ZEROED(work->arena, Fates, tasks), work->isa};
    if (!counting.fates || !parallel_for(work, tasks, count_fates, &counting))
        return false;
    for (size_t i = 0; i < tasks; i++) {
        stats->triangles_outside += counting.fates[i].outside;
        stats->triangles_back_facing += counting.fates[i].back_facing;
        stats->triangles_too_small += counting.fates[i].too_small;
        stats->clipped |= counting.fates[i].clipped;
    }
    stats->triangles_drawn = stats->triangles - stats->triangles_outside - stats->triangles_back_facing -
                             stats->triangles_too_small;
    return true;
}

bool statistics_of_pixels(const View *view, const DrawList *draws, size_t object_count, const Tiles *tiles,
                          const TaskContext *work, FrameStats *stats) {
    Sighting *sightings = ARENA_ARRAY(work->arena, Sighting, object_count);
    stats->objects = ARENA_ZEROED(work->arena, ObjectStats, object_count);
    if (!sightings || !stats->objects)
        return false;
    for (size_t i = 0; i < object_count; i++)
        sightings[i] = (Sighting){0, {INT_MAX, INT_MAX, INT_MAX, INT_MAX}};
    View centres = view_at_centres(view);
    Pass pass = {.view = &centres,
                 .draws = draws,
                 .rule = nearest_surface_role,
                 .kernel = KERNEL_FOR(work->isa, statistics_tile),
                 .context = sightings};
    if (!pass_run(pass, tiles, work))
        return false;

    uint64_t covered = 0;
    for (size_t i = 0; i < object_count; i++) {
        const Sighting *s = &sightings[i];
        if (s->pixels)
            stats->objects[i] =
                (ObjectStats){s->pixels, s->corners[0], s->corners[1], 1 - s->corners[2] - s->corners[0],
                              1 - s->corners[3] - s->corners[1]};
        covered += s->pixels;
    }
    stats->coverage = (double)covered / view->width / view->height;
    return true;
}
