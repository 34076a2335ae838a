// After the keyword come the counts of vertices, faces and edges, then a line for each vertex, and then a
// line for each face: its corner count, its vertex indices and an optional colour.
#include "api/import/off/off.h"

#include "api/import/common/surface.h"
#include "api/import/common/text.h"

enum { MAX_VERTEX_NUMBERS = 13, CANCELLATION_INTERVAL = 1 << 16 };

// What the letters before "OFF" declare.
typedef struct OffHeader {
    bool has_uvs, has_colors, has_normals, is_homogeneous, has_dimension;
} OffHeader;

// A colour as the file writes it. Whether channels run to 1 or to 255 is known only at the end.
typedef struct RawColor {
    float channels[4]; // red is NaN if there is no colour, and alpha if there is no alpha
} RawColor;

typedef struct FaceList {
    uint32_t *starts, *corners;
    RawColor *colors; // by face; NULL if no face has one
    size_t face_count, corner_count;
    size_t start_capacity, corner_capacity, color_capacity;
} FaceList;

typedef struct OffReader {
    const Import *import;
    Text rest;
    OffHeader header;
    size_t vertex_count, face_count, invalid_face_count;
    Vec3 *points;
    float *normals, *uvs;
    RawColor *vertex_colors;
    FaceList faces[3]; // by MeshMode
} OffReader;

// Takes the next line that is not a comment.
static bool take_line(Text *text, Text *line) {
    while (text_line(text, line))
        if (*line->at != '#')
            return true;
    return false;
}

static bool take_letters(Text *text, const char *letters) {
    size_t length = strlen(letters);
    bool is_found = text_length(*text) >= length && memcmp(text->at, letters, length) == 0;
    text->at += is_found ? length : 0;
    return is_found;
}

// Consumes comments and the keyword. ModelNet's files join the first count to it.
static bool take_keyword(Text *text, OffHeader *header) {
    while (text_skip_blanks(text) && *text->at == '#')
        text->at = text_line_end(text->at, text->end);
    header->has_uvs = take_letters(text, "ST");
    header->has_colors = take_letters(text, "C");
    header->has_normals = take_letters(text, "N");
    header->has_colors |= take_letters(text, "C");
    header->is_homogeneous = take_letters(text, "4");
    header->has_dimension = take_letters(text, "n");
    return take_letters(text, "OFF") &&
           (text->at == text->end || is_blank(*text->at) || is_digit(*text->at) || *text->at == '#');
}

bool off_recognize(Bytes file) {
    Text text = text_of(bytes_without_bom(file));
    return take_keyword(&text, &(OffHeader){});
}

static bool read_header(OffReader *reader) {
    const Import *import = reader->import;
    Text line = {reader->rest.end, reader->rest.end};
    take_keyword(&reader->rest, &reader->header);
    const char *keyword_end = reader->rest.at;
    double numbers[4];
    unsigned count = 0, first = reader->header.has_dimension;
    while (count < first + 2 && take_line(&reader->rest, &line)) {
        if (text_take(&line, "binary"))
            return problem_set(import->problem, PROBLEM_UNSUPPORTED,
                               "binary OFF is not read; save it as text");
        unsigned added_count = text_numbers(&line, numbers + count, COUNT_OF(numbers) - count);
        if (added_count == 0)
            break;
        count += added_count;
    }
    // The edge count is optional, and a vertex's line has more than one number.
    Text after_line = reader->rest;
    double extra[2];
    if (count == first + 2 && take_line(&after_line, &line) && text_numbers(&line, extra, 2) == 1)
        reader->rest = after_line;
    if (count < first + 2 || !(numbers[first] >= 0 && numbers[first + 1] >= 0))
        return text_reject_line(import, keyword_end,
                                "the counts of vertices and faces must follow the keyword");
    if (first && numbers[0] != 3)
        return text_reject_line(import, keyword_end, "the dimension must be 3");
    // A line takes at least two bytes, which bounds the memory that the counts can claim.
    if (numbers[first] + numbers[first + 1] > (double)text_length(reader->rest) / 2)
        return problem_set(
            import->problem, PROBLEM_INVALID,
            "it is truncated: it declares %.0f vertices and %.0f faces, and only %zu bytes follow",
            numbers[first], numbers[first + 1], text_length(reader->rest));
    reader->vertex_count = numbers[first], reader->face_count = numbers[first + 1];
    return primitives_allowed(import, reader->face_count ? reader->face_count : reader->vertex_count);
}

static bool take_element_line(OffReader *reader, size_t index, size_t count, const char *elements,
                              Text *line) {
    if (index % CANCELLATION_INTERVAL == 0 && !import_continues(reader->import))
        return false;
    return take_line(&reader->rest, line) ||
           problem_set(reader->import->problem, PROBLEM_INVALID, "it is truncated after %zu of its %zu %s",
                       index, count, elements);
}

