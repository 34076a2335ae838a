#include "renderer/geometry/reach.h"

#include "renderer/geometry/cluster.h"

// In the mesh's own space.
typedef struct Search {
    const Mesh *mesh;
    Vec3 direction;
    double distance, slack;
    const float *vertex;
    const Box *clip_box; // may be NULL
} Search;

typedef void Visit(Search *search, uint32_t first);

static Vec3 absolute(Vec3 v) { return (Vec3){fabs(v.x), fabs(v.y), fabs(v.z)}; }

static Vec3 direction_in_mesh(const Affine *to_world, Vec3 direction) {
    return (Vec3){vec3_dot(affine_column(to_world, 0), direction),
                  vec3_dot(affine_column(to_world, 1), direction),
                  vec3_dot(affine_column(to_world, 2), direction)};
}

static double node_reach(const Search *search, const BoundPack *packs, uint32_t node) {
    const BoundPack *pack = &packs[node / PACK_SIZE];
    uint32_t i = node % PACK_SIZE;
    return vec3_dot(search->direction, (Vec3){pack->centre[0][i], pack->centre[1][i], pack->centre[2][i]}) +
           vec3_dot(absolute(search->direction),
                    (Vec3){pack->half[0][i], pack->half[1][i], pack->half[2][i]});
}

// The most promising node goes first, since what it finds rules out most of the others.
static void visit_nodes(Search *search, const BoundPack *packs, uint32_t begin, uint32_t count,
                        Visit *visit) {
    uint32_t best = begin;
    double best_reach = -INFINITY;
    for (uint32_t node = begin; node < begin + count; node++) {
        double reach = node_reach(search, packs, node);
        if (reach > best_reach)
            best = node, best_reach = reach;
    }
    for (uint32_t i = 0; i < count && best_reach > search->distance + search->slack; i++) {
        uint32_t node = i == 0 ? best : begin + i - (begin + i <= best);
        if (node_reach(search, packs, node) > search->distance + search->slack)
            visit(search, packs[node / PACK_SIZE].first[node % PACK_SIZE]);
    }
}

static void visit_cluster(Search *search, uint32_t first) {
    const Mesh *mesh = search->mesh;
    size_t corners = mesh_corners(mesh->mode), end = (first + cluster_primitive_count(mesh, first)) * corners;
    for (size_t i = first * corners; i < end; i++) {
        const float *vertex = mesh->positions + (size_t)3 * mesh->indices[i];
        Vec3 point = vec3_load(vertex);
        double distance = vec3_dot(search->direction, point);
        if (distance > search->distance &&
            (!search->clip_box || box_contains(*search->clip_box, (Box){point, point})))
            search->distance = distance, search->vertex = vertex;
    }
}

static void visit_group(Search *search, uint32_t first) {
    visit_nodes(search, search->mesh->clusters, first, group_cluster_count(search->mesh, first),
                visit_cluster);
}

double mesh_reach_at_most(const Mesh *mesh, const Affine *to_world, Vec3 direction) {
    Vec3 local = direction_in_mesh(to_world, direction);
    return vec3_dot(direction, affine_column(to_world, 3)) + vec3_dot(local, box_centre(mesh->bounds)) +
           vec3_dot(absolute(local), box_size(mesh->bounds)) / 2;
}

void mesh_reach(const Mesh *mesh, const Affine *to_world, const Box *clip_box, Vec3 direction,
                Reach *farthest) {
    Box bounds = clip_box ? box_overlap(mesh->bounds, *clip_box) : mesh->bounds;
    if (box_is_empty(bounds))
        return;
    double offset = vec3_dot(direction, affine_column(to_world, 3));
    Search search = {mesh,    direction_in_mesh(to_world, direction), farthest->distance - offset, 0, NULL,
                     clip_box};
    // Past the boxes' padding, or every cluster of a flat side would be visited.
    Vec3 largest = vec3_max(absolute(bounds.min), absolute(bounds.max));
    search.slack = 0x1p-20 * vec3_dot(absolute(search.direction), largest);
    visit_nodes(&search, mesh->groups, 0, mesh->group_count, visit_group);
    if (search.vertex)
        *farthest = (Reach){search.distance + offset, affine_point(to_world, vec3_load(search.vertex))};
}
