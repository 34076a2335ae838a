// The core of a model is the box between the 10% and 90% quantiles of a sample of its primitives. A model
// that stays near its core has no outliers, which settles most. Otherwise the culling trees are descended,
// and each piece of geometry outside the core is an inlier if it is
//
//   significant: large enough to be seen in a frame that includes it, as a cable or a second object is; or
//   nearby:      within a few times the distance of what is significant, unless it is an isolated point.
//
// Pieces that are neither on their own are collected in the cells of a grid, and judged together with their
// neighbours. Distances are Chebyshev distances from the core's centre.
#include "renderer/scene/outliers.h"

#include "renderer/base/sort.h"
#include "renderer/geometry/cluster.h"

#include <stdlib.h>

enum {
    SAMPLE_COUNT = 128,
    MAX_TRIMMED_SAMPLES = SAMPLE_COUNT / 8,
    MIN_SOLID_PRIMITIVES = 8, // fewer are debris rather than an object
    MIN_DENSE_POINTS = 6,     // in 3 x 3 x 3 cells; fewer are isolated
    MAX_PIECES = 1 << 17,     // a model with more is taken to have no outliers
};

// In units of the core's radius, which is half its longest side.
constexpr double CORE_EXTENT = 1.5;
constexpr double CELL_SIZE = 0.5;
constexpr double MIN_SPIKE_LENGTH = 40;
// In units of Search.significant_distance.
constexpr double NEARBY_FACTOR = 3;
// The size of what is significant, as a fraction of its distance.
constexpr double MIN_SOLID_SIZE = 0.005;
constexpr double MIN_DEBRIS_SIZE = 0.04;
// Outliers are reported only if they make the model's longest side this many times as long.
constexpr double MIN_GAIN = 1.5;

// A node of a culling tree, one primitive, or all of those in one cell.
typedef struct Piece {
    Box box;
    uint64_t primitive_count;
    bool has_only_points;
    double cell[3];
} Piece;

typedef struct Search {
    Vec3 centre;
    double radius;
    double significant_distance; // of the farthest significant piece so far
    double max_inlier_side;      // the search ends once `inlier_box` is longer
    Box inlier_box;
    Piece *pieces; // undecided
    size_t piece_count, piece_capacity;
    const TaskContext *scratch;
} Search;

static double get_distance(const Search *search, Box box) {
    Vec3 reach = vec3_max(vec3_sub(box.max, search->centre), vec3_sub(search->centre, box.min));
    return MAX(reach.x, MAX(reach.y, reach.z));
}

static Vec3 get_corner(const Instance *instance, size_t primitive, unsigned corner) {
    const Mesh *mesh = instance->mesh;
    size_t vertex = mesh->indices[primitive * mesh_corners(mesh->mode) + corner];
    return affine_point(&instance->to_world, vec3_load(mesh->positions + 3 * vertex));
}

static Box get_primitive_box(const Instance *instance, size_t primitive) {
    Box box = BOX_EMPTY;
    for (unsigned corner = 0; corner < mesh_corners(instance->mesh->mode); corner++)
        box = box_with_point(box, get_corner(instance, primitive, corner));
    return box;
}

// One sample from each of equal runs of the primitives, at an offset that is in step with no regular pattern.
static Box estimate_core(const Instance *instances, uint64_t primitive_count) {
    size_t sample_count = MIN(primitive_count, SAMPLE_COUNT);
    size_t rank = sample_count / (sample_count < SAMPLE_COUNT / 2 ? 4 : 10);
    double extremes[6][MAX_TRIMMED_SAMPLES + 1]; // the least minima, then the least negated maxima
    for (size_t side = 0; side < 6; side++)
        for (size_t i = 0; i <= rank; i++)
            extremes[side][i] = INFINITY;
    uint64_t first_primitive = 0;
    for (size_t i = 0; i < sample_count; i++) {
        uint64_t begin = i * primitive_count / sample_count, end = (i + 1) * primitive_count / sample_count;
        uint64_t primitive = begin + (uint32_t)(i * 0x9E3779B9u) % (end - begin);
        for (; primitive - first_primitive >= instances->mesh->primitive_count; instances++)
            first_primitive += instances->mesh->primitive_count;
        Box box = get_primitive_box(instances, primitive - first_primitive);
        const double values[6] = {box.min.x, box.min.y, box.min.z, -box.max.x, -box.max.y, -box.max.z};
        for (size_t side = 0; side < 6; side++)
            insert_if_least(extremes[side], rank + 1, values[side]);
    }
    return (Box){{extremes[0][rank], extremes[1][rank], extremes[2][rank]},
                 {-extremes[3][rank], -extremes[4][rank], -extremes[5][rank]}};
}

