// Counter-clockwise contours bound material, and clockwise ones are holes. Each hole casts a ray from its
// extreme vertex, and is bridged to a new vertex where the ray meets the next contour. The rays are parallel,
// so no bridges cross. That leaves one ring for each region, which ear clipping turns into the caps.
#include "api/import/3mf/slices.h"

#include "renderer/geometry/triangulate.h"

#include <inttypes.h>
#include <stdlib.h>

constexpr size_t BOX_TRIANGLE_COUNT = 12;
constexpr size_t MAX_CROSSINGS_PER_EDGE = 1024; // on average over a slice, which keeps the time linear

// The slope is irrational, so that rays miss the vertices of contours that are aligned to a grid.
static const Vec3 RAY_DIRECTION = {1, M_SQRT1_2 / M_PI, 0}, RAY_NORMAL = {-M_SQRT1_2 / M_PI, 1, 0};

// A vertex of a ring, and the edge that leaves it.
typedef struct RingNode {
    uint32_t point, next;
    bool is_bridge, is_visited;
} RingNode;

typedef struct HoleRay {
    double offset, start; // of its origin, along RAY_NORMAL and RAY_DIRECTION
    double hit;           // along RAY_DIRECTION; INFINITY if it meets no edge
    uint32_t origin;      // a node
    uint32_t target;      // the node of the edge that it meets from inside the material, or NO_INDEX
} HoleRay;

typedef struct Extruder {
    const Import *import;
    const Resource *resource;
    const SliceStack *stack;
    Object *object;
    Triangulator triangulator;

    // Of the current slice.
    List points, nodes, rays, ring, cap; // Vec3, RingNode, HoleRay, uint32_t, uint32_t
    uint32_t first_point; // in the object; point i of the slice is there at 2i (bottom) and 2i + 1 (top)
} Extruder;

static bool is_on_box_face(const Vec3 *points, const uint32_t *corners, Box box) {
    Box bounds = BOX_EMPTY;
    for (int i = 0; i < 3; i++)
        bounds = box_with_point(bounds, points[corners[i]]);
    return bounds.max.x == box.min.x || bounds.max.y == box.min.y || bounds.max.z == box.min.z ||
           bounds.min.x == box.max.x || bounds.min.y == box.max.y || bounds.min.z == box.max.z;
}

bool slices_replace_mesh(const Object *object) {
    if (object->slice_stack_id == NO_INDEX)
        return false;
    if (object->is_low_resolution || object->corners.count <= 3 * BOX_TRIANGLE_COUNT)
        return true;
    const Vec3 *points = object->points.items;
    const uint32_t *corners = object->corners.items;
    Box box = BOX_EMPTY;
    for (size_t i = 0; i < object->corners.count; i++)
        box = box_with_point(box, points[corners[i]]);
    for (size_t i = 0; i < object->corners.count; i += 3)
        if (!is_on_box_face(points, corners + i, box))
            return false;
    return true;
}

static bool reject_stack(const Extruder *extruder, const char *reason) {
    return problem_set(extruder->import->problem, PROBLEM_INVALID,
                       "slice stack %" PRIu32 " of %.200s in the 3MF has %s", extruder->resource->id,
                       document_get_name(extruder->resource->document), reason);
}

static bool append_items(const Extruder *extruder, List *list, const void *items, size_t count, size_t size) {
    return list_append(list, items, count, size, extruder->import->scratch) ||
           problem_interrupted(extruder->import->problem);
}

static RingNode *get_node(const Extruder *extruder, size_t node) {
    return LIST_AT(RingNode, extruder->nodes, node);
}

static Vec3 get_node_point(const Extruder *extruder, size_t node) {
    return *LIST_AT(Vec3, extruder->points, get_node(extruder, node)->point);
}

