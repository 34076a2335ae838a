// A mesh from arrays of JSON numbers. A step that fails without setting the problem was interrupted.
#include "api/scene/arrays.h"

#include "renderer/geometry/normals.h"
#include "renderer/geometry/triangulate.h"

// Returns them in full precision too.
static const Vec3 *read_positions(const Loader *loader, const NumberRows *rows, Mesh *mesh, Vec3 *origin) {
    const Vec3 *points = rows_read_points(loader, rows, origin);
    mesh->vertex_count = rows->count;
    mesh->positions = mesh_attribute_alloc(loader->work->arena, rows->count, 3);
    if (!points || !mesh->positions)
        return NULL;
    for (size_t i = 0; i < rows->count; i++)
        vec3_store(mesh->positions + 3 * i, points[i]);
    return points;
}

// With no rows, the vertices are taken in order.
static bool read_indices(const Loader *loader, const NumberRows *rows, Mesh *mesh) {
    if (rows->json)
        return rows_read_indices(loader, rows, mesh->vertex_count, "positions", mesh->indices);
    for (size_t i = 0; i < (size_t)mesh->primitive_count * mesh_corners(mesh->mode); i++)
        mesh->indices[i] = i;
    return true;
}

static bool count_triangles(const Loader *loader, const cJSON *polygons, const Path *path, size_t *count) {
    size_t index = 0;
    for (const cJSON *polygon = polygons->child; polygon; polygon = polygon->next, index++) {
        int corners = cJSON_IsArray(polygon) ? cJSON_GetArraySize(polygon) : 0;
        if (corners < 3)
            return path_refuse(PATH_INDEX(path, index), loader->reader.problem,
                               "must be an array of 3 or more vertex numbers");
        *count += corners - 2;
    }
    return true;
}

static bool read_polygons(const Loader *loader, const cJSON *polygons, const Path *path, const Vec3 *points,
                          Mesh *mesh) {
    TaskContext scratch = context_with_arena(loader->work, loader->reader.arena);
    Triangulator triangulator = {.work = &scratch};
    mesh->same_polygon = ARENA_ARRAY(loader->work->arena, bool, mesh->primitive_count);
    size_t index = 0, first = 0;
    for (const cJSON *polygon = polygons->child; polygon; polygon = polygon->next, index++) {
        unsigned count = cJSON_GetArraySize(polygon);
        NumberRows row = {polygon, PATH_INDEX(path, index), count, 1, false};
        uint32_t *corners = ARENA_ARRAY(scratch.arena, uint32_t, count),
                 *triangles = mesh->indices + 3 * first;
        if (!mesh->same_polygon || !corners ||
            !rows_read_indices(loader, &row, mesh->vertex_count, "positions", corners) ||
            !triangulate(&triangulator, points, corners, count, triangles))
            return false;
        for (size_t i = 0; i < (size_t)3 * (count - 2); i++)
            triangles[i] = corners[triangles[i]];
        for (size_t i = 0; i < count - 2; i++)
            mesh->same_polygon[first++] = i > 0;
    }
    return true;
}

// Room for `stored` floats to a vertex, if the array has a row of `width` for each.
static float *start_attribute(const Loader *loader, const cJSON *json, const Path *path, const Mesh *mesh,
                              unsigned width, unsigned stored, NumberRows *rows) {
    if (!rows_measure(loader, json, path, width, rows))
        return NULL;
    if (rows->count != mesh->vertex_count) {
        path_refuse(path, loader->reader.problem, "is for %zu vertices, but positions has %u", rows->count,
                    mesh->vertex_count);
        return NULL;
    }
    return mesh_attribute_alloc(loader->work->arena, rows->count, stored);
}

// Rows of three are normals, and are made of length 1.
static bool read_attribute(const Loader *loader, const cJSON *json, const Path *path, const Mesh *mesh,
                           unsigned width, float **values) {
    NumberRows rows;
    if (!json)
        return true;
    *values = start_attribute(loader, json, path, mesh, width, width, &rows);
    if (!*values)
        return false;
    const cJSON *item = json->child;
    for (size_t i = 0; i < rows.count; i++) {
        double row[3] = {};
        if (!rows_read(loader, &rows, &item, i, COORDINATES, row))
            return false;
        float *value = *values + i * width;
        if (width == 3)
            vec3_store(value, vec3_unit((Vec3){row[0], row[1], row[2]}));
        else
            value[0] = row[0], value[1] = row[1];
    }
    return true;
}

