// The two-level tree that a mesh is culled by. A cluster is a run of consecutive primitives, so it needs no
// index data of its own. A group is up to 64 clusters that lie near each other.
#pragma once

#include "renderer/geometry/mesh.h"

enum { CLUSTER_SIZE = 32, GROUP_SIZE = 64, PACK_SIZE = 8 };

// The bounds of a cluster or of a group.
typedef struct Bound {
    float centre[3], half[3];
    float axis[3];  // of a cone around the normals
    float sine;     // of that cone's half angle; above 1 if there is no such cone
    uint32_t first; // a cluster's first primitive, or a group's first cluster
} Bound;

// Bounds side by side, as the kernels read them. Node i of a level is in pack i / PACK_SIZE.
typedef struct BoundPack {
    float centre[3][PACK_SIZE], half[3][PACK_SIZE], axis[3][PACK_SIZE], sine[PACK_SIZE];
    uint32_t first[PACK_SIZE];
} BoundPack;

static inline Box bound_pack_get_box(const BoundPack *packs, uint32_t node) {
    const BoundPack *pack = &packs[node / PACK_SIZE];
    uint32_t lane = node % PACK_SIZE;
    Vec3 centre = {pack->centre[0][lane], pack->centre[1][lane], pack->centre[2][lane]},
         half = {pack->half[0][lane], pack->half[1][lane], pack->half[2][lane]};
    return (Box){vec3_sub(centre, half), vec3_add(centre, half)};
}

static inline uint32_t group_cluster_count(const Mesh *mesh, uint32_t first_cluster) {
    return MIN(GROUP_SIZE, mesh->cluster_count - first_cluster);
}

static inline uint32_t cluster_primitive_count(const Mesh *mesh, uint32_t first_primitive) {
    return MIN(CLUSTER_SIZE, mesh->primitive_count - first_primitive);
}

// Sets the mesh's bounds, tree and `closed`. Primitives in an order too scattered to cull by get new indices.
[[nodiscard]] bool mesh_build_clusters(Mesh *mesh, const TaskContext *work);

// What measuring a range of clusters finds out about them together.
typedef struct ClusterSummary {
    Box bounds;
    double cluster_sizes,
        primitive_sizes; // sums over the clusters: of the longest side, and the longest edge
    uint32_t open_edges; // a checksum in which two opposite edges cancel
} ClusterSummary;

// Fills in bounds[i] for each cluster in the span. `unit` is the mesh's largest coordinate.
typedef ClusterSummary ClusterMeasure(const Mesh *mesh, float unit, Span clusters, Bound *bounds);
KERNEL_ENTRY(ClusterMeasure, clusters_measure);

// The same checksum of a whole mesh of triangles, so that those of meshes with one `unit` can be added.
typedef uint32_t EdgeChecksum(const Mesh *mesh, float unit);
KERNEL_ENTRY(EdgeChecksum, mesh_edge_checksum);

typedef float LargestMagnitude(const float *values, Span span);
KERNEL_ENTRY(LargestMagnitude, largest_magnitude);
