#include "api/import/ply/rows.h"

#include "api/import/ply/colors.h"
#include "api/import/ply/layout.h"
#include "api/import/ply/strips.h"
#include "api/import/ply/values.h"

typedef struct ChunkResult {
    PlyColorPair color_maxima;
    const char *error, *error_position; // NULL on success
    size_t error_row;
} ChunkResult;

typedef struct RowReader {
    PlyData data;
    const PlyHeader *header;
    PlyLayout layout;
    ChunkResult *results;
    PlyColorPair color_scales[KIND_OTHER];
    bool is_complete[KIND_OTHER]; // its chunks need not be read again
} RowReader;

typedef struct Row {
    double values[ROLE_UNUSED + 1]; // by PlyRole
    size_t corner_count, uv_count;
    Text uvs; // from the first value of the list
} Row;

static const char MISSING_VALUE[] = "a row of the PLY lacks a number that its header declares";
static const char INVALID_INDEX[] = "a corner is not the index of a vertex of the PLY";

// Functions that return a string return an error message, or NULL on success.

static inline const char *read_corners(const PlyData *data, PlyEncoding encoding, PlyType type, Text *text,
                                       Span corners) {
    bool is_native = encoding == PLY_LITTLE_ENDIAN && (type == PLY_I32 || type == PLY_U32), is_valid = true;
    for (size_t corner = corners.begin; is_native && corner < corners.end; corner++) {
        uint32_t vertex; // the first pass has checked the size of the list
        memcpy(&vertex, text->at, sizeof vertex);
        text->at += sizeof vertex;
        data->corners[corner] = vertex;
        is_valid &= vertex < data->point_count || (data->has_strips && vertex == STRIP_BREAK);
    }
    for (size_t corner = corners.begin; !is_native && corner < corners.end; corner++) {
        double vertex;
        if (!ply_read_value(encoding, text, type, &vertex))
            return MISSING_VALUE;
        is_valid &= vertex >= (data->has_strips ? -1 : 0) && vertex < (int64_t)data->point_count;
        data->corners[corner] = is_valid ? (int64_t)vertex : 0;
    }
    return is_valid ? NULL : INVALID_INDEX;
}

// Stores the corners of a face from `first_corner` on, and its other values in `row`.
static inline const char *read_row(const PlyData *data, PlyEncoding encoding, const PlyElement *element,
                                   Text *text, size_t first_corner, Row *row) {
    for (const PlyProperty *property = element->properties;
         property < element->properties + element->property_count; property++) {
        if (property->length_type == PLY_NONE && property->role != ROLE_UNUSED) {
            if (!ply_read_value(encoding, text, property->type, &row->values[property->role]))
                return MISSING_VALUE;
            continue;
        }
        size_t length;
        if (!ply_read_length(encoding, text, property, &length))
            return MISSING_VALUE;
        if (property->role == ROLE_CORNER_UVS)
            row->uvs = *text, row->uv_count = length;
        if (property->role != ROLE_CORNERS) {
            if (!ply_skip_values(encoding, text, property->type, length))
                return MISSING_VALUE;
            continue;
        }
        row->corner_count = length;
        const char *error =
            read_corners(data, encoding, property->type, text, (Span){first_corner, first_corner + length});
        if (error)
            return error;
    }
    return NULL;
}

static inline void store_vertex(const PlyData *data, const Row *row, size_t point) {
    const double *values = row->values;
    data->points[point] = (Vec3){values[ROLE_X], values[ROLE_Y], values[ROLE_Z]};
    if (data->normals)
        vec3_store(data->normals + 3 * point, (Vec3){values[ROLE_NX], values[ROLE_NY], values[ROLE_NZ]});
    if (data->uvs)
        data->uvs[2 * point] = values[ROLE_U], data->uvs[2 * point + 1] = values[ROLE_V];
}

static void store_corner_uvs(const RowReader *reader, const PlyElement *element, const Row *row,
                             Span corners) {
    Text text = row->uvs;
    for (size_t corner = corners.begin, i = 0; corner < corners.end; corner++, i += 2) {
        double u = 0, v = 0;
        PlyType type = element->types[ROLE_CORNER_UVS];
        if (i + 2 <= row->uv_count && ply_read_value(reader->header->encoding, &text, type, &u))
            ply_read_value(reader->header->encoding, &text, type, &v);
        reader->data.corner_uvs[2 * corner] = u, reader->data.corner_uvs[2 * corner + 1] = v;
        reader->data.corner_uv_indices[corner] = corner;
    }
}

// Returns the corners of the face, and advances `cursor` past them.
static inline Span store_face(const RowReader *reader, const PlyElement *element, const Row *row,
                              PlyCursor *cursor) {
    const PlyData *data = &reader->data;
    if (row->corner_count == 0)
        return (Span){};
    Span corners = {cursor->corner, cursor->corner + MAX(row->corner_count, 3)};
    for (size_t corner = corners.begin + row->corner_count; corner < corners.end; corner++)
        data->corners[corner] = data->corners[corner - 1];
    if (data->face_starts)
        data->face_starts[cursor->face] = corners.begin;
    if (data->corner_uvs)
        store_corner_uvs(reader, element, row, corners);
    if (data->face_textures) {
        double texture = row->values[ROLE_TEXTURE];
        size_t texture_count = reader->header->texture_count;
        data->face_textures[cursor->face] =
            texture >= 0 && texture < texture_count ? (size_t)texture : texture_count;
    }
    cursor->face++, cursor->corner = corners.end;
    return corners;
}

