// An open mesh is a decal on a larger one if it is within that one's bounds, and a few probe points of it are
// on that one's triangles.
#include "renderer/scene/decals.h"

#include "renderer/geometry/cluster.h"

#include <stdlib.h>

// The search is quadratic, so it is limited to this many instances, and to this many pairs that are probed.
enum { MAX_INSTANCES = 512, MAX_PROBED_PAIRS = 1024, PROBE_COUNT = 3 };
// Of clusters and triangles, over all pairs. Where clusters overlap, one probe can test a whole mesh.
enum { MAX_TEST_COUNT = 1 << 22 };
// As a fraction of a mesh's coordinates: what rounding to floats may put between two surfaces in one plane.
constexpr double MAX_GAP = 1e-6;

typedef struct Entry {
    Box bounds;
    double size;
    uint32_t index;
    uint32_t surface_index; // of the last instance that it lies on; `index` if there is none
} Entry;

static Vec3 get_corner(const Mesh *mesh, size_t triangle, int corner) {
    return vec3_load(mesh->positions + (size_t)3 * mesh->indices[3 * triangle + corner]);
}

static double get_max_gap(Box bounds) {
    return MAX_GAP * fmax(vec3_length(bounds.min), vec3_length(bounds.max));
}

static bool is_on_triangle(const Mesh *mesh, size_t triangle, Vec3 point, double max_gap) {
    Vec3 corners[3];
    for (int k = 0; k < 3; k++)
        corners[k] = vec3_sub(get_corner(mesh, triangle, k), point);
    Vec3 normal = vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
    double height = vec3_dot(normal, corners[0]), squared_area = vec3_dot(normal, normal);
    bool is_inside = height * height < max_gap * max_gap * squared_area;
    for (int k = 0; is_inside && k < 3; k++)
        is_inside = vec3_dot(vec3_cross(corners[k], corners[(k + 1) % 3]), normal) >= -MAX_GAP * squared_area;
    return is_inside;
}

// `point` is in the mesh's space. Adds to *test_count, and returns false once that reaches MAX_TEST_COUNT.
static bool is_on_mesh(const Mesh *mesh, Vec3 point, size_t *test_count) {
    double max_gap = get_max_gap(mesh->bounds);
    Box probe = box_grown((Box){point, point}, max_gap);
    for (uint32_t group = 0; group < mesh->group_count && *test_count < MAX_TEST_COUNT; group++) {
        if (box_is_empty(box_overlap(bound_pack_get_box(mesh->groups, group), probe)))
            continue;
        uint32_t begin = group * GROUP_SIZE, end = begin + group_cluster_count(mesh, begin);
        *test_count += end - begin;
        for (uint32_t cluster = begin; cluster < end; cluster++) {
            if (box_is_empty(box_overlap(bound_pack_get_box(mesh->clusters, cluster), probe)))
                continue;
            uint32_t first = mesh->clusters[cluster / PACK_SIZE].first[cluster % PACK_SIZE];
            *test_count += cluster_primitive_count(mesh, first);
            for (uint32_t i = 0; i < cluster_primitive_count(mesh, first); i++)
                if (is_on_triangle(mesh, first + i, point, max_gap))
                    return true;
        }
    }
    return false;
}

static bool lies_on(const Instance *decal, const Instance *surface, size_t *test_count) {
    Affine to_surface = affine_inverse(&surface->to_world);
    bool is_on = true;
    for (size_t probe = 0; is_on && probe < PROBE_COUNT; probe++) {
        size_t triangle = probe * decal->mesh->primitive_count / PROBE_COUNT;
        Vec3 centroid = {};
        for (int k = 0; k < 3; k++)
            centroid = vec3_add(centroid, vec3_scale(get_corner(decal->mesh, triangle, k), 1.0 / 3));
        is_on = is_on_mesh(surface->mesh, affine_point(&to_surface, affine_point(&decal->to_world, centroid)),
                           test_count);
    }
    return is_on;
}

static int compare_entries(const void *first, const void *second) {
    const Entry *a = first, *b = second;
    if (a->surface_index != b->surface_index)
        return a->surface_index < b->surface_index ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

// Returns whether any entry lies on a later one.
static bool find_surfaces(const Instance *instances, Entry *entries, size_t count) {
    bool has_decal = false;
    size_t pair_count = 0, test_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].size == 0 || instances[i].mesh->closed)
            continue;
        for (size_t j = count - 1; j > i && pair_count < MAX_PROBED_PAIRS; j--) {
            if (entries[j].size <= 1.001 * entries[i].size ||
                !box_contains(box_grown(entries[j].bounds, 1e-3 * entries[j].size), entries[i].bounds))
                continue;
            pair_count++;
            if (lies_on(&instances[i], &instances[j], &test_count)) {
                entries[i].surface_index = j;
                has_decal = true;
                break;
            }
        }
    }
    return has_decal;
}

bool decals_find_order(const Instance *instances, size_t instance_count, const TaskContext *work,
                       const uint32_t **order) {
    *order = NULL;
    if (instance_count < 2 || instance_count > MAX_INSTANCES)
        return true;
    Entry entries[MAX_INSTANCES];
    for (uint32_t i = 0; i < instance_count; i++) {
        const Mesh *mesh = instances[i].mesh;
        Box bounds = box_transform(mesh->bounds, &instances[i].to_world);
        double size =
            mesh->mode == MESH_TRIANGLES && mesh->primitive_count ? vec3_length(box_size(bounds)) : 0;
        entries[i] = (Entry){bounds, isfinite(size) ? size : 0, i, i};
    }
    if (!find_surfaces(instances, entries, instance_count))
        return true;
    qsort(entries, instance_count, sizeof *entries, compare_entries);
    uint32_t *indices = ARENA_ARRAY(work->arena, uint32_t, instance_count);
    for (size_t i = 0; indices && i < instance_count; i++)
        indices[i] = entries[i].index;
    *order = indices;
    return indices;
}