static bool read_colors(const Loader *loader, const cJSON *json, const Path *path, Mesh *mesh) {
    static const Field color_field = {.type = FIELD_COLOR, .range = {.max = 1}};
    NumberRows rows;
    if (!json)
        return true;
    bool flat_rgba = (size_t)cJSON_GetArraySize(json) == (size_t)4 * mesh->vertex_count;
    mesh->colors = start_attribute(loader, json, path, mesh, flat_rgba ? 4 : 3, 4, &rows);
    if (!mesh->colors)
        return false;
    const cJSON *item = json->child;
    for (size_t i = 0; i < rows.count; i++) {
        double rgba[4] = {0, 0, 0, 1};
        if (rows.nested && cJSON_IsString(item)) {
            Rgb color = {};
            if (!read_field(&loader->reader, &color_field, item, PATH_INDEX(path, i), &color))
                return false;
            rgba[0] = color.r, rgba[1] = color.g, rgba[2] = color.b;
            item = item->next;
        } else {
            rows.width = !rows.nested ? rows.width : cJSON_GetArraySize(item) == 4 ? 4 : 3;
            if (!rows_read(loader, &rows, &item, i, color_field.range, rgba))
                return false;
        }
        for (size_t k = 0; k < 4; k++)
            mesh->colors[4 * i + k] = rgba[k];
    }
    return true;
}

static bool read_mesh(const Loader *loader, const MeshSpec *spec, const Path *path, Mesh *mesh,
                      Vec3 *origin) {
    const Path *positions_path = PATH_KEY(path, "positions"), *indices_path = PATH_KEY(path, "indices");
    const Path *polygons_path = PATH_KEY(path, "polygons");
    unsigned corners = mesh_corners(spec->mode);
    NumberRows positions, indices = {};
    if (!rows_measure(loader, spec->positions, positions_path, 3, &positions) ||
        (spec->indices && !rows_measure(loader, spec->indices, indices_path, corners, &indices)))
        return false;
    if (!spec->indices && !spec->polygons && positions.count % corners != 0)
        return path_refuse(positions_path, loader->reader.problem,
                           "has %zu vertices, but without indices it must have a multiple of %u",
                           positions.count, corners);
    size_t count = spec->polygons ? 0 : spec->indices ? indices.count : positions.count / corners;
    if ((spec->polygons && !count_triangles(loader, spec->polygons, polygons_path, &count)) ||
        !loader_has_room(loader, path, count))
        return false;
    *mesh = (Mesh){.mode = spec->mode,
                   .primitive_count = count,
                   .indices = ARENA_ARRAY(loader->work->arena, uint32_t, count *corners)};
    const Vec3 *points = read_positions(loader, &positions, mesh, origin);
    return points && mesh->indices &&
           (spec->polygons ? read_polygons(loader, spec->polygons, polygons_path, points, mesh)
                           : read_indices(loader, &indices, mesh)) &&
           read_attribute(loader, spec->normals, PATH_KEY(path, "normals"), mesh, 3, &mesh->normals) &&
           read_attribute(loader, spec->uvs, PATH_KEY(path, "uvs"), mesh, 2, &mesh->uvs[0]) &&
           read_colors(loader, spec->colors, PATH_KEY(path, "colors"), mesh);
}

const Mesh *inline_mesh_load(Loader *loader, const cJSON *json, const Path *path, Vec3 *origin) {
    MeshSpec spec;
    table_start(&mesh_table, &spec);
    Mesh *mesh = ARENA_ZEROED(loader->work->arena, Mesh, 1);
    if (mesh && read_object(&loader->reader, &mesh_table, json, path, &spec) &&
        read_mesh(loader, &spec, path, mesh, origin) &&
        (mesh->mode != MESH_TRIANGLES || mesh_add_normals(mesh, loader->work)) &&
        mesh_finish(mesh, loader->work))
        return mesh;
    loader_interrupted(loader);
    return NULL;
}
