#include "api/import/common/surface.h"

#include "api/import/common/indexing.h"
#include "renderer/geometry/triangulate.h"
#include "renderer/geometry/winding.h"

enum { CHUNK = 1 << 14 };
enum { KEY_POINT, KEY_UV, KEY_NORMAL, KEY_COLOR };

typedef struct Build {
    const Surface *surface;
    const TaskContext *scratch;
    RawMesh raw;
    uint32_t *order; // the surface's corner for each of the mesh's; NULL if they are the same
    ColorTable table;
} Build;

static void cut_polygons(void *context, Span span) {
    const Build *build = context;
    const Surface *surface = build->surface;
    Triangulator triangulator = {.work = build->scratch};
    for (size_t face = span.begin; face < span.end; face++) {
        size_t start = surface->starts[face], count = surface->starts[face + 1] - start,
               first = start - 2 * face;
        uint32_t *order = build->order + 3 * first;
        if (!triangulate(&triangulator, surface->points, surface->corners + start, count, order) ||
            (count > 4 && face % 64 == 0 && is_cancelled(build->scratch)))
            return;
        for (size_t i = 0; i < 3 * (count - 2); i++)
            order[i] += start;
        for (size_t i = 0; i < count - 2; i++)
            build->raw.mesh.same_polygon[first + i] = i > 0;
        for (size_t i = 0; surface->slot_indices && i < count - 2; i++)
            build->raw.slot_indices[first + i] = surface->slot_indices[face];
        for (size_t i = 0; surface->smoothing_groups && i < count - 2; i++)
            build->raw.smoothing_groups[first + i] = surface->smoothing_groups[face];
    }
}

static bool find_primitives(const Import *import, Build *build) {
    const Surface *surface = build->surface;
    size_t faces = surface->face_count, count = surface->starts ? surface->starts[faces] - 2 * faces : faces;
    build->raw.mesh.primitive_count = count;
    if (count == faces) {
        if (surface->slot_indices)
            build->raw.slot_indices =
                arena_copy(import->scratch, surface->slot_indices, count, sizeof(uint32_t));
        if (surface->smoothing_groups)
            build->raw.smoothing_groups =
                arena_copy(import->scratch, surface->smoothing_groups, count, sizeof(uint32_t));
        return import_continues(import);
    }
    build->raw.mesh.same_polygon = ARENA_ARRAY(import->work->arena, bool, count);
    build->order = ARENA_ARRAY(import->scratch, uint32_t, 3 * count);
    build->raw.slot_indices = surface->slot_indices ? ARENA_ARRAY(import->scratch, uint32_t, count) : NULL;
    build->raw.smoothing_groups =
        surface->smoothing_groups ? ARENA_ARRAY(import->scratch, uint32_t, count) : NULL;
    return import_spans(import, faces, CHUNK, cut_polygons, build);
}

static size_t source_corner(const Build *build, size_t corner) {
    return build->order ? build->order[corner] : corner;
}

static uint32_t point_of(const Build *build, size_t corner) {
    return build->surface->corners ? build->surface->corners[source_corner(build, corner)] : corner;
}

static Vec3 corner_point(const void *context, size_t corner) {
    const Build *build = context;
    return build->surface->points[point_of(build, corner)];
}

static VertexKey point_key(const Surface *surface, uint32_t point) {
    return (VertexKey){{point, point, point, surface->point_colors ? surface->point_colors[point] : 0}};
}

static void describe_corners(const void *context, Span corners, VertexKey *keys) {
    const Build *build = context;
    const Surface *surface = build->surface;
    for (size_t corner = corners.begin; corner < corners.end; corner++, keys++) {
        size_t source = source_corner(build, corner);
        *keys = point_key(surface, point_of(build, corner));
        if (surface->uvs.indices)
            keys->words[KEY_UV] = surface->uvs.indices[source];
        if (surface->normals.indices)
            keys->words[KEY_NORMAL] = surface->normals.indices[source];
        if (surface->corner_colors)
            keys->words[KEY_COLOR] = surface->corner_colors[source];
    }
}

