// Holes are joined from right to left, each from its rightmost corner. No hole that is still separate can
// then block a bridge that runs to the right.
#include "converter/model/polygon.h"

#include <stdlib.h>

// A corner in the polygon's plane, in which the outline is counter-clockwise and holes are clockwise.
typedef struct RingCorner {
    double x, y;
    uint32_t index;
    struct RingCorner *previous, *next;
} RingCorner;

// The length of the result is twice the area.
static Vec3 polygon_get_normal(const Vec3 *points, const uint32_t *corners, size_t corner_count) {
    Vec3 normal = {};
    for (size_t i = 2; i < corner_count; i++)
        normal = vec3_add(normal, vec3_cross(vec3_sub(points[corners[i - 1]], points[corners[0]]),
                                             vec3_sub(points[corners[i]], points[corners[0]])));
    return normal;
}

// Positive if a, b and c are counter-clockwise.
static double get_orientation(const RingCorner *a, const RingCorner *b, const RingCorner *c) {
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

// Returns whether the direction from `corner` to `target` leads into the polygon.
static bool is_locally_inside(const RingCorner *corner, const RingCorner *target) {
    bool is_left_of_incoming = get_orientation(corner->previous, corner, target) >= 0;
    bool is_left_of_outgoing = get_orientation(corner, corner->next, target) >= 0;
    return get_orientation(corner->previous, corner, corner->next) > 0
               ? is_left_of_incoming && is_left_of_outgoing
               : is_left_of_incoming || is_left_of_outgoing;
}

// Casts a ray from `origin` along +x. Returns the right end of the first edge that it hits, and the hit in
// *hit; NULL if there is none.
static RingCorner *cast_ray(RingCorner *outline, const RingCorner *origin, RingCorner *hit) {
    RingCorner *end = NULL, *a = outline;
    *hit = (RingCorner){.x = INFINITY, .y = origin->y};
    do {
        RingCorner *b = a->next;
        if (a->y <= origin->y && origin->y <= b->y && a->y < b->y) {
            double x = a->x + (origin->y - a->y) / (b->y - a->y) * (b->x - a->x);
            if (x >= origin->x && x < hit->x)
                hit->x = x, end = a->x > b->x ? a : b;
        }
    } while ((a = a->next) != outline);
    return end;
}

// Returns a corner of `outline` that is visible from `origin`, or NULL if `origin` is outside. Among the
// corners in the triangle of the origin, the hit and its edge's end, the one nearest the ray is visible.
static RingCorner *find_bridge_end(RingCorner *outline, const RingCorner *origin) {
    RingCorner hit, *end = cast_ray(outline, origin, &hit), *best = end, *corner = outline;
    if (!end)
        return NULL;
    double side = end->y >= origin->y ? 1 : -1, best_slope = INFINITY;
    do {
        bool is_in_triangle = corner->x > origin->x && corner->x <= end->x &&
                              side * (corner->y - origin->y) >= 0 &&
                              side * get_orientation(&hit, end, corner) >= 0 &&
                              side * get_orientation(end, origin, corner) >= 0;
        double slope = fabs(corner->y - origin->y) / (corner->x - origin->x);
        if (is_in_triangle && is_locally_inside(corner, origin) &&
            (slope < best_slope || (slope == best_slope && corner->x < best->x)))
            best = corner, best_slope = slope;
    } while ((corner = corner->next) != outline);
    return best;
}

static void link_corners(RingCorner *first, RingCorner *second) {
    first->next = second, second->previous = first;
}

static void insert_hole(RingCorner *end, RingCorner *origin, Arena *arena) {
    RingCorner *end_copy = arena_copy(arena, end, 1, sizeof *end);
    RingCorner *origin_copy = arena_copy(arena, origin, 1, sizeof *origin);
    link_corners(end_copy, end->next);
    link_corners(origin->previous, origin_copy);
    link_corners(origin_copy, end_copy);
    link_corners(end, origin);
}

static int compare_rightmost_first(const void *first, const void *second) {
    const RingCorner *a = *(RingCorner *const *)first, *b = *(RingCorner *const *)second;
    return a->x != b->x ? (a->x < b->x) - (a->x > b->x) : (a->index > b->index) - (a->index < b->index);
}

const uint32_t *polygon_bridge_holes(const Vec3 *points, const uint32_t *corners, const uint32_t *ring_starts,
                                     size_t ring_count, Arena *arena, size_t *count) {
    Vec3 normal = vec3_unit(polygon_get_normal(points, corners, ring_starts[1]));
    Vec3 x_axis = vec3_unit(vec3_cross(fabs(normal.y) < 0.7 ? (Vec3){0, 1, 0} : (Vec3){1, 0, 0}, normal));
    Vec3 y_axis = vec3_cross(normal, x_axis);
    RingCorner *all = ARENA_ARRAY(arena, RingCorner, ring_starts[ring_count]);
    RingCorner **rightmost = ARENA_ARRAY(arena, RingCorner *, ring_count);
    for (size_t r = 0; r < ring_count; r++) {
        uint32_t first = ring_starts[r], size = ring_starts[r + 1] - first;
        bool is_reversed = r > 0 && vec3_dot(polygon_get_normal(points, corners + first, size), normal) > 0;
        rightmost[r] = &all[first];
        for (uint32_t i = 0; i < size; i++) {
            Vec3 point = vec3_sub(points[corners[first + i]], points[corners[0]]);
            RingCorner *before = &all[first + (i + size - 1) % size], *after = &all[first + (i + 1) % size];
            all[first + i] = (RingCorner){vec3_dot(point, x_axis), vec3_dot(point, y_axis), first + i,
                                          is_reversed ? after : before, is_reversed ? before : after};
            if (all[first + i].x > rightmost[r]->x)
                rightmost[r] = &all[first + i];
        }
    }
    qsort(rightmost + 1, ring_count - 1, sizeof *rightmost, compare_rightmost_first);
    for (size_t r = 1; r < ring_count; r++) {
        RingCorner *end = find_bridge_end(all, rightmost[r]);
        if (end)
            insert_hole(end, rightmost[r], arena);
    }
    uint32_t *indices = ARENA_ARRAY(arena, uint32_t, ring_starts[ring_count] + 2 * ring_count);
    *count = 0;
    for (const RingCorner *corner = all; *count == 0 || corner != all; corner = corner->next)
        indices[(*count)++] = corner->index;
    return indices;
}
