// Builds a mesh's culling tree: measures its clusters, sorts them along a Morton curve, and cuts that order
// into groups. It is one pass over the triangles, so it pays back even in a model's only frame.
#include "renderer/geometry/cluster.h"

#include "renderer/base/sort.h"
#include "renderer/base/spans.h"
#include "renderer/geometry/morton.h"

#include <string.h>

enum {
    GRID_BITS = 8,
    CLUSTERS_PER_TASK = 1024,
    VALUES_PER_TASK = 1 << 18,
    PRIMITIVES_PER_SORT = 1 << 18,
    CLUSTERS_PER_SORT = 1 << 16
};

typedef struct Build {
    Mesh *mesh;
    const TaskContext *work;
    float unit; // the largest coordinate
    float *largest;
    Bound *bounds;
    ClusterSummary *summaries;
    uint32_t *sorted_indices, *given_order;
    BoundPack *clusters, *groups;
} Build;

static void find_largest(void *context, size_t index, unsigned) {
    Build *build = context;
    Span values = chunk_span(index, (size_t)3 * build->mesh->vertex_count, VALUES_PER_TASK);
    build->largest[index] = KERNEL_FOR(build->work->isa, largest_magnitude)(build->mesh->positions, values);
}

static bool find_unit(Build *build, Arena *scratch) {
    // Points have no edges to measure, and the many levels of a cloud share one long array.
    size_t values = build->mesh->mode == MESH_POINTS ? 0 : (size_t)3 * build->mesh->vertex_count;
    size_t tasks = chunk_count(values, VALUES_PER_TASK);
    build->largest = ARENA_ARRAY(scratch, float, tasks);
    if (!build->largest || !parallel_for(build->work, tasks, find_largest, build))
        return false;
    build->unit = tasks ? 1e-30f : 1;
    for (size_t i = 0; i < tasks; i++)
        build->unit = MAX(build->unit, build->largest[i]);
    return true;
}

static void measure_chunk(void *context, size_t index, unsigned) {
    Build *build = context;
    Span clusters = chunk_span(index, build->mesh->cluster_count, CLUSTERS_PER_TASK);
    build->summaries[index] =
        KERNEL_FOR(build->work->isa, clusters_measure)(build->mesh, build->unit, clusters, build->bounds);
}

static bool measure(Build *build, ClusterSummary *total) {
    size_t tasks = chunk_count(build->mesh->cluster_count, CLUSTERS_PER_TASK);
    if (!parallel_for(build->work, tasks, measure_chunk, build))
        return false;
    *total = (ClusterSummary){.bounds = BOX_EMPTY};
    for (size_t i = 0; i < tasks; i++) {
        total->bounds = box_union(total->bounds, build->summaries[i].bounds);
        total->cluster_sizes += build->summaries[i].cluster_sizes;
        total->primitive_sizes += build->summaries[i].primitive_sizes;
        total->open_edges += build->summaries[i].open_edges;
    }
    build->mesh->bounds = total->bounds;
    return true;
}

// Whether clusters are much larger than both a strip of their primitives and their share of a surface.
static bool is_scattered(const Mesh *mesh, const ClusterSummary *total) {
    double share = box_longest_side(total->bounds) * sqrt(mesh->cluster_count);
    // A cloud is in order already, or too small for that to matter.
    return mesh->mode != MESH_POINTS && total->cluster_sizes > CLUSTER_SIZE * total->primitive_sizes &&
           total->cluster_sizes > 8 * share;
}

static void sort_primitives(void *context, Span span) {
    Build *build = context;
    const Mesh *mesh = build->mesh;
    size_t count = span.end - span.begin, corners = mesh_corners(mesh->mode);
    Arena *scratch;
    uint64_t *keys = sort_keys_alloc(build->work->arena, count, &scratch);
    if (keys) {
        MortonGrid grid = morton_grid(mesh->bounds, GRID_BITS);
        for (size_t i = span.begin; i < span.end; i++)
            keys[i - span.begin] =
                sort_key(morton_code(&grid, mesh->positions + (size_t)3 * mesh->indices[i * corners]), i);
        keys = sort_keys(keys, keys + count, count);
        for (size_t i = 0; i < count; i++)
            build->given_order[span.begin + i] = (uint32_t)keys[i];
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < corners; k++)
                build->sorted_indices[(span.begin + i) * corners + k] =
                    mesh->indices[(uint32_t)keys[i] * corners + k];
    }
    arena_destroy(scratch);
}

