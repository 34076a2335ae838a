// The box and the normal cone of each cluster.
#include "renderer/geometry/cluster.h"
#include "renderer/geometry/corners.h"

enum { VECTORS = CLUSTER_SIZE / LANES };

float KERNEL(largest_magnitude)(const float *values, Span span) {
    vfloat lanes = splat(0);
    size_t i = span.begin;
    for (; i + LANES <= span.end; i += LANES)
        lanes = vmax(lanes, vabs(vfloat_load(values + i)));
    float largest = lanes_max(lanes);
    for (; i < span.end; i++)
        largest = MAX(largest, fabsf(values[i]));
    return largest;
}

INLINE vuint hash_with(vuint hash, vfloat coordinate) {
    hash += (vuint)vround(coordinate);
    hash = (hash ^ hash >> 16) * 0x9e3779b1u;
    return hash ^ hash >> 15;
}

// Positions are rounded first, so that the two sides of a seam hash alike.
INLINE vuint position_hash(v3 p, float to_grid) {
    return hash_with(hash_with(hash_with((vuint)splat_int(0x2545f491), p.x * to_grid), p.y * to_grid),
                     p.z * to_grid);
}

// The sum of a * mix(b) - b * mix(a) over the edges from a to b, which changes sign with their direction.
INLINE vuint edge_checksum(const v3 p[3], float to_grid) {
    vuint hash[3], sum = {};
    UNROLLED for (int k = 0; k < 3; k++) hash[k] = position_hash(p[k], to_grid);
    UNROLLED for (int k = 0; k < 3; k++) {
        sum += (hash[k] << 13 | hash[k] >> 19) * (hash[(k + 1) % 3] - hash[(k + 2) % 3]);
    }
    return sum;
}

uint32_t KERNEL(mesh_edge_checksum)(const Mesh *mesh, float unit) {
    vuint lanes = {};
    for (uint32_t first = 0; first < mesh->primitive_count; first += LANES) {
        v3 p[3];
        corner_positions(mesh, first, 3, p);
        lanes += (vuint)(lane_numbers() < (int32_t)(mesh->primitive_count - first)) &
                 edge_checksum(p, 0x1p20f / unit);
    }
    uint32_t sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

INLINE Vec3 lanes_lowest(v3 v) { return (Vec3){lanes_min(v.x), lanes_min(v.y), lanes_min(v.z)}; }
INLINE Vec3 lanes_highest(v3 v) { return (Vec3){lanes_max(v.x), lanes_max(v.y), lanes_max(v.z)}; }

// Around the middle of the normals' box. Triangles without area have the normal 0, and face nowhere.
static void fit_cone(Bound *bound, const v3 normals[VECTORS]) {
    v3 low = v3_all(splat(1)), high = v3_all(splat(-1));
    vint real[VECTORS];
    for (int i = 0; i < VECTORS; i++) {
        real[i] = v3_dot(normals[i], normals[i]) > 0;
        low = v3_pick(real[i], v3_min(low, normals[i]), low);
        high = v3_pick(real[i], v3_max(high, normals[i]), high);
    }
    vec3_store(bound->axis, vec3_unit(vec3_add(lanes_lowest(low), lanes_highest(high))));
    vfloat cosines = splat(1);
    for (int i = 0; i < VECTORS; i++)
        cosines = pick(real[i], vmin(cosines, v3_dot(normals[i], v3_splat(bound->axis))), cosines);
    float cosine = lanes_min(cosines) - 1e-4f;
    bound->sine = cosine > 0.1f ? sqrtf(1 - cosine * cosine) : 2;
}

INLINE void measure_cluster(const Mesh *mesh, unsigned corners, float unit, Bound *bound,
                            ClusterSummary *summary) {
    v3 low = v3_all(splat(INFINITY)), high = v3_all(splat(-INFINITY)), normals[VECTORS];
    vfloat longest = splat(0), shrink = splat(1 / unit);
    vuint checksum = {};
    for (uint32_t i = 0, first = bound->first; i < VECTORS; i++, first += LANES) {
        v3 p[3];
        corner_positions(mesh, first, corners, p);
        low = v3_min(v3_min(low, p[0]), v3_min(p[1], p[2]));
        high = v3_max(v3_max(high, p[0]), v3_max(p[1], p[2]));
        v3 edge1 = v3_scale(v3_sub(p[1], p[0]), shrink), edge2 = v3_scale(v3_sub(p[2], p[0]), shrink);
        longest = vmax(longest, vmax(v3_dot(edge1, edge1), v3_dot(edge2, edge2)));
        normals[i] = v3_unit(v3_cross(edge1, edge2));
        vint present = lane_numbers() + (int32_t)first < (int32_t)mesh->primitive_count;
        if (corners == 3)
            checksum += (vuint)present & edge_checksum(p, 0x1p20f / unit);
    }
    Box box = {lanes_lowest(low), lanes_highest(high)};
    Vec3 size = box_size(box);
    vec3_store(bound->centre, box_centre(box));
    vec3_store(bound->half, vec3_scale(size, 0.5));
    bound->sine = 2;
    if (corners == 3)
        fit_cone(bound, normals);

    summary->bounds = box_union(summary->bounds, box);
    summary->cluster_sizes += MAX(size.x, MAX(size.y, size.z));
    summary->primitive_sizes += sqrtf(lanes_max(longest)) * (double)unit;
    for (int lane = 0; lane < LANES; lane++)
        summary->open_edges += checksum[lane];
}

ClusterSummary KERNEL(clusters_measure)(const Mesh *mesh, float unit, Span clusters, Bound *bounds) {
    ClusterSummary summary = {.bounds = BOX_EMPTY};
    for (size_t i = clusters.begin; i < clusters.end; i++) {
        bounds[i] = (Bound){.first = i * CLUSTER_SIZE};
        if (mesh->mode == MESH_TRIANGLES)
            measure_cluster(mesh, 3, unit, &bounds[i], &summary);
        else
            measure_cluster(mesh, mesh_corners(mesh->mode), unit, &bounds[i], &summary);
    }
    return summary;
}
