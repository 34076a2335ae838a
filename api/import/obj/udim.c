#include "api/import/obj/udim.h"

enum {
    FIRST_UDIM_NUMBER = 1001,
    MAX_TILES_PER_TRIANGLE = 16, // a triangle over more is not split, which bounds the output
    MAX_PIECE_CORNERS = 16, // 7 with exact arithmetic; each of four clips adds at most half with rounding
    CANCELLATION_INTERVAL = 1 << 14,
};

// A triangle may extend this far into another tile without being split.
constexpr double BORDER_TOLERANCE = 1e-3;

static bool starts_with(Text text, const char *prefix) {
    return text_is((Text){text.at, text.at + MIN(text_length(text), strlen(prefix))}, prefix);
}

Text udim_find_token(Text path) {
    Text number = {};
    for (; path.at < path.end; path.at++) {
        if (starts_with(path, "<udim>"))
            return (Text){path.at, path.at + strlen("<udim>")};
        if (starts_with(path, "<uvtile>"))
            return (Text){path.at, path.at + strlen("<uvtile>")};
        if (starts_with(path, ".1001.") || starts_with(path, "_1001."))
            number = (Text){path.at + 1, path.at + 1 + strlen("1001")};
    }
    return number;
}

char *udim_format_path(Arena *arena, Text path, Text token, UdimTile tile) {
    int prefix_length = (int)(token.at - path.at), suffix_length = (int)(path.end - token.end);
    if (text_is(token, "<uvtile>"))
        return arena_printf(arena, "%.*su%d_v%d%.*s", prefix_length, path.at, tile % UDIM_COLUMN_COUNT + 1,
                            tile / UDIM_COLUMN_COUNT + 1, suffix_length, token.end);
    return arena_printf(arena, "%.*s%d%.*s", prefix_length, path.at, FIRST_UDIM_NUMBER + tile, suffix_length,
                        token.end);
}

// The tiles that one triangle covers. Axis 0 is u, and axis 1 is the file's v, which runs upwards.
typedef struct Footprint {
    Vec3 coordinates[2];   // by axis: the value at each corner
    int first[2], last[2]; // by axis, inclusive
} Footprint;

// A convex part of a triangle, as barycentric coordinates.
typedef struct Piece {
    Vec3 corners[MAX_PIECE_CORNERS];
    size_t corner_count;
} Piece;

// Rewrites a mesh in two passes. The first only counts, and has no `target`.
typedef struct TileSplitter {
    const RawMesh *source;
    const bool *is_slot_tiled;
    RawMesh *target;
    UdimTile *tiles;
    size_t triangle_count, vertex_count;
    bool is_previous_split;
} TileSplitter;

static int get_tile_coordinate(double value, int axis) {
    return (int)CLAMP(value, 0, (axis == 0 ? UDIM_COLUMN_COUNT : UDIM_ROW_COUNT) - 1);
}

static Footprint get_footprint(const Mesh *mesh, size_t triangle) {
    const uint32_t *indices = mesh->indices + 3 * triangle;
    const float *a = mesh->uvs[0] + (size_t)2 * indices[0], *b = mesh->uvs[0] + (size_t)2 * indices[1],
                *c = mesh->uvs[0] + (size_t)2 * indices[2];
    Footprint footprint = {.coordinates = {{a[0], b[0], c[0]}, {1.0 - a[1], 1.0 - b[1], 1.0 - c[1]}}};
    int centers[2], tile_count = 1;
    for (int axis = 0; axis < 2; axis++) {
        Vec3 values = footprint.coordinates[axis];
        centers[axis] = get_tile_coordinate((values.x + values.y + values.z) / 3, axis);
        int first = get_tile_coordinate(MIN(values.x, MIN(values.y, values.z)) + BORDER_TOLERANCE, axis);
        int last = get_tile_coordinate(MAX(values.x, MAX(values.y, values.z)) - BORDER_TOLERANCE, axis);
        footprint.first[axis] = first <= last ? first : centers[axis];
        footprint.last[axis] = first <= last ? last : centers[axis];
        tile_count *= footprint.last[axis] - footprint.first[axis] + 1;
    }
    for (int axis = 0; axis < 2 && tile_count > MAX_TILES_PER_TRIANGLE; axis++)
        footprint.first[axis] = footprint.last[axis] = centers[axis];
    return footprint;
}