static bool is_finished(const Search *search) {
    return search->piece_count >= MAX_PIECES ||
           box_longest_side(search->inlier_box) > search->max_inlier_side ||
           arena_failed(search->scratch->arena);
}

// Adds `piece` to the inliers if it is significant or nearby, and returns whether it is one.
static bool accept_piece(Search *search, const Piece *piece) {
    if (piece->has_only_points && piece->primitive_count < MIN_DENSE_POINTS)
        return false;
    double distance = get_distance(search, piece->box);
    double min_size = piece->primitive_count < MIN_SOLID_PRIMITIVES ? MIN_DEBRIS_SIZE : MIN_SOLID_SIZE;
    if (box_longest_side(piece->box) >= min_size * distance)
        search->significant_distance = MAX(search->significant_distance, distance);
    else if (distance > NEARBY_FACTOR * search->significant_distance)
        return false;
    search->inlier_box = box_union(search->inlier_box, piece->box);
    return true;
}

static void add_piece(Search *search, Piece piece) {
    if (accept_piece(search, &piece))
        return;
    Piece *pieces = arena_grow(search->scratch->arena, search->pieces, &search->piece_capacity,
                               search->piece_count + 1, sizeof piece);
    if (!pieces)
        return;
    Vec3 cell = vec3_scale(vec3_sub(box_centre(piece.box), search->centre), 1 / (CELL_SIZE * search->radius));
    piece.cell[0] = floor(cell.x), piece.cell[1] = floor(cell.y), piece.cell[2] = floor(cell.z);
    search->pieces = pieces;
    search->pieces[search->piece_count++] = piece;
}

// Returns true if nothing within `box` needs a closer look.
static bool skip_inlier_box(Search *search, Box box) {
    if (get_distance(search, box) <= CORE_EXTENT * search->radius)
        search->inlier_box = box_union(search->inlier_box, box);
    return box_contains(search->inlier_box, box);
}

// A spike is a triangle or line with one vertex very far from the core and the others near it. Only that
// vertex is a candidate, or the spike would be significant by its length.
static void visit_primitive(Search *search, const Instance *instance, size_t primitive) {
    MeshMode mode = instance->mesh->mode;
    Box base = BOX_EMPTY, tip = BOX_EMPTY;
    unsigned far_count = 0;
    for (unsigned corner = 0; corner < mesh_corners(mode); corner++) {
        Vec3 point = get_corner(instance, primitive, corner);
        bool is_far = get_distance(search, (Box){point, point}) > MIN_SPIKE_LENGTH * search->radius;
        Box *box = is_far ? &tip : &base;
        *box = box_with_point(*box, point);
        far_count += is_far;
    }
    bool is_spike = far_count == 1 && mode != MESH_POINTS &&
                    get_distance(search, base) <= NEARBY_FACTOR * CORE_EXTENT * search->radius;
    if (is_spike)
        search->inlier_box = box_union(search->inlier_box, base);
    Box box = is_spike ? tip : box_union(base, tip);
    if (!skip_inlier_box(search, box))
        add_piece(search, (Piece){.box = box, .primitive_count = 1, .has_only_points = mode == MESH_POINTS});
}

// Returns true if node `index` of `packs` is settled, and false if its children must be visited.
static bool visit_node(Search *search, const Instance *instance, const BoundPack *packs, uint32_t index,
                       uint32_t primitive_count) {
    Box box = box_transform(bound_pack_get_box(packs, index), &instance->to_world);
    if (skip_inlier_box(search, box))
        return true;
    if (box_longest_side(box) > 2 * CELL_SIZE * search->radius)
        return false;
    add_piece(search, (Piece){.box = box,
                              .primitive_count = primitive_count,
                              .has_only_points = instance->mesh->mode == MESH_POINTS});
    return true;
}

static void visit_instance(Search *search, const Instance *instance) {
    const Mesh *mesh = instance->mesh;
    for (uint32_t group = 0;
         group < mesh->group_count && !is_finished(search) && !is_cancelled(search->scratch); group++) {
        uint32_t first_cluster = group * GROUP_SIZE, cluster_count = group_cluster_count(mesh, first_cluster);
        if (visit_node(search, instance, mesh->groups, group,
                       MIN(cluster_count * CLUSTER_SIZE, mesh->primitive_count)))
            continue;
        for (uint32_t cluster = first_cluster; cluster < first_cluster + cluster_count; cluster++) {
            uint32_t first = mesh->clusters[cluster / PACK_SIZE].first[cluster % PACK_SIZE],
                     count = cluster_primitive_count(mesh, first);
            if (!visit_node(search, instance, mesh->clusters, cluster, count))
                for (uint32_t primitive = first; primitive < first + count; primitive++)
                    visit_primitive(search, instance, primitive);
        }
    }
}

