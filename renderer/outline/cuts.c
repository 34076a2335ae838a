#include "renderer/outline/cuts.h"

#include "renderer/prepare/sections.h"

#include <stdlib.h>

enum { TRIANGLES_BETWEEN_LOOKS = 1 << 16 };

// In world space. As lines, each two are the ends of one.
typedef struct Points {
    Vec3 *items;
    size_t count, capacity;
} Points;

static bool add_point(Points *points, Vec3 point, Arena *arena) {
    points->items = arena_grow(arena, points->items, &points->capacity, points->count + 1, sizeof point);
    if (points->items)
        points->items[points->count++] = point;
    return points->items;
}

// Adds where the plane divides two points, if it does. Both ways along an edge give the very same point.
static bool add_crossing(Points *points, CutPlane plane, Vec3 a, Vec3 b, Arena *arena) {
    double above_a = vec3_dot(plane.normal, a) - plane.offset,
           above_b = vec3_dot(plane.normal, b) - plane.offset;
    if ((above_a > 0) == (above_b > 0))
        return true;
    Vec3 weighted = vec3_add(vec3_scale(a, fabs(above_b)), vec3_scale(b, fabs(above_a)));
    return add_point(points, vec3_scale(weighted, 1 / (fabs(above_a) + fabs(above_b))), arena);
}

// A triangle has two sides that cross the plane, or none.
static bool add_contour(Points *lines, const Instance *instance, CutPlane plane, const TaskContext *work) {
    const Mesh *mesh = instance->mesh;
    if (!plane_meets_box(plane, instance))
        return true;
    for (size_t i = 0; i < mesh->primitive_count; i++) {
        if (i % TRIANGLES_BETWEEN_LOOKS == 0 && is_cancelled(work))
            return false;
        Vec3 p[3];
        for (int k = 0; k < 3; k++)
            p[k] = affine_point(&instance->to_world,
                                vec3_load(mesh->positions + (size_t)3 * mesh->indices[3 * i + k]));
        for (int k = 0; k < 3; k++)
            if (!add_crossing(lines, plane, p[k], p[(k + 1) % 3], work->arena))
                return false;
    }
    return true;
}

static int by_x(const void *first, const void *second) {
    double a = ((const Vec3 *)first)->x, b = ((const Vec3 *)second)->x;
    return (a > b) - (a < b);
}

// The line that two planes share enters and leaves a solid by turns, where the solid's contour in the first
// crosses the second.
static bool add_seam(Points *lines, const Points *contour, CutPlane first, CutPlane second, Arena *arena) {
    size_t start = lines->count;
    for (size_t i = 0; i < contour->count; i += 2)
        if (!add_crossing(lines, second, contour->items[i], contour->items[i + 1], arena))
            return false;
    if (lines->count == start)
        return true;
    Vec3 *ends = lines->items + start, origin = ends[0],
         along = vec3_unit(vec3_cross(first.normal, second.normal));
    size_t count = lines->count - start;
    for (size_t i = 0; i < count; i++)
        ends[i].x = vec3_dot(vec3_sub(ends[i], origin), along);
    qsort(ends, count, sizeof *ends, by_x);
    for (size_t i = 0; i < count; i++)
        ends[i] = vec3_add(origin, vec3_scale(along, ends[i].x));
    lines->count -= count % 2;
    return true;
}

static bool add_seams(Points *lines, const DrawList *draws, const Cap *cap, const TaskContext *work) {
    CutPlane plane = section_plane(draws, cap->section);
    Points contour = {};
    for (size_t i = cap->solid.begin; cap->section + 1 < draws->section_count && i < cap->solid.end; i++)
        if (!add_contour(&contour, draws->instances[i], plane, work))
            return false;
    for (size_t i = cap->section + 1; i < draws->section_count; i++)
        if (!add_seam(lines, &contour, plane, section_plane(draws, i), work->arena))
            return false;
    return true;
}

static Mesh *mesh_of_lines(const Points *lines, const View *view, const TaskContext *work) {
    Mesh mesh = {.mode = MESH_LINES,
                 .vertex_count = lines->count,
                 .primitive_count = lines->count / 2,
                 .indices = ARENA_ARRAY(work->arena, uint32_t, lines->count),
                 .positions = mesh_attribute_alloc(work->arena, lines->count, 3)};
    if (lines->count > SCENE_MAX_PRIMITIVES || !mesh.indices || !mesh.positions)
        return NULL;
    for (size_t i = 0; i < lines->count; i++) {
        mesh.indices[i] = i;
        vec3_store(mesh.positions + 3 * i, affine_point(&view->to_view, lines->items[i]));
    }
    return lines->count == 0 || mesh_finish(&mesh, work) ? arena_copy(work->arena, &mesh, 1, sizeof mesh)
                                                         : NULL;
}

Mesh *draft_cuts(const DrawList *draws, const Instance *instance, const View *view, const TaskContext *work) {
    SCOPED_CONTEXT scratch = context_create_scratch(work);
    Points lines = {};
    bool found = scratch.arena && (!instance->cap || add_seams(&lines, draws, instance->cap, &scratch));
    for (size_t i = 0; found && !instance->cap && i < draws->section_count; i++)
        found = add_contour(&lines, instance, section_plane(draws, i), &scratch);
    return found ? mesh_of_lines(&lines, view, work) : NULL;
}
