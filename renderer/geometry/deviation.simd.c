// Only the greatest distance matters, so the search for a sample ends at the first triangle that is no
// farther than that. It starts where the last one ended, and mostly ends there too.
#include "renderer/geometry/deviation.h"

#include "renderer/base/simd.h"
#include "renderer/geometry/cluster.h"

#include <float.h>

enum { TRIANGLES_PER_TASK = 1 << 13, REMEMBERED_VERTICES = 1024 };

// Distances are squared.
typedef struct Search {
    const Mesh *mesh;
    float unit; // keeps squares within the range of floats
    Vec3 point;
    double nearest, greatest;
    bool thorough;            // else only what could settle the search is tried
    uint32_t triangle, group; // the nearest so far, and the first cluster of its group
} Search;

static double squared(Vec3 v) { return vec3_dot(v, v); }

static double to_segment(Vec3 from, Vec3 along) {
    double t = squared(along) > 0 ? -vec3_dot(from, along) / squared(along) : 0;
    return squared(vec3_add(from, vec3_scale(along, CLAMP(t, 0, 1))));
}

// The corners are measured from the point.
static double to_triangle(const Vec3 corners[3]) {
    Vec3 normal = vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
    double nearest = INFINITY;
    for (int k = 0; k < 3; k++) {
        Vec3 along = vec3_sub(corners[(k + 1) % 3], corners[k]);
        if (vec3_dot(vec3_cross(corners[k], along), normal) <= 0)
            nearest = fmin(nearest, to_segment(corners[k], along));
    }
    double height = vec3_dot(corners[0], normal);
    return nearest < INFINITY ? nearest : height * height / squared(normal);
}

static Vec3 corner_at(const Mesh *mesh, size_t corner) {
    return vec3_load(mesh->positions + (size_t)3 * mesh->indices[corner]);
}

static bool is_settled(const Search *search) { return search->nearest <= search->greatest; }

// Which of the boxes could matter. Their sides are measured from the point.
INLINE unsigned within_reach(const Search *search, const vfloat low[3], const vfloat high[3]) {
    vfloat sum = {};
    UNROLLED for (int axis = 0; axis < 3; axis++) {
        vfloat gap = vmax(vmax(low[axis], -high[axis]), splat(0)) * search->unit;
        sum += gap * gap;
    }
    double reach = search->thorough ? search->nearest : search->greatest;
    return mask_bits(sum <= (float)(reach * search->unit * search->unit));
}

static uint64_t triangles_in_reach(const Search *search, uint32_t first) {
    uint32_t count = cluster_primitive_count(search->mesh, first), padded[3 * CLUSTER_SIZE];
    const uint32_t *indices = search->mesh->indices + (size_t)3 * first;
    if (count < CLUSTER_SIZE)
        indices = memcpy(memset(padded, 0, sizeof padded), indices, sizeof *indices * 3 * count);
    float point[3];
    vec3_store(point, search->point);
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i += LANES) {
        vfloat corners[3][3], low[3], high[3];
        UNROLLED for (int k = 0; k < 3; k++) {
            vquad corner = gather_quads(search->mesh->positions, 3, indices + 3 * i + k, 3);
            corners[0][k] = corner.x, corners[1][k] = corner.y, corners[2][k] = corner.z;
        }
        UNROLLED for (int axis = 0; axis < 3; axis++) {
            low[axis] = vmin(vmin(corners[axis][0], corners[axis][1]), corners[axis][2]) - point[axis];
            high[axis] = vmax(vmax(corners[axis][0], corners[axis][1]), corners[axis][2]) - point[axis];
        }
        bits |= (uint64_t)within_reach(search, low, high) << i;
    }
    return bits & ((1ull << count) - 1);
}

// Of up to 64, from the start of a pack.
static uint64_t nodes_in_reach(const Search *search, const BoundPack *packs, size_t count) {
    float point[3];
    vec3_store(point, search->point);
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i += LANES) {
        vfloat low[3], high[3];
        UNROLLED for (int axis = 0; axis < 3; axis++) {
            vfloat centre = vfloat_load(packs[i / PACK_SIZE].centre[axis] + i % PACK_SIZE) - point[axis];
            vfloat half = vfloat_load(packs[i / PACK_SIZE].half[axis] + i % PACK_SIZE);
            low[axis] = centre - half, high[axis] = centre + half;
        }
        bits |= (uint64_t)within_reach(search, low, high) << i;
    }
    return count < 64 ? bits & ((1ull << count) - 1) : bits;
}

