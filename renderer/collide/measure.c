// The volume is a sum of signed tetrahedra from one apex to each triangle. An open mesh is closed first: its
// boundary edges are grouped into holes, and each hole gets a fan of triangles around its centroid. The sum
// over a closed surface does not depend on the apex, and a planar hole is filled exactly.
#include "renderer/collide/measure.h"

#include "renderer/base/memo.h"

#include <string.h>

enum {
    WELD_CELLS = 1 << 30, // across the body; vertices in one cell are the same
    CRACK_CELLS = 1 << 8, // across the body; boundaries that meet in one cell are those of one hole
    CRACK_GRID_COUNT = 4, // shifted against each other, so that close points share a cell in at least one
    CANCELLATION_INTERVAL = 1 << 14,
};

static uint64_t mix_bits(uint64_t bits) {
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15u;
    return bits ^ bits >> 29;
}

// A CAD program may write one corner as 0 and as 1e-16, so points are the same if they round to one cell.
static uint64_t hash_point(Vec3 point, double cells_per_unit) {
    double cell[3] = {point.x, point.y, point.z};
    for (int i = 0; i < 3; i++)
        cell[i] = floor(cell[i] * cells_per_unit + 0.5);
    uint64_t bits[3];
    memcpy(bits, cell, sizeof bits);
    return mix_bits(mix_bits(mix_bits(mix_bits(bits[0]) + bits[1]) + bits[2]));
}

// Changes sign with the edge's direction, so two opposite edges cancel, whichever parts they are in.
static uint64_t get_edge_checksum(uint64_t from, uint64_t to) {
    return mix_bits(from + 2 * to) - mix_bits(to + 2 * from);
}

typedef struct Totals {
    Vec3 apex;
    double cells_per_unit;
    uint64_t triangle_count, edge_checksum;
    double area_times_2, volume_times_6;
} Totals;

static void add_triangle(void *context, const Vec3 corners[3], MeshMode mode) {
    Totals *totals = context;
    if (mode != MESH_TRIANGLES)
        return;
    Vec3 normal = triangle_normal(corners);
    totals->triangle_count++;
    totals->area_times_2 += vec3_length(normal);
    totals->volume_times_6 += vec3_dot(normal, vec3_sub(corners[0], totals->apex));
    uint64_t hashes[3];
    for (int i = 0; i < 3; i++)
        hashes[i] = hash_point(corners[i], totals->cells_per_unit);
    for (int i = 0; i < 3; i++)
        totals->edge_checksum += get_edge_checksum(hashes[i], hashes[(i + 1) % 3]);
}

static void merge_totals(void *context, const void *slice) {
    Totals *totals = context;
    const Totals *part = slice;
    totals->triangle_count += part->triangle_count;
    totals->area_times_2 += part->area_times_2;
    totals->volume_times_6 += part->volume_times_6;
    totals->edge_checksum += part->edge_checksum;
}

// An edge that may be on a boundary. Its ends are relative to the apex.
typedef struct Edge {
    Vec3 ends[2];
    int64_t multiplicity; // the triangles that run from ends[0] to ends[1], less those that run back
    struct Edge *parent;  // in the union-find forest of holes
    Vec3 weighted_sum;    // at a root: of the hole's edge midpoints, by length
    double weight;
    struct Edge *next;
} Edge;

// Finds the boundary in two passes, with memory for the interior edges of only a few buckets: the first sums
// the checksums of the edges in each bucket, and the second lists the edges of the buckets that are not 0.
typedef struct BoundarySearch {
    const Totals *totals;
    uint32_t *buckets;
    size_t bucket_count;
    bool is_second_pass;
    Memo edges_by_ends;
    Edge *edges; // a list
} BoundarySearch;

static void list_edge(BoundarySearch *search, const Vec3 ends[2], const uint64_t hashes[2]) {
    int first = hashes[0] > hashes[1];
    const uint64_t key[] = {hashes[first], hashes[1 - first]};
    const void **slot = memo_slot(&search->edges_by_ends, key, sizeof key);
    if (slot && !*slot) {
        Vec3 apex = search->totals->apex;
        Edge edge = {.ends = {vec3_sub(ends[first], apex), vec3_sub(ends[1 - first], apex)},
                     .next = search->edges};
        *slot = search->edges = arena_copy(search->edges_by_ends.arena, &edge, 1, sizeof edge);
    }
    if (slot && *slot)
        ((Edge *)*slot)->multiplicity += first ? -1 : 1;
}

static void visit_edges(BoundarySearch *search, const Vec3 corners[3]) {
    uint64_t hashes[3];
    for (int i = 0; i < 3; i++)
        hashes[i] = hash_point(corners[i], search->totals->cells_per_unit);
    for (int i = 0; i < 3; i++) {
        uint64_t from = hashes[i], to = hashes[(i + 1) % 3];
        uint32_t *bucket = &search->buckets[((from + to) >> 32) * search->bucket_count >> 32];
        if (!search->is_second_pass)
            *bucket += get_edge_checksum(from, to);
        else if (*bucket)
            list_edge(search, (Vec3[]){corners[i], corners[(i + 1) % 3]}, (uint64_t[]){from, to});
    }
}

