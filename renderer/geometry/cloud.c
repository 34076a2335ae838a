// The top of the octree is made by partitioning the points in place, until a node is small enough to stay in
// cache. Each such leaf is then sorted along the Z curve, where the points of a cell are a run.
#include "renderer/geometry/cloud.h"

#include "renderer/base/sort.h"
#include "renderer/geometry/cloud_normals.h"
#include "renderer/geometry/cluster.h"
#include "renderer/geometry/levels.h"
#include "renderer/geometry/morton.h"

#include <string.h>

enum {
    FEWEST_FOR_A_SURFACE = 4000,
    SMALLEST_LEAF = 1 << 12, // a smaller cloud has smaller leaves, so that its spacing is still local
    LARGEST_LEAF = 1 << 16,
    STRAY_SPACING = 4, // times the typical: where points are sparser, they are noise and no surface
    CHUNK = 1 << 18,
    DEEPEST_CUT = 72, // 24 along each axis, after which floats have no bits left
    FEWEST_TO_THIN = 2 * CLUSTER_SIZE,
    SAMPLES = 64,               // points of a leaf whose neighbours are found
    NEIGHBOURS = 4,             // of each
    NEAR_IN_ORDER = 256,        // places either way in which they are looked for
    MAX_NORMAL_CELLS = 1 << 17, // in a whole cloud; the points of a cell share one estimated normal
};

typedef struct Point {
    float at[3];
    uint32_t vertex;
} Point;

// Each cut halves one axis, so three make a level of the octree.
typedef struct Node {
    struct Cloud *cloud;
    Span points;
    float low[3], side[3];
    unsigned cuts;
    struct Node *halves; // two, or NULL for a leaf
} Node;

typedef struct Cloud {
    const Mesh *mesh;
    const TaskContext *work, *scratch;
    Point *points;
    Box *boxes; // of each chunk
    Span *leaves;
    size_t leaf_count, leaf_capacity;
    uint32_t *indices; // leaf by leaf
    Detail *details;   // NULL for a cloud of one leaf
    float *spacings;
    float *normals; // to be estimated; NULL if none are
} Cloud;

static Box box_of(const Point *points, Span span) {
    float low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = span.begin; i < span.end; i++)
        for (int k = 0; k < 3; k++)
            low[k] = MIN(low[k], points[i].at[k]), high[k] = MAX(high[k], points[i].at[k]);
    return (Box){vec3_load(low), vec3_load(high)};
}

static void copy_points(void *context, size_t index, unsigned) {
    const Cloud *cloud = context;
    Span span = chunk_span(index, cloud->mesh->primitive_count, CHUNK);
    for (size_t i = span.begin; i < span.end; i++) {
        uint32_t vertex = cloud->points[i].vertex = cloud->mesh->indices[i];
        memcpy(cloud->points[i].at, cloud->mesh->positions + (size_t)3 * vertex, sizeof cloud->points[i].at);
    }
    cloud->boxes[index] = box_of(cloud->points, span);
}

// Moves those below the plane to the front, with no branch to mispredict, and returns where they end.
static size_t partition(const Cloud *cloud, Span span, unsigned axis, float plane) {
    Point *points = cloud->points;
    size_t below = span.begin;
    for (size_t start = span.begin; start < span.end && !is_cancelled(cloud->work); start += CHUNK)
        for (size_t i = start; i < MIN(start + CHUNK, span.end); i++) {
            bool is_below = points[i].at[axis] < plane;
            Point point = points[i];
            points[i] = points[below];
            points[below] = point;
            below += is_below;
        }
    return below;
}

static void cut_node(void *context, size_t index, unsigned) {
    Node *node = (Node *)context + index;
    Span span = node->points;
    if (span.end - span.begin <= CLAMP(node->cloud->mesh->primitive_count / 32, SMALLEST_LEAF, LARGEST_LEAF))
        return;
    Node half = *node;
    unsigned axis = half.cuts++ % 3;
    half.side[axis] /= 2;
    float plane = half.low[axis] + half.side[axis];
    size_t middle =
        half.cuts > DEEPEST_CUT ? (span.begin + span.end) / 2 : partition(node->cloud, span, axis, plane);
    node->halves = arena_copy(node->cloud->scratch->arena, (Node[]){half, half}, 2, sizeof half);
    if (!node->halves)
        return;
    node->halves[0].points.end = node->halves[1].points.begin = middle;
    node->halves[1].low[axis] = plane;
    (void)parallel_for(node->cloud->scratch, 2, cut_node, node->halves); // checked at the root
}