static int compare_cells(const void *first, const void *second) {
    const Piece *a = first, *b = second;
    for (int axis = 0; axis < 3; axis++)
        if (a->cell[axis] != b->cell[axis])
            return a->cell[axis] < b->cell[axis] ? -1 : 1;
    return 0;
}

static void merge_piece(Piece *total, const Piece *piece) {
    total->box = box_union(total->box, piece->box);
    total->primitive_count += piece->primitive_count;
    total->has_only_points &= piece->has_only_points;
}

// Leaves one piece for each cell, in the order of the cells.
static void merge_cells(Search *search) {
    Piece *pieces = search->pieces;
    qsort(pieces, search->piece_count, sizeof *pieces, compare_cells);
    size_t cell_count = 0;
    for (size_t i = 0; i < search->piece_count; i++)
        if (cell_count && compare_cells(&pieces[cell_count - 1], &pieces[i]) == 0)
            merge_piece(&pieces[cell_count - 1], &pieces[i]);
        else
            pieces[cell_count++] = pieces[i];
    search->piece_count = cell_count;
}

// Offers each cell together with the 26 around it. Each of the 9 rows of those has a cursor, which only
// advances.
static void accept_neighbourhoods(Search *search) {
    const Piece *end = search->pieces + search->piece_count, *cursors[9];
    for (size_t row = 0; row < COUNT_OF(cursors); row++)
        cursors[row] = search->pieces;
    for (const Piece *piece = search->pieces; piece < end; piece++) {
        Piece neighbourhood = *piece;
        for (int row = 0; row < 9; row++) {
            int step_x = row / 3 - 1, step_y = row % 3 - 1;
            Piece first = {.cell = {piece->cell[0] + step_x, piece->cell[1] + step_y, piece->cell[2] - 1}},
                  last = {.cell = {first.cell[0], first.cell[1], piece->cell[2] + 1}};
            while (cursors[row] < end && compare_cells(cursors[row], &first) < 0)
                cursors[row]++;
            for (const Piece *other = cursors[row]; other < end && compare_cells(other, &last) <= 0; other++)
                if (other != piece)
                    merge_piece(&neighbourhood, other);
        }
        accept_piece(search, &neighbourhood);
    }
}

static uint64_t count_outliers(Search *search) {
    if (search->piece_count == 0 || is_finished(search))
        return 0;
    merge_cells(search);
    // The first round finds what is significant, and the second what is near that.
    accept_neighbourhoods(search);
    accept_neighbourhoods(search);
    uint64_t count = 0;
    for (const Piece *piece = search->pieces; piece < search->pieces + search->piece_count; piece++)
        count += box_contains(search->inlier_box, piece->box) ? 0 : piece->primitive_count;
    return is_finished(search) ? 0 : count;
}

bool outliers_find(const Instance *instances, size_t instance_count, const TaskContext *work,
                   Outliers *outliers) {
    *outliers = (Outliers){};
    uint64_t primitive_count = 0;
    Box bounds = BOX_EMPTY;
    for (const Instance *instance = instances; instance < instances + instance_count; instance++) {
        primitive_count += instance->mesh->primitive_count;
        bounds = box_union(bounds, box_transform(instance->mesh->bounds, &instance->to_world));
    }
    // 5% of a large model, and up to a quarter of a small one.
    uint64_t max_outlier_count = MAX(primitive_count / 20, MIN(primitive_count / 4, MIN_SOLID_PRIMITIVES));
    if (max_outlier_count == 0)
        return true;
    Box core = estimate_core(instances, primitive_count);
    Search search = {.centre = box_centre(core),
                     .radius = box_longest_side(core) / 2,
                     .max_inlier_side = box_longest_side(bounds) / MIN_GAIN,
                     .inlier_box = BOX_EMPTY};
    search.significant_distance = CORE_EXTENT * search.radius;
    if (!(search.radius > 0 && get_distance(&search, bounds) > 2 * search.significant_distance))
        return true;

    SCOPED_CONTEXT scratch = context_create_scratch(work);
    if (!scratch.arena)
        return false;
    search.scratch = &scratch;
    for (size_t i = 0; i < instance_count; i++)
        visit_instance(&search, &instances[i]);
    uint64_t count = count_outliers(&search);
    if (count <= max_outlier_count && !box_is_empty(search.inlier_box))
        *outliers = (Outliers){count, search.inlier_box};
    return !arena_failed(scratch.arena) && !is_cancelled(work);
}