// Returns twice the signed area of the polygon through `count` of the slice's points.
static double get_signed_area(const Extruder *extruder, const uint32_t *indices, size_t count) {
    const Vec3 *points = extruder->points.items;
    double area = 0;
    for (size_t i = 2; i < count; i++)
        area += vec3_cross(vec3_sub(points[indices[i - 1]], points[indices[0]]),
                           vec3_sub(points[indices[i]], points[indices[0]]))
                    .z;
    return area;
}

static const uint32_t *get_polygon(const Extruder *extruder, size_t polygon, size_t *count) {
    Span span = *LIST_AT(Span, extruder->stack->polygons, polygon);
    *count = span.end - span.begin;
    return LIST_AT(uint32_t, extruder->stack->indices, span.begin);
}

static bool add_ring(Extruder *extruder, const uint32_t *indices, size_t count, bool is_reversed) {
    count -= indices[count - 1] == indices[0];
    if (count < 3)
        return true;
    size_t first = extruder->nodes.count;
    HoleRay ray = {.start = -INFINITY, .hit = INFINITY, .target = NO_INDEX};
    for (size_t i = 0; i < count; i++) {
        RingNode node = {.point = indices[is_reversed ? count - 1 - i : i], .next = first + (i + 1) % count};
        if (!append_items(extruder, &extruder->nodes, &node, 1, sizeof node))
            return false;
        Vec3 point = get_node_point(extruder, first + i);
        if (vec3_dot(point, RAY_DIRECTION) > ray.start) {
            ray.start = vec3_dot(point, RAY_DIRECTION), ray.offset = vec3_dot(point, RAY_NORMAL);
            ray.origin = first + i;
        }
    }
    bool is_hole = (get_signed_area(extruder, indices, count) < 0) != is_reversed;
    return append_items(extruder, &extruder->rays, &ray, is_hole, sizeof ray);
}