static bool list_leaves(Cloud *cloud, const Node *node) {
    if (node->halves)
        return list_leaves(cloud, &node->halves[0]) && list_leaves(cloud, &node->halves[1]);
    if (node->points.begin == node->points.end)
        return true;
    cloud->leaves = arena_grow(cloud->scratch->arena, cloud->leaves, &cloud->leaf_capacity,
                               cloud->leaf_count + 1, sizeof(Span));
    if (cloud->leaves)
        cloud->leaves[cloud->leaf_count++] = node->points;
    return cloud->leaves;
}

static bool find_leaves(Cloud *cloud) {
    size_t count = cloud->mesh->primitive_count, chunks = chunk_count(count, CHUNK);
    cloud->points = ARENA_ARRAY(cloud->scratch->arena, Point, count);
    cloud->boxes = ARENA_ARRAY(cloud->scratch->arena, Box, chunks);
    if (!cloud->points || !cloud->boxes || !parallel_for(cloud->scratch, chunks, copy_points, cloud))
        return false;
    Box box = BOX_EMPTY;
    for (size_t i = 0; i < chunks; i++)
        box = box_union(box, cloud->boxes[i]);
    float side = fmin(box_longest_side(box), FLT_MAX);
    Node root = {cloud, {0, count}, {box.min.x, box.min.y, box.min.z}, {side, side, side}, 0, NULL};
    return parallel_for(cloud->scratch, 1, cut_node, &root) && list_leaves(cloud, &root);
}

// A leaf's points in the order of their cells.
typedef struct Leaf {
    const Point *points;
    const uint64_t *keys; // the cell, and the place in `points`
    size_t count;
    MortonGrid grid;
} Leaf;

static const Point *leaf_point(const Leaf *leaf, size_t i) { return &leaf->points[(uint32_t)leaf->keys[i]]; }

static double squared_distance(Vec3 from, const Point *to) {
    Vec3 between = vec3_sub(vec3_load(to->at), from);
    return vec3_dot(between, between);
}

// The radius that leaves a ten-thousandth of a randomly sampled surface bare, from how far three quarters of
// the points must reach for their neighbours. 0 if there are too few that differ.
static float measure_spacing(const Leaf *leaf) {
    double reaches[SAMPLES];
    for (size_t s = 0; s < SAMPLES; s++)
        reaches[s] = INFINITY;
    for (size_t s = 0; s < SAMPLES; s++) {
        size_t own = (size_t)(fmod(0.5 + 0.6180339887 * s, 1) * leaf->count); // in step with no grid
        double nearest[NEIGHBOURS] = {INFINITY, INFINITY, INFINITY, INFINITY};
        Vec3 from = vec3_load(leaf_point(leaf, own)->at);
        for (size_t i = own - MIN(own, NEAR_IN_ORDER); i < MIN(own + NEAR_IN_ORDER, leaf->count); i++) {
            double squared = squared_distance(from, leaf_point(leaf, i));
            insert_if_least(nearest, NEIGHBOURS, squared > 0 ? squared : INFINITY);
        }
        insert_if_least(reaches, SAMPLES, sqrt(nearest[NEIGHBOURS - 1]));
    }
    double spacing = 1.36 * reaches[SAMPLES * 3 / 4];
    return spacing < FLT_MAX ? spacing : 0;
}

