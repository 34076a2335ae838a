// Ear clipping in the polygon's own plane. Only a reflex corner can lie within an ear, so these are kept in a
// k-d tree; and clipping an ear changes only whether its two neighbours are ears, so these are queued.
#include "renderer/geometry/triangulate.h"

#include <stdlib.h>
#include <string.h>

enum { LEAF_SIZE = 8, EARS_BETWEEN_CHECKS = 256 };

typedef struct Node {
    double at[2];
    struct Node *previous, *next;
    struct Node *behind; // in the queue
    bool queued, deferred, clipped;
} Node;

typedef struct Outline {
    Node *nodes, *front, *back;
    Node **reflex;
    size_t reflex_count;
} Outline;

typedef struct Ear {
    const Node *a, *b, *c;
} Ear;

typedef struct Region {
    double min[2], max[2];
} Region;

// Positive if a, b and p run counter-clockwise.
static double side(const Node *a, const Node *b, double x, double y) {
    return (b->at[0] - a->at[0]) * (y - a->at[1]) - (b->at[1] - a->at[1]) * (x - a->at[0]);
}

static double turn(const Node *a, const Node *b, const Node *c) { return side(a, b, c->at[0], c->at[1]); }
static bool coincide(const Node *a, const Node *b) { return a->at[0] == b->at[0] && a->at[1] == b->at[1]; }

static void project(Node *nodes, const Vec3 *points, const uint32_t *corners, uint32_t count) {
    Vec3 origin = points[corners[0]], normal = {};
    for (uint32_t i = 1; i + 1 < count; i++)
        normal = vec3_add(normal, vec3_cross(vec3_sub(points[corners[i]], origin),
                                             vec3_sub(points[corners[i + 1]], origin)));
    // Dropping an axis, unlike turning the plane, leaves collinear points collinear.
    double weights[3] = {normal.x, normal.y, normal.z};
    int axis = fabs(normal.x) > fabs(normal.y) ? 0 : 1;
    axis = fabs(normal.z) > fabs(weights[axis]) ? 2 : axis;
    for (uint32_t i = 0; i < count; i++) {
        Vec3 p = vec3_sub(points[corners[i]], origin);
        double xyz[3] = {p.x, p.y, p.z}, u = xyz[(axis + 1) % 3], v = xyz[(axis + 2) % 3];
        nodes[i] =
            (Node){.previous = &nodes[i > 0 ? i - 1 : count - 1], .next = &nodes[i + 1 < count ? i + 1 : 0]};
        if (isfinite(u) && isfinite(v))
            nodes[i].at[0] = weights[axis] < 0 ? -u : u, nodes[i].at[1] = v;
    }
}

static int compare_along(const void *a, const void *b, void *axis) {
    double first = (*(Node *const *)a)->at[*(int *)axis], second = (*(Node *const *)b)->at[*(int *)axis];
    return (first > second) - (first < second);
}

// The median is the root, and the halves are trees along the other axis.
static void build_tree(Node **nodes, size_t count, int axis, const TaskContext *work) {
    if (count <= LEAF_SIZE || is_cancelled(work))
        return;
    qsort_r(nodes, count, sizeof *nodes, compare_along, &axis);
    build_tree(nodes, count / 2, !axis, work);
    build_tree(nodes + count / 2 + 1, count - count / 2 - 1, !axis, work);
}

// The ends of a bridge to a hole are there twice, and do not block the ears that they are corners of.
static bool blocks(const Node *node, const Ear *ear) {
    return !node->clipped && turn(ear->c, ear->a, node) >= 0 && turn(ear->a, ear->b, node) >= 0 &&
           turn(ear->b, ear->c, node) >= 0 && !coincide(node, ear->a) && !coincide(node, ear->b) &&
           !coincide(node, ear->c);
}

static bool is_right_of(const Region *region, const Node *a, const Node *b) {
    return side(a, b, b->at[1] > a->at[1] ? region->min[0] : region->max[0],
                b->at[0] > a->at[0] ? region->max[1] : region->min[1]) < 0;
}

// `region` is what the ear's box and the subtree's cell have in common.
static bool any_blocks(Node *const *nodes, size_t count, int axis, Region region, const Ear *ear) {
    if (count <= LEAF_SIZE) {
        for (size_t i = 0; i < count; i++)
            if (blocks(nodes[i], ear))
                return true;
        return false;
    }
    if (is_right_of(&region, ear->a, ear->b) || is_right_of(&region, ear->b, ear->c) ||
        is_right_of(&region, ear->c, ear->a))
        return false;
    size_t half = count / 2;
    double split = nodes[half]->at[axis];
    Region low = region, high = region;
    low.max[axis] = MIN(split, region.max[axis]), high.min[axis] = MAX(split, region.min[axis]);
    return blocks(nodes[half], ear) ||
           (region.min[axis] <= split && any_blocks(nodes, half, !axis, low, ear)) ||
           (region.max[axis] >= split && any_blocks(nodes + half + 1, count - half - 1, !axis, high, ear));
}