static int compare_rays(const void *first, const void *second) {
    const HoleRay *a = first, *b = second;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

// Returns the index of the first ray whose offset is at least `offset`.
static size_t find_first_ray(const Extruder *extruder, double offset) {
    size_t low = 0;
    for (size_t high = extruder->rays.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (LIST_AT(HoleRay, extruder->rays, middle)->offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool cast_rays(const Extruder *extruder) {
    size_t crossing_count = 0;
    for (size_t node = 0; node < extruder->nodes.count; node++) {
        uint32_t next = get_node(extruder, node)->next;
        Vec3 from = get_node_point(extruder, node), to = get_node_point(extruder, next);
        double from_offset = vec3_dot(from, RAY_NORMAL), to_offset = vec3_dot(to, RAY_NORMAL);
        size_t begin = find_first_ray(extruder, MIN(from_offset, to_offset));
        size_t end = find_first_ray(extruder, MAX(from_offset, to_offset));
        crossing_count += end - begin;
        if (crossing_count > MAX_CROSSINGS_PER_EDGE * extruder->nodes.count)
            return reject_stack(extruder, "a slice with more than 1024 holes across its average segment");
        for (size_t i = begin; i < end; i++) {
            HoleRay *ray = LIST_AT(HoleRay, extruder->rays, i);
            double fraction = (ray->offset - from_offset) / (to_offset - from_offset);
            double hit = vec3_dot(vec3_add(from, vec3_scale(vec3_sub(to, from), fraction)), RAY_DIRECTION);
            if (hit > ray->start && hit < ray->hit && ray->origin != node && ray->origin != next)
                ray->hit = hit, ray->target = to_offset > from_offset ? node : NO_INDEX;
        }
    }
    return true;
}

// Inserts a node where `ray` meets its target edge, and makes that node the target.
static bool split_target_edge(Extruder *extruder, HoleRay *ray) {
    double distance = (ray->hit - ray->start) / vec3_dot(RAY_DIRECTION, RAY_DIRECTION);
    Vec3 point = vec3_add(get_node_point(extruder, ray->origin), vec3_scale(RAY_DIRECTION, distance));
    RingNode node = {.point = extruder->points.count, .next = get_node(extruder, ray->target)->next};
    get_node(extruder, ray->target)->next = extruder->nodes.count;
    ray->target = extruder->nodes.count;
    return append_items(extruder, &extruder->points, &point, 1, sizeof point) &&
           append_items(extruder, &extruder->nodes, &node, 1, sizeof node);
}

// Joins the rings of the ray's two nodes with one edge in each direction.
static bool add_bridge(Extruder *extruder, const HoleRay *ray) {
    RingNode *origin = get_node(extruder, ray->origin), *target = get_node(extruder, ray->target);
    RingNode copies[2] = {*origin, *target};
    target->next = extruder->nodes.count, origin->next = extruder->nodes.count + 1;
    target->is_bridge = origin->is_bridge = true;
    return append_items(extruder, &extruder->nodes, copies, 2, sizeof *copies);
}

static bool bridge_holes(Extruder *extruder) {
    HoleRay *rays = extruder->rays.items;
    if (extruder->rays.count == 0)
        return true;
    qsort(rays, extruder->rays.count, sizeof *rays, compare_rays);
    bool succeeded = cast_rays(extruder);
    // Target edges ascend in offset, so descending order keeps several splits of one edge in sequence.
    for (size_t i = extruder->rays.count; succeeded && i-- > 0;)
        succeeded = rays[i].target == NO_INDEX || split_target_edge(extruder, &rays[i]);
    for (size_t i = 0; succeeded && i < extruder->rays.count; i++)
        succeeded = rays[i].target == NO_INDEX || add_bridge(extruder, &rays[i]);
    return succeeded;
}

static bool add_wall(const Extruder *extruder, uint32_t from_point, uint32_t to_point) {
    uint32_t from = extruder->first_point + 2 * from_point, to = extruder->first_point + 2 * to_point;
    uint32_t corners[6] = {from, to, to + 1, from, to + 1, from + 1};
    return append_items(extruder, &extruder->object->corners, corners, 6, sizeof *corners);
}

static bool add_caps(Extruder *extruder) {
    const uint32_t *ring = extruder->ring.items;
    size_t corner_count = 3 * (extruder->ring.count - 2);
    uint32_t *cap = extruder->cap.items = arena_grow(extruder->import->scratch, extruder->cap.items,
                                                     &extruder->cap.capacity, corner_count, sizeof *cap);
    if (!cap ||
        !triangulate(&extruder->triangulator, extruder->points.items, ring, extruder->ring.count, cap))
        return problem_interrupted(extruder->import->problem);
    for (size_t i = 0; i < corner_count; i += 3) {
        uint32_t corners[6];
        for (size_t c = 0; c < 3; c++) {
            corners[2 - c] = extruder->first_point + 2 * ring[cap[i + c]];
            corners[3 + c] = corners[2 - c] + 1;
        }
        if (!append_items(extruder, &extruder->object->corners, corners, 6, sizeof *corners))
            return false;
    }
    return true;
}

// By the positive fill rule, a clockwise ring outside all material is empty.
static bool extrude_ring(Extruder *extruder, RingNode *node) {
    extruder->ring.count = 0;
    for (; !node->is_visited; node = get_node(extruder, node->next)) {
        node->is_visited = true;
        if (!append_items(extruder, &extruder->ring, &node->point, 1, sizeof node->point))
            return false;
    }
    if (!(get_signed_area(extruder, extruder->ring.items, extruder->ring.count) > 0))
        return true;
    for (size_t i = 0; i < extruder->ring.count; i++, node = get_node(extruder, node->next))
        if (!node->is_bridge && !add_wall(extruder, node->point, get_node(extruder, node->next)->point))
            return false;
    return add_caps(extruder);
}

static bool add_object_points(Extruder *extruder, double bottom, double top) {
    extruder->first_point = extruder->object->points.count;
    for (size_t i = 0; i < extruder->points.count; i++) {
        Vec3 point = *LIST_AT(Vec3, extruder->points, i);
        Vec3 pair[2] = {{point.x, point.y, bottom}, {point.x, point.y, top}};
        if (!append_items(extruder, &extruder->object->points, pair, 2, sizeof *pair))
            return false;
    }
    return primitives_allowed(extruder->import, extruder->object->points.count / 3);
}

// Copies the slice's points, validates its polygons, and sums their signed areas.
static bool load_slice(Extruder *extruder, const Slice *slice, double *area) {
    extruder->points.count = extruder->nodes.count = extruder->rays.count = 0;
    for (size_t i = slice->points.begin; i < slice->points.end; i++) {
        const Vec3 *point = LIST_AT(Vec3, extruder->stack->points, i);
        if (!(vec3_length(*point) < 1e30))
            return reject_stack(extruder, "a vertex that is not finite");
        if (!append_items(extruder, &extruder->points, point, 1, sizeof *point))
            return false;
    }
    for (size_t polygon = slice->polygons.begin, count; polygon < slice->polygons.end; polygon++) {
        const uint32_t *indices = get_polygon(extruder, polygon, &count);
        for (size_t i = 0; i < count; i++)
            if (indices[i] >= extruder->points.count)
                return reject_stack(extruder, "a startv or v2 that is not a vertex index of its slice");
        *area += get_signed_area(extruder, indices, count);
    }
    return true;
}

// The contours of a support are open, and are not filled.
static bool extrude_support(Extruder *extruder, const Slice *slice, double bottom) {
    bool succeeded = add_object_points(extruder, bottom, slice->top);
    for (size_t polygon = slice->polygons.begin, count; succeeded && polygon < slice->polygons.end;
         polygon++) {
        const uint32_t *indices = get_polygon(extruder, polygon, &count);
        for (size_t i = 1; succeeded && i < count; i++)
            succeeded = add_wall(extruder, indices[i - 1], indices[i]);
    }
    return succeeded;
}

static bool extrude_slice(Extruder *extruder, const Slice *slice, double bottom) {
    double area = 0;
    if (!load_slice(extruder, slice, &area))
        return false;
    if (extruder->object->is_support)
        return extrude_support(extruder, slice, bottom);
    // A negative total area means that the producer uses the opposite orientation.
    for (size_t polygon = slice->polygons.begin, count; polygon < slice->polygons.end; polygon++) {
        const uint32_t *indices = get_polygon(extruder, polygon, &count);
        if (!add_ring(extruder, indices, count, area < 0))
            return false;
    }
    bool succeeded = bridge_holes(extruder) && add_object_points(extruder, bottom, slice->top);
    for (size_t node = 0; succeeded && node < extruder->nodes.count; node++)
        succeeded = extrude_ring(extruder, get_node(extruder, node));
    return succeeded;
}

bool slices_extrude(const Import *import, const Resource *stack, Object *object, double *height,
                    uint64_t *triangle_count) {
    TaskContext scratch = context_with_arena(import->work, import->scratch);
    Extruder extruder = {.import = import,
                         .resource = stack,
                         .stack = stack->slice_stack,
                         .object = object,
                         .triangulator = {.work = &scratch}};
    for (size_t i = 0; i < extruder.stack->slices.count; i++) {
        const Slice *slice = LIST_AT(Slice, extruder.stack->slices, i);
        size_t corner_count = object->corners.count;
        if (!(slice->top >= *height) && i > 0)
            return reject_stack(&extruder, "a ztop below that of the previous slice");
        if (slice->top > *height && !extrude_slice(&extruder, slice, *height))
            return false;
        *height = slice->top;
        // An empty slice counts too, which bounds the time for a stack that many objects refer to.
        *triangle_count +=
            MAX((object->corners.count - corner_count) / 3, 1 + slice->polygons.end - slice->polygons.begin);
        if (!primitives_allowed(import, *triangle_count) || !import_continues(import))
            return false;
    }
    return true;
}