// Of each cell that is 2^doublings wide, the point nearest its middle. Returns how many there are.
static size_t thin(const Leaf *leaf, int doublings, uint32_t *kept) {
    double side = (1 << doublings) / leaf->grid.scale;
    int shift = 32 + 3 * doublings;
    size_t count = 0;
    for (size_t i = 0; i < leaf->count; count++) {
        Vec3 in = vec3_scale(vec3_sub(vec3_load(leaf_point(leaf, i)->at), leaf->grid.origin), 1 / side);
        Vec3 middle = {(int)in.x + 0.5, (int)in.y + 0.5, (int)in.z + 0.5};
        middle = vec3_add(leaf->grid.origin, vec3_scale(middle, side));
        double nearest = INFINITY;
        for (uint64_t cell = leaf->keys[i] >> shift; i < leaf->count && leaf->keys[i] >> shift == cell; i++) {
            double squared = squared_distance(middle, leaf_point(leaf, i));
            kept[count] = squared < nearest ? leaf_point(leaf, i)->vertex : kept[count];
            nearest = MIN(nearest, squared);
        }
    }
    return count;
}

// How many cells hold a point, for each number of doublings.
static void count_cells(const Leaf *leaf, size_t counts[MORTON_MAX_BITS + 1]) {
    size_t parted[MORTON_MAX_BITS + 1] = {}; // neighbours in the order, by the doublings that join them
    for (size_t i = 1; i < leaf->count; i++) {
        uint32_t differing = (leaf->keys[i] ^ leaf->keys[i - 1]) >> 32;
        parted[differing ? (31 - __builtin_clz(differing)) / 3 + 1 : 0]++;
    }
    counts[MORTON_MAX_BITS] = 1;
    for (int i = MORTON_MAX_BITS; i > 0; i--)
        counts[i - 1] = counts[i] + parted[i];
}

// A level's error is a third of its cell, so that views take cells of up to a pixel.
static Level level_of(const Cloud *cloud, uint32_t *indices, size_t count, double cell) {
    Mesh *mesh = arena_copy(cloud->work->arena, cloud->mesh, 1, sizeof(Mesh));
    if (mesh) {
        mesh->indices = indices, mesh->primitive_count = count;
        if (!mesh_build_clusters(mesh, cloud->work))
            arena_fail(cloud->work->arena);
    }
    return (Level){mesh, cell / 3, count};
}

static void add_levels(const Cloud *cloud, const Leaf *leaf, size_t index, Box box) {
    Level levels[MORTON_MAX_BITS + 2], *coarsest = &levels[COUNT_OF(levels) - 1];
    size_t counts[MORTON_MAX_BITS + 1];

    count_cells(leaf, counts);
    *coarsest = level_of(cloud, cloud->indices + cloud->leaves[index].begin, leaf->count, 0);
    for (int i = 0; i <= MORTON_MAX_BITS && coarsest->primitive_count >= FEWEST_TO_THIN; i++) {
        if (2 * counts[i] > coarsest->primitive_count)
            continue;
        uint32_t *kept = ARENA_ZEROED(cloud->work->arena, uint32_t, counts[i]);
        if (!kept)
            return;

        *--coarsest = level_of(cloud, kept, thin(leaf, i, kept), (1 << i) / leaf->grid.scale);
    }
    unsigned count = levels + COUNT_OF(levels) - coarsest;
    cloud->details[index] = (Detail){.levels = arena_copy(cloud->work->arena, coarsest, count, sizeof(Level)),
                                     .level_count = count,
                                     .centre = box_centre(box),
                                     .radius = vec3_length(box_size(box)) / 2};
}

// Uses the finest cells that have enough points each.
static bool estimate_leaf_normals(const Cloud *cloud, const Leaf *leaf, const uint32_t *indices,
                                  Arena *scratch) {
    double min_cell_points = fmax(1.5, (double)cloud->mesh->primitive_count / MAX_NORMAL_CELLS);
    size_t counts[MORTON_MAX_BITS + 1];
    count_cells(leaf, counts);
    int doublings = 0;
    while (doublings < MORTON_MAX_BITS && counts[doublings] * min_cell_points > leaf->count)
        doublings++;
    SortedPoints points = {cloud->mesh->positions, indices, leaf->keys, leaf->count, 32 + 3 * doublings};
    return cloud_estimate_normals(&points, counts[doublings], scratch, cloud->normals);
}

