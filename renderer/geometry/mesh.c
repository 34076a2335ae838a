#include "renderer/geometry/mesh.h"

#include "renderer/base/spans.h"
#include "renderer/geometry/cloud.h"
#include "renderer/geometry/cluster.h"

#include <stdatomic.h>
#include <string.h>

float *mesh_attribute_alloc(Arena *arena, size_t vertex_count, unsigned width) {
    enum { PADDING = 4 };
    float *values = ARENA_ARRAY(arena, float, vertex_count *width + PADDING);
    if (values)
        memset(values + vertex_count * width, 0, PADDING * sizeof(float));
    return values;
}

bool mesh_alloc(Mesh *mesh, MeshMode mode, size_t vertex_count, size_t primitive_count, Arena *arena) {
    *mesh = (Mesh){.mode = mode,
                   .indices = ARENA_ARRAY(arena, uint32_t, mesh_corners(mode) * primitive_count),
                   .positions = mesh_attribute_alloc(arena, vertex_count, 3),
                   .normals = mesh_attribute_alloc(arena, vertex_count, 3),
                   .uvs = {mesh_attribute_alloc(arena, vertex_count, 2)}};
    return !arena_failed(arena);
}

enum { CORNERS_PER_TASK = 1 << 17 };

typedef struct AlphaSearch {
    const Mesh *mesh;
    size_t corner_count;
    atomic_bool found;
} AlphaSearch;

static void search_alpha(void *context, Span span) {
    AlphaSearch *search = context;
    const Mesh *mesh = search->mesh;
    bool found = search->found;
    for (size_t i = span.begin; i < span.end && !found; i++)
        found = mesh->colors[(size_t)4 * mesh->indices[i] + 3] < 1;
    if (found)
        search->found = true;
}

// Goes by the indices, since many meshes may share one array of vertices.
static bool has_translucent_corner(const Mesh *mesh, const TaskContext *work) {
    AlphaSearch search = {mesh, (size_t)mesh->primitive_count * mesh_corners(mesh->mode), false};
    return mesh->colors &&
           for_each_span(work, search.corner_count, CORNERS_PER_TASK, search_alpha, &search) && search.found;
}

bool mesh_finish(Mesh *mesh, const TaskContext *work) {
    mesh->arena = work->arena;
    mesh->given_order = NULL;
    mesh->translucent = has_translucent_corner(mesh, work);
    mesh->given_indices = mesh->indices;
    return mesh->mode == MESH_POINTS ? cloud_finish(mesh, work) : mesh_build_clusters(mesh, work);
}