// A single number is an index into Geomview's colour map, which is not in the file.
static RawColor make_raw_color(const double *numbers, size_t count) {
    if (count < 3)
        return (RawColor){{NAN, NAN, NAN, NAN}};
    return (RawColor){{numbers[0], numbers[1], numbers[2], count > 3 ? numbers[3] : NAN}};
}

// A vertex has its position, and then its normal, its colour and its UV if the header declares them.
static bool read_vertex(OffReader *reader, Text line, size_t index) {
    const char *start = line.at;
    double numbers[MAX_VERTEX_NUMBERS];
    size_t count = text_numbers(&line, numbers, COUNT_OF(numbers)), used = 3 + reader->header.is_homogeneous;
    if (count < used)
        return text_reject_line(reader->import, start, "a vertex lacks a coordinate");
    reader->points[index] =
        vec3_scale((Vec3){numbers[0], numbers[1], numbers[2]}, used == 4 ? 1 / numbers[3] : 1);
    if (reader->normals) {
        for (size_t i = 0; i < 3; i++)
            reader->normals[3 * index + i] = count >= used + 3 ? numbers[used + i] : 0;
        used = MIN(used + 3, count);
    }
    if (reader->uvs) {
        bool has_uv = count >= used + 2;
        count -= has_uv ? 2 : 0;
        for (size_t i = 0; i < 2; i++)
            reader->uvs[2 * index + i] = has_uv ? numbers[count + i] : 0;
    }
    // Some exporters write colours without the C, and others normals without the N. Only normals are
    // negative.
    RawColor color = make_raw_color(numbers + used, count - used);
    const float *rgb = color.channels;
    if (index == 0 && (reader->header.has_colors || !isnan(rgb[0])))
        reader->vertex_colors = ARENA_ARRAY(reader->import->scratch, RawColor, reader->vertex_count);
    if (!reader->header.has_colors && (rgb[0] < 0 || rgb[1] < 0 || rgb[2] < 0))
        reader->vertex_colors = NULL;
    if (reader->vertex_colors)
        reader->vertex_colors[index] = color;
    return true;
}

static bool read_vertices(OffReader *reader) {
    Arena *scratch = reader->import->scratch;
    size_t count = reader->vertex_count;
    reader->points = ARENA_ARRAY(scratch, Vec3, count);
    reader->normals = reader->header.has_normals ? ARENA_ARRAY(scratch, float, 3 * count) : NULL;
    reader->uvs = reader->header.has_uvs ? ARENA_ARRAY(scratch, float, 2 * count) : NULL;
    Text line;
    for (size_t i = 0; i < count; i++)
        if (!take_element_line(reader, i, count, "vertices", &line) || !read_vertex(reader, line, i))
            return false;
    return true;
}

// Sets the colour of the next face of `list`. Returns false if allocation fails.
static bool set_face_color(FaceList *list, RawColor color, Arena *arena) {
    if (!list->colors && isnan(color.channels[0]))
        return true;
    size_t first_unset = list->colors ? list->face_count : 0;
    list->colors = arena_grow(arena, list->colors, &list->color_capacity, list->face_count + 1, sizeof color);
    for (size_t i = first_unset; list->colors && i <= list->face_count; i++)
        list->colors[i] = i == list->face_count ? color : make_raw_color(NULL, 0);
    return list->colors;
}

static bool read_face(OffReader *reader, Text line) {
    const Import *import = reader->import;
    const char *start = line.at;
    double size, numbers[4];
    if (!text_number(&line, &size) || !(size >= 0 && size <= (double)text_length(line)))
        return text_reject_line(import, start,
                                "a face must have a corner count, and then that many vertex indices");
    size_t corner_count = size;
    if (corner_count == 0)
        return true;
    FaceList *list = &reader->faces[corner_count == 1   ? MESH_POINTS
                                    : corner_count == 2 ? MESH_LINES
                                                        : MESH_TRIANGLES];
    list->corners = arena_grow(import->scratch, list->corners, &list->corner_capacity,
                               list->corner_count + corner_count, sizeof(uint32_t));
    list->starts = arena_grow(import->scratch, list->starts, &list->start_capacity, list->face_count + 2,
                              sizeof(uint32_t));
    if (!list->corners || !list->starts)
        return problem_interrupted(import->problem);
    list->starts[list->face_count] = list->corner_count;
    for (size_t i = 0; i < corner_count; i++) {
        double index;
        if (!text_number(&line, &index))
            return text_reject_line(import, start, "a face has fewer vertex indices than its corner count");
        if (!(index >= 0 && index < (double)MIN(reader->vertex_count, NO_INDEX))) {
            list->corner_count = list->starts[list->face_count];
            return ++reader->invalid_face_count < reader->face_count ||
                   text_reject_line(import, start, "a face has a vertex index that is out of range");
        }
        list->corners[list->corner_count++] = index;
    }
    if (!set_face_color(list, make_raw_color(numbers, text_numbers(&line, numbers, 4)), import->scratch))
        return problem_interrupted(import->problem);
    list->starts[++list->face_count] = list->corner_count;
    return true;
}