static const char *store_edge(const PlyData *data, const Row *row, size_t edge) {
    for (size_t i = 0; i < 2; i++) {
        double vertex = row->values[ROLE_EDGE_START + i];
        bool is_valid = vertex >= 0 && vertex < (int64_t)data->point_count;
        if (!is_valid && data->face_count == 0)
            return INVALID_INDEX;
        data->edge_corners[2 * edge + i] = is_valid ? (uint32_t)vertex : NO_INDEX;
    }
    return NULL;
}

static uint32_t get_material_index(const Row *row) {
    double index = row->values[ROLE_MATERIAL];
    return index >= 0 && index < NO_INDEX ? (uint32_t)index : NO_INDEX;
}

static inline ChunkResult read_chunk_as(PlyEncoding encoding, const RowReader *reader,
                                        const PlyChunk *chunk) {
    const PlyElement *element = chunk->element;
    Color *colors = reader->data.colors[element->kind];
    bool has_own_colors = ply_has_colors(element);
    ChunkResult result = {};
    Text text = chunk->text, line = text;
    Row row = {};
    for (PlyCursor cursor = chunk->first; cursor.row < chunk->first.row + chunk->row_count; cursor.row++) {
        if (encoding == PLY_ASCII)
            ply_read_line(&text, &line);
        const char *start = line.at;
        const char *error = read_row(&reader->data, encoding, element, &line, cursor.corner, &row);
        if (!error && element->kind == KIND_EDGE)
            error = store_edge(&reader->data, &row, cursor.row);
        if (error)
            return (ChunkResult){.error = error, .error_position = start, .error_row = cursor.row};

        Span colored = {cursor.row, cursor.row + 1};
        if (element->kind == KIND_VERTEX)
            store_vertex(&reader->data, &row, cursor.row);
        else if (element->kind == KIND_FACE)
            colored = store_face(reader, element, &row, &cursor);
        else if (element->kind == KIND_EDGE)
            colored = (Span){2 * cursor.row, 2 * cursor.row + 2};
        if (!colors)
            continue;
        Color color = has_own_colors
                          ? ply_convert_color(element, row.values, reader->color_scales[element->kind],
                                              &result.color_maxima)
                          : get_material_index(&row);
        for (size_t i = colored.begin; i < colored.end; i++)
            colors[i] = color;
    }
    return result;
}

// The common encodings each get a loop that is compiled for them.
[[gnu::flatten]] static void read_chunk(void *context, size_t index, unsigned) {
    const RowReader *reader = context;
    const PlyChunk *chunk = &reader->layout.chunks[index];
    if (reader->is_complete[chunk->element->kind])
        return;
    PlyEncoding encoding = reader->header->encoding;
    reader->results[index] = encoding == PLY_LITTLE_ENDIAN ? read_chunk_as(PLY_LITTLE_ENDIAN, reader, chunk)
                             : encoding == PLY_ASCII       ? read_chunk_as(PLY_ASCII, reader, chunk)
                                                           : read_chunk_as(PLY_BIG_ENDIAN, reader, chunk);
}

static bool read_chunks(const Import *import, RowReader *reader) {
    if (!import_run(import, reader->layout.chunk_count, read_chunk, reader))
        return false;
    for (size_t i = 0; i < reader->layout.chunk_count; i++) {
        const ChunkResult *result = &reader->results[i];
        Text name = reader->layout.chunks[i].element->name;
        if (result->error && reader->header->encoding == PLY_ASCII)
            return text_reject_line(import, result->error_position, result->error);
        if (result->error)
            return problem_set(import->problem, PROBLEM_INVALID, "%s, in %.*s %zu of %.200s", result->error,
                               (int)text_length(name), name.at, result->error_row,
                               get_model_file_label(import));
    }
    return true;
}

// Chooses the colour scales from the values read so far, and marks the kinds whose scales did not change.
static void update_color_scales(RowReader *reader) {
    PlyColorPair maxima[KIND_OTHER] = {};
    for (size_t i = 0; i < reader->layout.chunk_count; i++) {
        PlyColorPair *total = &maxima[reader->layout.chunks[i].element->kind];
        total->rgb = MAX(total->rgb, reader->results[i].color_maxima.rgb);
        total->alpha = MAX(total->alpha, reader->results[i].color_maxima.alpha);
    }
    for (PlyKind kind = 0; kind < KIND_OTHER; kind++) {
        if (!reader->header->kinds[kind])
            continue;
        PlyColorPair old_scales = reader->color_scales[kind];
        PlyColorPair scales = ply_choose_color_scales(reader->header->kinds[kind], maxima[kind]);
        reader->is_complete[kind] = scales.rgb == old_scales.rgb && scales.alpha == old_scales.alpha;
        reader->color_scales[kind] = scales;
    }
}