// Keeps the part of `piece` where sign * (coordinate - border) is at least 0.
static void clip_piece(Piece *piece, Vec3 coordinates, double border, double sign) {
    Piece clipped = {};
    for (size_t i = 0; i < piece->corner_count && clipped.corner_count + 2 <= MAX_PIECE_CORNERS; i++) {
        Vec3 from = piece->corners[i], to = piece->corners[(i + 1) % piece->corner_count];
        double from_distance = sign * (vec3_dot(from, coordinates) - border);
        double to_distance = sign * (vec3_dot(to, coordinates) - border);
        if (from_distance >= 0)
            clipped.corners[clipped.corner_count++] = from;
        if (from_distance * to_distance < 0)
            clipped.corners[clipped.corner_count++] =
                vec3_add(from, vec3_scale(vec3_sub(to, from), from_distance / (from_distance - to_distance)));
    }
    *piece = clipped;
}

static void interpolate_attribute(float *values, size_t width, const uint32_t *indices, Vec3 weights,
                                  size_t vertex) {
    for (size_t i = 0; values && i < width; i++) {
        Vec3 corners = {values[width * indices[0] + i], values[width * indices[1] + i],
                        values[width * indices[2] + i]};
        // Relative to one corner, so that a constant such as an alpha of 1 stays exact.
        values[width * vertex + i] =
            corners.x + weights.y * (corners.y - corners.x) + weights.z * (corners.z - corners.x);
    }
}

static void add_vertex(TileSplitter *splitter, size_t triangle, Vec3 weights) {
    size_t vertex = splitter->vertex_count++;
    if (!splitter->target)
        return;
    const uint32_t *indices = splitter->source->mesh.indices + 3 * triangle;
    const Mesh *mesh = &splitter->target->mesh;
    interpolate_attribute(mesh->positions, 3, indices, weights, vertex);
    interpolate_attribute(mesh->normals, 3, indices, weights, vertex);
    interpolate_attribute(mesh->uvs[0], 2, indices, weights, vertex);
    interpolate_attribute(mesh->colors, 4, indices, weights, vertex);
    if (mesh->normals)
        vec3_store(mesh->normals + 3 * vertex, vec3_unit(vec3_load(mesh->normals + 3 * vertex)));
}

static void add_triangle(TileSplitter *splitter, size_t original, const uint32_t indices[3], UdimTile tile,
                         bool is_split) {
    const RawMesh *source = splitter->source;
    RawMesh *target = splitter->target;
    size_t triangle = splitter->triangle_count++;
    if (!target)
        return;
    memmove(target->mesh.indices + 3 * triangle, indices, 3 * sizeof *indices);
    target->slot_indices[triangle] = source->slot_indices[original];
    if (source->smoothing_groups)
        target->smoothing_groups[triangle] = source->smoothing_groups[original];
    if (source->mesh.same_polygon)
        target->mesh.same_polygon[triangle] = source->mesh.same_polygon[original] && !is_split &&
                                              !splitter->is_previous_split &&
                                              splitter->tiles[triangle - 1] == tile;
    splitter->tiles[triangle] = tile;
    splitter->is_previous_split = is_split;
}