static bool read_faces(OffReader *reader) {
    Text line;
    for (size_t i = 0; i < reader->face_count; i++)
        if (!take_element_line(reader, i, reader->face_count, "faces", &line) || !read_face(reader, line))
            return false;
    if (reader->invalid_face_count)
        warnings_add(
            reader->import->warnings, "invalid-indices",
            "%zu of the OFF file's %zu faces have a vertex index that is out of range, and are not drawn",
            reader->invalid_face_count, reader->face_count);
    // A list of edges, with two indices each, may follow.
    double numbers[3];
    if (take_line(&reader->rest, &line) && text_numbers(&line, numbers, 3) == 3)
        warnings_add(
            reader->import->warnings, "extra-data",
            "the OFF file continues after the %zu vertices and %zu faces that it declares; the rest is "
            "not drawn",
            reader->vertex_count, reader->face_count);
    const FaceList *polygons = &reader->faces[MESH_TRIANGLES];
    return primitives_allowed(reader->import, polygons->corner_count - 2 * polygons->face_count +
                                                  reader->faces[MESH_LINES].face_count +
                                                  reader->faces[MESH_POINTS].face_count);
}

// Returns `count` packed colours; NULL if `raw` is NULL, if the colours are placeholders, or if allocation
// fails. Alpha has a scale of its own, and counts only if some value is above 0.
static Color *pack_colors(const RawColor *raw, size_t count, Color fallback, Arena *arena) {
    Color *colors = raw ? ARENA_ARRAY(arena, Color, count) : NULL;
    double scale = 255, max_alpha = 0;
    for (size_t i = 0; colors && i < count; i++) {
        const float *c = raw[i].channels;
        scale = is_byte_color(c[0], c[1], c[2]) ? 1 : scale;
        max_alpha = fmax(max_alpha, c[3]);
    }
    for (size_t i = 0; colors && i < count; i++) {
        const float *c = raw[i].channels;
        double alpha = isnan(c[3]) || max_alpha == 0 ? 255 : c[3] * (max_alpha >= 2 ? 1 : 255);
        colors[i] = isnan(c[0]) ? fallback : color_pack(c[0] * scale, c[1] * scale, c[2] * scale, alpha);
    }
    return colors && has_significant_colors(colors, count) ? colors : NULL;
}

// Face colours take precedence over vertex colours.
static bool add_surface(const OffReader *reader, MeshMode mode, const Color *vertex_colors, PartList *parts,
                        bool *is_neutral) {
    const Import *import = reader->import;
    const FaceList *list = &reader->faces[mode];
    bool is_cloud = mode == MESH_POINTS && reader->face_count == 0;
    if (!is_cloud && list->face_count == 0)
        return true;
    const Color *face_colors = pack_colors(list->colors, list->face_count, COLOR_NEUTRAL, import->scratch);
    Color *corner_colors = face_colors ? ARENA_ARRAY(import->scratch, Color, list->corner_count) : NULL;
    for (size_t face = 0; corner_colors && face < list->face_count; face++)
        for (size_t corner = list->starts[face]; corner < list->starts[face + 1]; corner++)
            corner_colors[corner] = face_colors[face];
    bool has_colors = corner_colors || vertex_colors;
    *is_neutral &= !has_colors;
    MaterialSlot slot = {.material = material_painted(import, has_colors ? COLOR_WHITE : COLOR_NEUTRAL)};
    Surface surface = {.mode = mode,
                       .points = reader->points,
                       .point_count = reader->vertex_count,
                       .face_count = is_cloud ? reader->vertex_count : list->face_count,
                       .starts = list->corner_count > 3 * list->face_count ? list->starts : NULL,
                       .corners = list->corners,
                       .uvs.values = reader->uvs,
                       .normals.values = reader->normals,
                       .point_colors = corner_colors ? NULL : vertex_colors,
                       .corner_colors = corner_colors,
                       .slots = &slot,
                       .slot_count = 1};
    return import_continues(import) && parts_add_surface(import, parts, &surface);
}

bool off_read(const Import *import, Model *model) {
    OffReader reader = {.import = import, .rest = text_of(bytes_without_bom(import->file->bytes))};
    if (!read_header(&reader) || !read_vertices(&reader) || !read_faces(&reader))
        return false;
    if (reader.vertex_count == 0)
        return problem_set(import->problem, PROBLEM_INVALID, "it holds no geometry");
    const Color *vertex_colors =
        pack_colors(reader.vertex_colors, reader.vertex_count, COLOR_NEUTRAL, import->scratch);
    PartList parts = {};
    bool is_neutral = true;
    for (MeshMode mode = MESH_TRIANGLES; mode <= MESH_POINTS; mode++)
        if (!add_surface(&reader, mode, vertex_colors, &parts, &is_neutral))
            return false;
    *model = (Model){.format = "off", .neutral = is_neutral, .parts = parts.items, .part_count = parts.count};
    return true;
}