static bool gather_scattered(Build *build, ClusterSummary *total) {
    Mesh *mesh = build->mesh;
    build->sorted_indices =
        ARENA_ARRAY(build->work->arena, uint32_t, (size_t)mesh->primitive_count *mesh_corners(mesh->mode));
    mesh->given_order = build->given_order = ARENA_ARRAY(build->work->arena, uint32_t, mesh->primitive_count);
    if (!build->sorted_indices || !build->given_order ||
        !for_each_span(build->work, mesh->primitive_count, PRIMITIVES_PER_SORT, sort_primitives, build))
        return false;
    mesh->indices = build->sorted_indices;
    return measure(build, total);
}

// A box grows by what rounding may have cost it, here and when it is transformed.
static void pack_store(BoundPack *packs, size_t index, const Bound *bound) {
    BoundPack *pack = &packs[index / PACK_SIZE];
    size_t lane = index % PACK_SIZE;
    if (lane == 0)
        memset(pack, 0, sizeof *pack);
    for (int k = 0; k < 3; k++) {
        pack->centre[k][lane] = bound->centre[k];
        pack->half[k][lane] = bound->half[k] + 0x1p-21f * (bound->half[k] + fabsf(bound->centre[k]));
        pack->axis[k][lane] = bound->axis[k];
    }
    pack->sine[lane] = bound->sine;
    pack->first[lane] = bound->first;
}

static void pack_group(Build *build, uint32_t first_cluster, const uint64_t *keys) {
    Box box = BOX_EMPTY;
    for (uint32_t i = 0; i < group_cluster_count(build->mesh, first_cluster); i++) {
        const Bound *cluster = &build->bounds[(uint32_t)keys[i]];
        pack_store(build->clusters, first_cluster + i, cluster);
        Vec3 centre = vec3_load(cluster->centre), half = vec3_load(cluster->half);
        box = box_union(box, (Box){vec3_sub(centre, half), vec3_add(centre, half)});
    }
    Bound group = {.sine = 2, .first = first_cluster};
    vec3_store(group.centre, box_centre(box));
    vec3_store(group.half, vec3_scale(box_size(box), 0.5));
    pack_store(build->groups, first_cluster / GROUP_SIZE, &group);
}

static void pack_groups(void *context, Span span) {
    Build *build = context;
    size_t count = span.end - span.begin;
    Arena *scratch;
    uint64_t *keys = sort_keys_alloc(build->work->arena, count, &scratch);
    if (keys) {
        MortonGrid grid = morton_grid(build->mesh->bounds, GRID_BITS);
        for (size_t i = span.begin; i < span.end; i++)
            keys[i - span.begin] = sort_key(morton_code(&grid, build->bounds[i].centre), i);
        keys = sort_keys(keys, keys + count, count);
        for (size_t i = 0; i < count; i += GROUP_SIZE)
            pack_group(build, span.begin + i, keys + i);
    }
    arena_destroy(scratch);
}

static bool build_tree(Build *build, Arena *scratch) {
    Mesh *mesh = build->mesh;
    build->bounds = ARENA_ARRAY(scratch, Bound, mesh->cluster_count);
    build->summaries =
        ARENA_ARRAY(scratch, ClusterSummary, chunk_count(mesh->cluster_count, CLUSTERS_PER_TASK));
    mesh->clusters = build->clusters =
        ARENA_ARRAY(build->work->arena, BoundPack, chunk_count(mesh->cluster_count, PACK_SIZE));
    mesh->groups = build->groups =
        ARENA_ARRAY(build->work->arena, BoundPack, chunk_count(mesh->group_count, PACK_SIZE));
    ClusterSummary total;
    if (!build->bounds || !build->summaries || !build->clusters || !build->groups ||
        !find_unit(build, scratch) || !measure(build, &total) ||
        (is_scattered(mesh, &total) && !gather_scattered(build, &total)))
        return false;
    mesh->closed = mesh->mode == MESH_TRIANGLES && total.open_edges == 0;
    return for_each_span(build->work, mesh->cluster_count, CLUSTERS_PER_SORT, pack_groups, build);
}

bool mesh_build_clusters(Mesh *mesh, const TaskContext *work) {
    mesh->cluster_count = chunk_count(mesh->primitive_count, CLUSTER_SIZE);
    mesh->group_count = chunk_count(mesh->cluster_count, GROUP_SIZE);
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    return scratch && build_tree(&(Build){.mesh = mesh, .work = work}, scratch);
}