// Whether the colour array of `kind` is first filled with material indices.
static bool uses_material_colors(const PlyHeader *header, PlyKind kind) {
    return ply_has_colors(header->kinds[KIND_MATERIAL]) && !ply_has_colors(header->kinds[kind]) &&
           ply_has_roles(header->kinds[kind], ROLE_MATERIAL, ROLE_MATERIAL);
}

static size_t get_color_count(const PlyLayout *layout, PlyKind kind) {
    const PlyCursor *total = &layout->totals[kind];
    return kind == KIND_FACE ? total->corner : kind == KIND_EDGE ? 2 * total->row : total->row;
}

static void resolve_material_colors(const RowReader *reader) {
    const Color *material_colors = reader->data.colors[KIND_MATERIAL];
    size_t material_count = get_color_count(&reader->layout, KIND_MATERIAL);
    for (PlyKind kind = 0; kind < KIND_MATERIAL; kind++) {
        Color *colors = reader->data.colors[kind];
        size_t count =
            uses_material_colors(reader->header, kind) ? get_color_count(&reader->layout, kind) : 0;
        for (size_t i = 0; i < count; i++)
            colors[i] = colors[i] < material_count ? material_colors[colors[i]] : COLOR_NEUTRAL;
    }
}

static void allocate_arrays(RowReader *reader, Arena *arena) {
    const PlyHeader *header = reader->header;
    const PlyElement *vertex = header->kinds[KIND_VERTEX], *face = header->kinds[KIND_FACE];
    PlyData *data = &reader->data;
    for (PlyKind kind = 0; kind < KIND_OTHER; kind++)
        if (ply_has_colors(header->kinds[kind]) || uses_material_colors(header, kind))
            data->colors[kind] = ARENA_ARRAY(arena, Color, get_color_count(&reader->layout, kind));
    data->points = ARENA_ARRAY(arena, Vec3, data->point_count);
    data->corners = ARENA_ARRAY(arena, uint32_t, data->corner_count);
    data->edge_corners = ARENA_ARRAY(arena, uint32_t, 2 * data->edge_count);
    if (ply_has_roles(vertex, ROLE_NX, ROLE_NZ))
        data->normals = ARENA_ARRAY(arena, float, 3 * data->point_count);
    if (ply_has_roles(vertex, ROLE_U, ROLE_V))
        data->uvs = ARENA_ARRAY(arena, float, 2 * data->point_count);
    if (data->corner_count == 0)
        return;
    if (data->corner_count > 3 * data->face_count &&
        (data->face_starts = ARENA_ARRAY(arena, uint32_t, data->face_count + 1)))
        data->face_starts[data->face_count] = data->corner_count;
    if (ply_has_roles(face, ROLE_CORNER_UVS, ROLE_CORNER_UVS)) {
        data->corner_uvs = ARENA_ARRAY(arena, float, 2 * data->corner_count);
        data->corner_uv_indices = ARENA_ARRAY(arena, uint32_t, data->corner_count);
    }
    if (ply_has_roles(face, ROLE_TEXTURE, ROLE_TEXTURE) && header->texture_count > 0)
        data->face_textures = ARENA_ARRAY(arena, uint32_t, data->face_count);
}

static bool check_primitive_count(const Import *import, const PlyData *data) {
    // A strip of one triangle has four corners with its break. Strips and edges are counted exactly later.
    size_t count =
        data->has_strips ? chunk_count(data->corner_count, 4) : data->corner_count - 2 * data->face_count;
    count = count > 0 ? MAX(count, data->edge_count / 3) : data->edge_count;
    return primitives_allowed(import, count > 0 ? MAX(count, data->point_count / 3) : data->point_count);
}

bool ply_read_rows(const Import *import, const PlyHeader *header, PlyData *data) {
    RowReader reader = {.header = header};
    if (!ply_scan_layout(import, header, &reader.layout))
        return false;
    const PlyCursor *totals = reader.layout.totals;
    reader.data = (PlyData){.point_count = totals[KIND_VERTEX].row,
                            .face_count = totals[KIND_FACE].face,
                            .corner_count = totals[KIND_FACE].corner,
                            .edge_count = totals[KIND_EDGE].row,
                            .has_strips = header->kinds[KIND_FACE] && header->kinds[KIND_FACE]->has_strips};
    if (!check_primitive_count(import, &reader.data))
        return false;
    allocate_arrays(&reader, import->scratch);
    *data = reader.data;
    reader.results = ARENA_ZEROED(import->scratch, ChunkResult, reader.layout.chunk_count);
    if (!reader.results)
        return problem_interrupted(import->problem);
    // The first read assumes the usual range of each colour type. The second corrects the other elements.
    for (int pass = 0; pass < 2; pass++) {
        update_color_scales(&reader);
        if (!read_chunks(import, &reader))
            return false;
    }
    resolve_material_colors(&reader);
    return true;
}