static void finish_leaf(void *context, size_t index, unsigned) {
    const Cloud *cloud = context;
    Span span = cloud->leaves[index];
    Box box = box_of(cloud->points, span);
    Leaf leaf = {cloud->points + span.begin, NULL, span.end - span.begin, morton_grid(box, MORTON_MAX_BITS)};
    Arena *scratch;
    uint64_t *keys = sort_keys_alloc(cloud->work->arena, leaf.count, &scratch);
    if (keys) {
        for (size_t i = 0; i < leaf.count; i++)
            keys[i] = sort_key(morton_code(&leaf.grid, leaf.points[i].at), i);
        leaf.keys = sort_keys(keys, keys + leaf.count, leaf.count);
        for (size_t i = 0; i < leaf.count; i++)
            cloud->indices[span.begin + i] = leaf_point(&leaf, i)->vertex;
        cloud->spacings[index] = measure_spacing(&leaf);
        if (cloud->normals && !estimate_leaf_normals(cloud, &leaf, cloud->indices + span.begin, scratch))
            arena_fail(cloud->work->arena);
        if (cloud->details)
            add_levels(cloud, &leaf, index, box);
    }
    arena_destroy(scratch);
}

// Thinned points grow, to cover their cells. Returns the typical spacing.
static float spread_spacings(const Cloud *cloud) {
    double logarithms = 0, measured = 0;
    for (size_t i = 0; i < cloud->leaf_count; i++) {
        double count = cloud->spacings[i] > 0 ? cloud->leaves[i].end - cloud->leaves[i].begin : 0;
        logarithms += count * log(fmax(cloud->spacings[i], DBL_MIN));
        measured += count;
    }
    double typical = measured > 0 ? exp(logarithms / measured) : 0;
    for (size_t i = 0; cloud->details && i < cloud->leaf_count; i++) {
        double own = cloud->spacings[i] > 0 ? fmin(cloud->spacings[i], STRAY_SPACING * typical) : typical;
        for (unsigned k = 0; k < cloud->details[i].level_count; k++) {
            const Level *level = &cloud->details[i].levels[k];
            ((Mesh *)level->mesh)->point_spacing = fmin(hypot(own, 2.4 * level->error), FLT_MAX);
        }
    }
    return typical;
}

static bool organize(Mesh *mesh, const TaskContext *work, const TaskContext *scratch) {
    Cloud cloud = {.mesh = mesh, .work = work, .scratch = scratch};
    if (!find_leaves(&cloud))
        return false;
    if (cloud_needs_normals(mesh)) {
        mesh->normals = cloud.normals = mesh_attribute_alloc(work->arena, mesh->vertex_count, 3);
        if (!cloud.normals)
            return false;
        memset(cloud.normals, 0,
               sizeof(float) * 3 * mesh->vertex_count); // for the vertices that no point uses
    }
    cloud.indices = ARENA_ARRAY(work->arena, uint32_t, mesh->primitive_count);
    cloud.spacings = ARENA_ARRAY(scratch->arena, float, cloud.leaf_count);
    cloud.details = cloud.leaf_count > 1 ? ARENA_ARRAY(work->arena, Detail, cloud.leaf_count) : NULL;
    if (!cloud.spacings || arena_failed(work->arena) ||
        !parallel_for(work, cloud.leaf_count, finish_leaf, &cloud))
        return false;
    mesh->point_spacing = spread_spacings(&cloud);
    mesh->indices = cloud.indices;
    mesh->details = cloud.details;
    mesh->detail_count = cloud.details ? cloud.leaf_count : 0;
    return true;
}

bool cloud_finish(Mesh *mesh, const TaskContext *work) {
    if (mesh->primitive_count < FEWEST_FOR_A_SURFACE)
        return mesh_build_clusters(mesh, work);
    TaskContext scratch = context_with_arena(work, arena_create_beside(work->arena));
    bool organized = scratch.arena && organize(mesh, work, &scratch);
    arena_destroy(scratch.arena);
    return organized && mesh_build_clusters(mesh, work);
}