static bool is_ear(const Outline *outline, const Node *tip) {
    Ear ear = {tip->previous, tip, tip->next};
    if (coincide(ear.a, ear.b) || coincide(ear.b, ear.c) || coincide(ear.c, ear.a))
        return true;
    if (!(turn(ear.a, ear.b, ear.c) > 0))
        return false;
    Region box;
    for (int axis = 0; axis < 2; axis++) {
        box.min[axis] = MIN(ear.a->at[axis], MIN(ear.b->at[axis], ear.c->at[axis]));
        box.max[axis] = MAX(ear.a->at[axis], MAX(ear.b->at[axis], ear.c->at[axis]));
    }
    return !any_blocks(outline->reflex, outline->reflex_count, 0, box, &ear);
}

// A node that is already waiting goes round once more, which spreads the clipping and avoids long fans.
static void enqueue(Outline *outline, Node *node) {
    node->deferred = node->queued;
    if (node->queued)
        return;
    node->queued = true, node->behind = NULL;
    *(outline->front ? &outline->back->behind : &outline->front) = node;
    outline->back = node;
}

// NULL if no ear is left, which only happens to an outline that crosses itself or has no area.
static Node *next_ear(Outline *outline, const TaskContext *work) {
    for (unsigned tries = 1; outline->front; tries++) {
        Node *node = outline->front;
        outline->front = node->behind, node->queued = false;
        if (node->deferred)
            enqueue(outline, node);
        else if (is_ear(outline, node) || (tries % EARS_BETWEEN_CHECKS == 0 && is_cancelled(work)))
            return node;
    }
    return NULL;
}

static bool clip_ears(Outline *outline, uint32_t count, const TaskContext *work, uint32_t *triangles) {
    Node *nodes = outline->nodes, *remaining = nodes;
    for (Node *node = nodes; node < nodes + count; node++) {
        if (turn(node->previous, node, node->next) <= 0)
            outline->reflex[outline->reflex_count++] = node;
        enqueue(outline, node);
    }
    build_tree(outline->reflex, outline->reflex_count, 0, work);
    for (; count >= 3; count--) {
        Node *tip = next_ear(outline, work);
        tip = tip ? tip : remaining;
        *triangles++ = tip->previous - nodes, *triangles++ = tip - nodes, *triangles++ = tip->next - nodes;
        tip->clipped = true, tip->previous->next = tip->next, tip->next->previous = tip->previous;
        enqueue(outline, tip->previous);
        enqueue(outline, remaining = tip->next);
        if (count >= EARS_BETWEEN_CHECKS && is_cancelled(work))
            return false;
    }
    return true;
}

// The diagonal from the first corner, unless the two triangles would then face opposite ways.
static void cut_quad(const Vec3 *points, const uint32_t *corners, uint32_t *triangles) {
    static const uint32_t cuts[2][6] = {{0, 1, 2, 0, 2, 3}, {0, 1, 3, 1, 2, 3}};
    Vec3 origin = points[corners[0]], diagonal = vec3_sub(points[corners[2]], origin);
    Vec3 first = vec3_cross(vec3_sub(points[corners[1]], origin), diagonal);
    Vec3 second = vec3_cross(diagonal, vec3_sub(points[corners[3]], origin));
    memcpy(triangles, cuts[vec3_dot(first, second) < 0], sizeof cuts[0]);
}

bool triangulate(Triangulator *triangulator, const Vec3 *points, const uint32_t *corners, uint32_t count,
                 uint32_t *triangles) {
    if (count == 3) {
        triangles[0] = 0, triangles[1] = 1, triangles[2] = 2;
        return true;
    }
    if (count == 4) {
        cut_quad(points, corners, triangles);
        return true;
    }
    Node *nodes = arena_grow(triangulator->work->arena, triangulator->memory, &triangulator->capacity, count,
                             sizeof(Node) + sizeof(Node *));
    if (!nodes)
        return false;
    triangulator->memory = nodes;
    project(nodes, points, corners, count);
    Outline outline = {.nodes = nodes, .reflex = (Node **)(nodes + count)};
    return clip_ears(&outline, count, triangulator->work, triangles);
}