static void add_piece(TileSplitter *splitter, size_t triangle, const Footprint *footprint,
                      const int tile[2]) {
    Piece piece = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, 3};
    for (int axis = 0; axis < 2; axis++) {
        if (tile[axis] > footprint->first[axis])
            clip_piece(&piece, footprint->coordinates[axis], tile[axis], 1);
        if (tile[axis] < footprint->last[axis])
            clip_piece(&piece, footprint->coordinates[axis], tile[axis] + 1, -1);
    }
    uint32_t first = splitter->vertex_count;
    for (size_t i = 0; i < piece.corner_count; i++)
        add_vertex(splitter, triangle, piece.corners[i]);
    for (uint32_t i = 2; i < piece.corner_count; i++)
        add_triangle(splitter, triangle, (uint32_t[]){first, first + i - 1, first + i},
                     tile[0] + UDIM_COLUMN_COUNT * tile[1], true);
}

static bool split_triangles(const Import *import, TileSplitter *splitter) {
    const Mesh *mesh = &splitter->source->mesh;
    splitter->triangle_count = 0, splitter->vertex_count = mesh->vertex_count;
    for (size_t i = 0; i < mesh->primitive_count; i++) {
        if (i % CANCELLATION_INTERVAL == 0 && !import_continues(import))
            return false;
        Footprint footprint = splitter->is_slot_tiled[splitter->source->slot_indices[i]]
                                  ? get_footprint(mesh, i)
                                  : (Footprint){};
        if (footprint.first[0] == footprint.last[0] && footprint.first[1] == footprint.last[1]) {
            add_triangle(splitter, i, mesh->indices + 3 * i,
                         footprint.first[0] + UDIM_COLUMN_COUNT * footprint.first[1], false);
            continue;
        }
        for (int row = footprint.first[1]; row <= footprint.last[1]; row++)
            for (int column = footprint.first[0]; column <= footprint.last[0]; column++)
                add_piece(splitter, i, &footprint, (int[]){column, row});
    }
    return true;
}

static void grow_attribute(float **values, unsigned width, size_t old_count, size_t new_count, Arena *arena) {
    const float *old_values = *values;
    if (old_values && (*values = mesh_attribute_alloc(arena, new_count, width)))
        memcpy(*values, old_values, old_count * width * sizeof(float));
}

static void grow_mesh(const Import *import, RawMesh *raw, size_t triangle_count, size_t vertex_count) {
    Arena *arena = import->work->arena;
    Mesh *mesh = &raw->mesh;
    grow_attribute(&mesh->positions, 3, mesh->vertex_count, vertex_count, arena);
    grow_attribute(&mesh->normals, 3, mesh->vertex_count, vertex_count, arena);
    grow_attribute(&mesh->uvs[0], 2, mesh->vertex_count, vertex_count, arena);
    grow_attribute(&mesh->colors, 4, mesh->vertex_count, vertex_count, arena);
    mesh->vertex_count = vertex_count, mesh->primitive_count = triangle_count;
    mesh->indices = ARENA_ARRAY(arena, uint32_t, 3 * triangle_count);
    mesh->same_polygon = mesh->same_polygon ? ARENA_ARRAY(arena, bool, triangle_count) : NULL;
    raw->slot_indices = ARENA_ARRAY(import->scratch, uint32_t, triangle_count);
    if (raw->smoothing_groups)
        raw->smoothing_groups = ARENA_ARRAY(import->scratch, uint32_t, triangle_count);
}

bool udim_assign_tiles(const Import *import, RawMesh *raw, const bool *is_slot_tiled, UdimTile **tiles) {
    RawMesh source = *raw;
    TileSplitter splitter = {.source = &source, .is_slot_tiled = is_slot_tiled};
    if (!split_triangles(import, &splitter) ||
        !primitives_allowed(import, MAX(splitter.triangle_count, splitter.vertex_count / 3)))
        return false;
    // Without new vertices no triangle was split, and the second pass rewrites the arrays in place.
    if (splitter.vertex_count > source.mesh.vertex_count)
        grow_mesh(import, raw, splitter.triangle_count, splitter.vertex_count);
    splitter.target = raw;
    *tiles = splitter.tiles = ARENA_ARRAY(import->scratch, UdimTile, splitter.triangle_count);
    return import_continues(import) && split_triangles(import, &splitter);
}
