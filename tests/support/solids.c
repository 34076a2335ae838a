#include "tests/support/solids.h"

#include "tests/support/scarcity.h"

#include <stdlib.h>
#include <string.h>

Mesh *solid_from(const TaskContext *work, const float *positions, uint32_t vertices, const uint32_t *indices,
                 uint32_t triangles) {
    Mesh *mesh = ARENA_ZEROED(work->arena, Mesh, 1);
    *mesh = (Mesh){.vertex_count = vertices,
                   .primitive_count = triangles,
                   .indices = arena_copy(work->arena, indices, (size_t)3 * triangles, sizeof *indices),
                   .positions = mesh_attribute_alloc(work->arena, vertices, 3)};
    memcpy(mesh->positions, positions, sizeof(float) * 3 * vertices);
    require(mesh_finish(mesh, work));
    return mesh;
}

// Two poles, and two rings of five between them.
Mesh *solid_icosahedron(const TaskContext *work) {
    float positions[12][3] = {[10] = {0, 1, 0}, [11] = {0, -1, 0}};
    uint32_t indices[20][3];
    for (uint32_t i = 0; i < 10; i++) {
        double angle = i * M_PI / 5;
        vec3_store(positions[i], vec3_unit((Vec3){2 * sin(angle), i % 2 ? -1 : 1, 2 * cos(angle)}));
        uint32_t next = (i + 1) % 10, after = (i + 2) % 10;
        memcpy(indices[i], i % 2 ? (uint32_t[]){i, after, next} : (uint32_t[]){i, next, after},
               sizeof *indices);
        memcpy(indices[10 + i], i % 2 ? (uint32_t[]){after, i, 11} : (uint32_t[]){i, after, 10},
               sizeof *indices);
    }
    return solid_from(work, (const float *)positions, 12, (const uint32_t *)indices, 20);
}

static double segment_distance(Vec3 a, Vec3 b, Vec3 point) {
    Vec3 along = vec3_sub(b, a), off = vec3_sub(point, a);
    double t = fmin(fmax(vec3_dot(off, along) / vec3_dot(along, along), 0), 1);
    return vec3_length(vec3_sub(off, vec3_scale(along, t)));
}

static double triangle_distance(Vec3 a, Vec3 b, Vec3 c, Vec3 point) {
    Vec3 u = vec3_sub(b, a), v = vec3_sub(c, a), normal = vec3_unit(vec3_cross(u, v));
    Affine frame = affine_from_columns(u, v, normal, a), inverse = affine_inverse(&frame);
    Vec3 in = affine_point(&inverse, point);
    if (in.x >= 0 && in.y >= 0 && in.x + in.y <= 1)
        return fabs(in.z);
    return fmin(segment_distance(a, b, point),
                fmin(segment_distance(b, c, point), segment_distance(c, a, point)));
}

double solid_distance(const Mesh *mesh, Vec3 point) {
    double nearest = INFINITY;
    size_t corners = mesh_corners(mesh->mode);
    for (size_t i = 0; i < corners * mesh->primitive_count; i += corners) {
        Vec3 a = solid_corner(mesh, i), b = solid_corner(mesh, i + 1),
             c = solid_corner(mesh, i + corners - 1);
        Vec3 low = vec3_min(a, vec3_min(b, c)), high = vec3_max(a, vec3_max(b, c));
        if (vec3_length(vec3_sub(point, vec3_max(low, vec3_min(high, point)))) < nearest)
            nearest = fmin(nearest, triangle_distance(a, b, c, point));
    }
    return nearest;
}

typedef struct Edge {
    uint32_t ends[2][3]; // the bits of their coordinates, the lesser end first
    int direction;
} Edge;

static int compare_edges(const void *a, const void *b) { return memcmp(a, b, offsetof(Edge, direction)); }

static Edge edge_from(const Mesh *mesh, size_t corner) {
    Edge edge;
    uint32_t bits[2][3];
    for (size_t end = 0; end < 2; end++) {
        float xyz[3];
        vec3_store(xyz, vec3_add(solid_corner(mesh, corner / 3 * 3 + (corner + end) % 3), (Vec3){}));
        memcpy(bits[end], xyz, sizeof xyz);
    }
    int order = memcmp(bits[0], bits[1], sizeof *bits);
    edge.direction = (order > 0) - (order < 0);
    memcpy(edge.ends[0], bits[order > 0], sizeof *bits);
    memcpy(edge.ends[1], bits[order <= 0], sizeof *bits);
    return edge;
}

size_t solid_open_edges(const TaskContext *work, const Mesh *meshes, size_t count) {
    size_t total = 0, open = 0;
    for (size_t i = 0; i < count; i++)
        total += (size_t)3 * meshes[i].primitive_count;
    Edge *edges = ARENA_ARRAY(work->arena, Edge, total), *next = edges;
    for (const Mesh *mesh = meshes; mesh < meshes + count; mesh++)
        for (size_t corner = 0; corner < (size_t)3 * mesh->primitive_count; corner++)
            *next++ = edge_from(mesh, corner);
    qsort(edges, total, sizeof *edges, compare_edges);
    int balance = 0;
    for (size_t i = 0; i < total; i++) {
        balance += edges[i].direction;
        if (i + 1 == total || compare_edges(&edges[i], &edges[i + 1]) != 0)
            open += abs(balance), balance = 0;
    }
    return open;
}

static void assert_same_mesh(const Mesh *a, const Mesh *b) {
    require(a->vertex_count == b->vertex_count && a->primitive_count == b->primitive_count);
    assert_memory_equal(a->positions, b->positions, sizeof(float) * 3 * a->vertex_count);
    assert_memory_equal(a->indices, b->indices,
                        sizeof(uint32_t) * mesh_corners(a->mode) * a->primitive_count);
}

void assert_same_on_threads(const TaskContext *work, SolidMaker *make, const void *context) {
    Mesh alone, shared;
    require(make(context, work, &alone));
    require(make(context, &(TaskContext){work->arena, threads_for_test(work->arena, 3), work->isa}, &shared));
    assert_same_mesh(&alone, &shared);
}

void assert_gives_up_cleanly(const TaskContext *work, SolidMaker *make, const void *context) {
    Mesh expected, result;
    require(make(context, work, &expected));
    for (int stopping = 0; stopping < 2; stopping++) {
        int failures = 0;
        for (int allowed = 1, done = false; !done; allowed += 1 + allowed / 16) {
            TaskContext scarce = {stopping ? arena_create(NULL) : arena_refusing_after(work->arena, allowed),
                                  stopping ? threads_stopping_after(work->arena, allowed) : NULL, work->isa};
            done = make(context, &scarce, &result);
            failures += !done;
            if (done)
                assert_same_mesh(&expected, &result);
            arena_destroy(scarce.arena);
        }
        require(failures > 0);
    }
}