static void store_vertex(const Build *build, const VertexKey *key, size_t vertex, const Mesh *mesh) {
    const Surface *surface = build->surface;
    size_t uv = key->words[KEY_UV], normal = key->words[KEY_NORMAL];
    vec3_store(mesh->positions + 3 * vertex,
               vec3_sub(surface->points[key->words[KEY_POINT]], build->raw.origin));
    if (mesh->uvs[0]) {
        float u = uv == NO_INDEX ? 0 : surface->uvs.values[2 * uv];
        float v = uv == NO_INDEX ? 0 : surface->uvs.values[2 * uv + 1];
        mesh->uvs[0][2 * vertex] = isfinite(u) ? u : 0;
        mesh->uvs[0][2 * vertex + 1] = isfinite(v) ? 1 - v : 1;
    }
    if (mesh->normals) {
        Vec3 direction = normal == NO_INDEX ? (Vec3){} : vec3_load(surface->normals.values + 3 * normal);
        vec3_store(mesh->normals + 3 * vertex,
                   isfinite(vec3_dot(direction, direction)) ? vec3_unit(direction) : (Vec3){});
    }
    if (mesh->colors)
        color_unpack(&build->table, key->words[KEY_COLOR], mesh->colors + 4 * vertex);
}

static void store_vertices(const void *context, const VertexKey *keys, Span vertices, const Mesh *mesh) {
    for (size_t vertex = vertices.begin; vertex < vertices.end; vertex++)
        store_vertex(context, keys++, vertex, mesh);
}

// Where all belongs to the points, these are the vertices.
static void copy_points(void *context, Span span) {
    const Build *build = context;
    for (size_t point = span.begin; point < span.end; point++) {
        VertexKey key = point_key(build->surface, point);
        store_vertex(build, &key, point, &build->raw.mesh);
    }
}

static void copy_corners(void *context, Span span) {
    const Build *build = context;
    const Mesh *mesh = &build->raw.mesh;
    for (size_t corner = span.begin; corner < span.end; corner++)
        mesh->indices[corner] = point_of(build, corner);
}

static bool find_vertices(const Import *import, Build *build) {
    const Surface *surface = build->surface;
    Mesh *mesh = &build->raw.mesh;
    size_t corner_count = (size_t)mesh->primitive_count * mesh_corners(mesh->mode);
    VertexSource source = {
        describe_corners,        store_vertices,      build,
        surface->normals.values, surface->uvs.values, surface->point_colors || surface->corner_colors};
    if (source.colors)
        color_table_fill(&build->table);
    build->raw.origin = choose_origin(corner_count, corner_point, build);
    if (surface->uvs.indices || surface->normals.indices || surface->corner_colors ||
        surface->point_count > corner_count)
        return index_corners(import, &source, mesh);

    vertices_alloc(import, &source, surface->point_count, mesh);
    mesh->indices = ARENA_ARRAY(import->work->arena, uint32_t, corner_count);
    return import_spans(import, surface->point_count, CHUNK, copy_points, build) &&
           import_spans(import, corner_count, CHUNK, copy_corners, build);
}

// Exporters write zeros for the normals of a point cloud that has none.
static bool has_nonzero_normal(const Mesh *mesh) {
    for (size_t i = 0; mesh->normals && i < (size_t)3 * mesh->vertex_count; i++)
        if (mesh->normals[i] != 0)
            return true;
    return false;
}

bool surface_build_mesh(const Import *import, const Surface *surface, RawMesh *raw) {
    TaskContext scratch = context_with_arena(import->work, import->scratch);
    Build build = {
        .surface = surface,
        .scratch = &scratch,
        .raw = {.mesh.mode = surface->mode, .slots = surface->slots, .slot_count = surface->slot_count}};
    if (!find_primitives(import, &build) || !find_vertices(import, &build))
        return false;
    *raw = build.raw;
    Mesh *mesh = &raw->mesh;
    if (!has_nonzero_normal(mesh))
        mesh->normals = NULL;
    return !mesh->normals || mesh->mode != MESH_TRIANGLES ||
           mesh_match_winding_to_normals(mesh, import->work) || problem_interrupted(import->problem);
}

bool parts_add_surface(const Import *import, PartList *parts, const Surface *surface) {
    RawMesh raw;
    return surface->face_count == 0 ||
           (surface_build_mesh(import, surface, &raw) && parts_add_mesh(import, parts, &raw));
}