static bool run_pass(BoundarySearch *search, const DrawList *draws, const TaskContext *scratch) {
    for (uint32_t i = 0; i < draws->count; i++) {
        const Instance *instance = draws->instances[i];
        bool is_mirrored = affine_determinant(&instance->to_world) < 0;
        size_t count = instance->mesh->mode == MESH_TRIANGLES ? instance->mesh->primitive_count : 0;
        for (size_t triangle = 0; triangle < count; triangle++) {
            if (triangle % CANCELLATION_INTERVAL == 0 &&
                (is_cancelled(scratch) || arena_failed(scratch->arena)))
                return false;
            Vec3 corners[3];
            primitive_corners(instance, triangle, is_mirrored, corners);
            visit_edges(search, corners);
        }
    }
    return !arena_failed(scratch->arena);
}

static Edge *find_root(Edge *edge) {
    for (; edge->parent; edge = edge->parent)
        edge->parent = edge->parent->parent ? edge->parent->parent : edge->parent;
    return edge;
}

// Joins the boundary edges that have ends close together. The two sides of a crack are then one hole with no
// area, rather than two whose caps would cut off the patches between them.
static bool group_holes(Edge *edges, double cell_size, const TaskContext *scratch) {
    Memo cells = {.arena = scratch->arena};
    for (Edge *edge = edges; edge; edge = edge->next) {
        if (is_cancelled(scratch))
            return false;
        for (int i = 0; edge->multiplicity && i < 2 * CRACK_GRID_COUNT; i++) {
            int grid = i / 2;
            Vec3 point = vec3_scale(edge->ends[i % 2], 1 / cell_size);
            double shift = (grid + 0.3) / CRACK_GRID_COUNT;
            const int key[] = {grid, (int)floor(point.x + shift), (int)floor(point.y + shift),
                               (int)floor(point.z + shift)};
            const void **slot = memo_slot(&cells, key, sizeof key);
            if (!slot)
                return false;
            *slot = *slot ? *slot : edge;
            Edge *root = find_root(edge), *other = find_root((Edge *)*slot);
            if (root != other)
                root->parent = other;
        }
    }
    return true;
}

// Returns 6 times the signed volume between the apex and the caps.
static double sum_caps(Edge *edges) {
    for (Edge *edge = edges; edge; edge = edge->next) {
        Edge *hole = find_root(edge);
        double weight =
            fabs((double)edge->multiplicity) * vec3_length(vec3_sub(edge->ends[1], edge->ends[0]));
        hole->weighted_sum =
            vec3_add(hole->weighted_sum, vec3_scale(vec3_add(edge->ends[0], edge->ends[1]), weight / 2));
        hole->weight += weight;
    }
    double sum = 0;
    for (Edge *edge = edges; edge; edge = edge->next) {
        const Edge *hole = find_root(edge);
        if (hole->weight > 0)
            sum += (double)edge->multiplicity / hole->weight *
                   vec3_dot(hole->weighted_sum, vec3_cross(edge->ends[1], edge->ends[0]));
    }
    return sum;
}

static double measure_caps(const Body *body, const Totals *totals, double size, const TaskContext *work) {
    SCOPED_CONTEXT scratch = context_create_scratch(work);
    BoundarySearch search = {
        .totals = totals,
        .buckets = scratch.arena ? ARENA_ZEROED(scratch.arena, uint32_t, totals->triangle_count) : NULL,
        .bucket_count = totals->triangle_count,
        .edges_by_ends = {.arena = scratch.arena}};
    bool is_complete = search.buckets && run_pass(&search, &body->draws, &scratch);
    search.is_second_pass = true;
    if (is_complete && run_pass(&search, &body->draws, &scratch) &&
        group_holes(search.edges, size / CRACK_CELLS, &scratch))
        return sum_caps(search.edges);
    if (!is_cancelled(work))
        arena_fail(work->arena);
    return NAN;
}

Measures body_measure(const Body *body, const TaskContext *work) {
    double size = MAX(vec3_length(box_size(body->draws.box)), 1e-100);
    Totals totals = {.apex = box_centre(body->draws.box), .cells_per_unit = WELD_CELLS / size};
    body_visit(body, work, &(Visitor){add_triangle, NULL, merge_totals, sizeof totals}, &totals);
    bool is_watertight = totals.triangle_count && totals.edge_checksum == 0;
    double caps = totals.edge_checksum ? measure_caps(body, &totals, size, work) : 0;
    double volume = fabs(totals.volume_times_6 + caps) / 6;
    return (Measures){.triangles = totals.triangle_count,
                      .area = totals.area_times_2 / 2,
                      .watertight = is_watertight,
                      .volume = is_watertight ? volume : NAN,
                      .volume_estimate = volume};
}