// These return whether they found a nearer triangle.
static bool try_triangle(Search *search, uint32_t triangle) {
    Vec3 corners[3];
    for (size_t k = 0; k < 3; k++)
        corners[k] = vec3_sub(corner_at(search->mesh, (size_t)3 * triangle + k), search->point);
    double distance = to_triangle(corners);
    if (!(distance < search->nearest))
        return false;
    search->nearest = distance, search->triangle = triangle;
    return true;
}

static bool try_cluster(Search *search, uint32_t first) {
    bool found = false;
    for (uint64_t bits = is_settled(search) ? 0 : triangles_in_reach(search, first);
         bits && !is_settled(search); bits &= bits - 1)
        found |= try_triangle(search, first + __builtin_ctzll(bits));
    return found;
}

static bool try_nodes(Search *search, const BoundPack *packs, Span nodes,
                      bool (*attempt)(Search *, uint32_t first)) {
    bool found = false;
    for (size_t first = nodes.begin; first < nodes.end && !is_settled(search); first += 64) {
        uint64_t bits = nodes_in_reach(search, packs + first / PACK_SIZE, MIN(nodes.end - first, 64));
        for (; bits && !is_settled(search); bits &= bits - 1) {
            size_t node = first + __builtin_ctzll(bits);
            found |= attempt(search, packs[node / PACK_SIZE].first[node % PACK_SIZE]);
        }
    }
    return found;
}

static bool try_group(Search *search, uint32_t first) {
    Span clusters = {first, first + group_cluster_count(search->mesh, first)};
    bool found = try_nodes(search, search->mesh->clusters, clusters, try_cluster);
    search->group = found ? first : search->group;
    return found;
}

static void measure(Search *search, Vec3 point) {
    Span groups = {0, search->mesh->group_count};
    search->point = point, search->nearest = INFINITY, search->thorough = false;
    try_triangle(search, search->triangle);
    try_cluster(search, search->triangle / CLUSTER_SIZE * CLUSTER_SIZE);
    try_group(search, search->group);
    try_nodes(search, search->mesh->groups, groups, try_group);
    search->thorough = true;
    try_nodes(search, search->mesh->groups, groups, try_group);
    search->greatest = fmax(search->greatest, search->nearest);
}

typedef struct Survey {
    const Mesh *from, *to;
    bool middles; // else vertices
    const TaskContext *work;
    double known;
    double *greatest; // by task
} Survey;

static void survey_triangles(void *context, size_t index, unsigned) {
    const Survey *survey = context;
    const Mesh *from = survey->from;
    Span span = chunk_span(index, from->primitive_count, TRIANGLES_PER_TASK);
    Search search = {.mesh = survey->to,
                     .unit = 1 / fmax(box_longest_side(survey->to->bounds), FLT_MIN),
                     .greatest = survey->known};
    uint32_t seen[REMEMBERED_VERTICES] = {}; // vertices, plus 1
    for (size_t corner = 3 * span.begin; corner < 3 * span.end; corner += survey->middles ? 3 : 1) {
        uint32_t vertex = from->indices[corner], *slot = &seen[vertex % REMEMBERED_VERTICES];
        if (corner % 192 == 0 && is_cancelled(survey->work))
            break;
        if (survey->middles)
            measure(&search,
                    vec3_scale(vec3_add(corner_at(from, corner),
                                        vec3_add(corner_at(from, corner + 1), corner_at(from, corner + 2))),
                               1.0 / 3));
        else if (*slot != vertex + 1)
            measure(&search, corner_at(from, corner));
        *slot = vertex + 1;
    }
    survey->greatest[index] = search.greatest;
}

static bool survey_run(Survey survey, double *deviation) {
    size_t tasks = chunk_count(survey.from->primitive_count, TRIANGLES_PER_TASK);
    survey.known = *deviation * *deviation;
    survey.greatest = ARENA_ARRAY(survey.work->arena, double, tasks);
    if (!survey.greatest || !parallel_for(survey.work, tasks, survey_triangles, &survey))
        return false;
    for (size_t i = 0; i < tasks; i++)
        *deviation = fmax(*deviation, sqrt(survey.greatest[i]));
    return true;
}

bool KERNEL(mesh_deviation)(const Mesh *fine, const Mesh *coarse, const TaskContext *work,
                            double *deviation) {
    if (fine->primitive_count == 0)
        return true;
    if (coarse->primitive_count == 0) {
        *deviation = fmax(*deviation, vec3_length(box_size(fine->bounds)));
        return true;
    }
    return survey_run((Survey){.from = coarse, .to = fine, .middles = true, .work = work}, deviation) &&
           survey_run((Survey){.from = fine, .to = coarse, .work = work}, deviation);
}
