// Each chunk of lines is read twice: first to count its statements, then to parse them into their final
// positions. The counts of earlier chunks are what a negative index is relative to.
#include "api/import/obj/statements.h"

#include <stdatomic.h>

typedef struct ParseJob {
    ObjData *obj;
    TextChunk *chunks;
    size_t chunk_count;
    ObjCounts *chunk_counts; // of each chunk after the first pass, and then of all chunks before it
    double color_scale;      // from a colour in the file to a byte
    atomic_bool has_colors, has_byte_colors;
} ParseJob;

typedef struct Parser {
    const ParseJob *job;
    ObjData *obj; // NULL in the first pass
    ObjCounts counts;
    bool has_colors, has_byte_colors;
} Parser;

Text obj_parse_name(Text arguments) {
    // The '#' of a comment is a separate word, unlike that in 3ds Max's "Material #25".
    for (Text rest = arguments; text_skip_blanks(&rest);) {
        Text word = text_word(&rest);
        if (text_is(word, "#"))
            return text_trim((Text){arguments.at, word.at});
    }
    return text_trim(arguments);
}

// Extends `line` over each trailing backslash. Not for comments and names, where a backslash may end a path.
static void join_continued_lines(Text *text, Text *line) {
    for (Text next; line->end > line->at && line->end[-1] == '\\' && text_line(text, &next);)
        line->end = next.end;
}

// Functions that return a string return an error message, or NULL on success.

static const char *parse_point(Parser *parser, Text line) {
    ObjData *obj = parser->obj;
    double numbers[6];
    unsigned count = text_numbers(&line, numbers, COUNT_OF(numbers));
    if (count < 3)
        return "an OBJ vertex needs three numbers";
    obj->points[parser->counts.points] = (Vec3){numbers[0], numbers[1], numbers[2]};
    obj->colors[parser->counts.points] = OBJ_NO_COLOR;
    if (count == 6) {
        double scale = parser->job->color_scale;
        obj->colors[parser->counts.points] =
            color_pack(numbers[3] * scale, numbers[4] * scale, numbers[5] * scale, 255);
        parser->has_colors = true;
        parser->has_byte_colors |= is_byte_color(numbers[3], numbers[4], numbers[5]);
    }
    return NULL;
}

// Missing numbers are 0. A normal of length 0 is generated later.
static void parse_floats(Text line, float *values, unsigned count) {
    double numbers[3] = {};
    text_numbers(&line, numbers, count);
    for (unsigned i = 0; i < count; i++)
        values[i] = numbers[i];
}

// A positive index counts from 1, and a negative one back from `preceding_count`.
static inline uint32_t parse_index(Text *word, size_t preceding_count, size_t total_count) {
    int64_t index = 0;
    text_integer(word, &index);
    index += index < 0 ? (int64_t)preceding_count : -1;
    return index >= 0 && (size_t)index < total_count ? index : NO_INDEX;
}

static bool consume_slash(Text *word) { return word->at < word->end && *word->at == '/' && word->at++; }

// Parses point, point/uv, point//normal or point/uv/normal. Only the point must exist: files often index uvs
// and normals that they do not have.
static bool parse_corner(const Parser *parser, Text word, const ObjCorners *corners, size_t corner) {
    const ObjCounts *preceding = &parser->counts, *total = &parser->obj->counts;
    uint32_t point = parse_index(&word, preceding->points, total->points);
    uint32_t uv = consume_slash(&word) ? parse_index(&word, preceding->uvs, total->uvs) : NO_INDEX;
    uint32_t normal =
        consume_slash(&word) ? parse_index(&word, preceding->normals, total->normals) : NO_INDEX;
    corners->points[corner] = point;
    if (corners->uvs)
        corners->uvs[corner] = uv;
    if (corners->normals)
        corners->normals[corner] = normal;
    return point != NO_INDEX && (word.at == word.end || *word.at == '#' || *word.at == '\\');
}

static bool add_corner(Parser *parser, MeshMode mode, Text word) {
    size_t corner = parser->counts.corners[mode]++;
    return !parser->obj || parse_corner(parser, word, &parser->obj->corners[mode], corner);
}

// A polygon with fewer than three corners repeats its last, and a polyline becomes its segments.
static const char *parse_element(Parser *parser, MeshMode mode, Text line) {
    size_t count = 0, start = parser->counts.corners[mode];
    bool is_valid = true;
    Text previous = {};
    for (; text_skip_blanks(&line) && *line.at != '#'; count++) {
        Text word = text_word(&line);
        if (mode == MESH_LINES && count > 0)
            is_valid &= add_corner(parser, mode, previous);
        if (mode != MESH_LINES || count > 0)
            is_valid &= add_corner(parser, mode, word);
        previous = word;
    }
    if (mode != MESH_TRIANGLES) {
        parser->counts.faces[mode] = parser->counts.corners[mode] / mesh_corners(mode);
    } else if (count > 0) {
        for (; count < 3; count++)
            add_corner(parser, mode, previous);
        if (parser->obj)
            parser->obj->polygon_starts[parser->counts.faces[mode]] = start;
        parser->counts.faces[mode]++;
    }
    return is_valid ? NULL : "a corner is not the index of a vertex of the OBJ";
}

static void parse_directive(Parser *parser, Text keyword, Text arguments) {
    static const struct {
        const char *keyword;
        DirectiveKind kind;
    } KINDS[] = {
        {"s", DIRECTIVE_SMOOTHING},     {"g", DIRECTIVE_GROUP},        {"o", DIRECTIVE_OBJECT},
        {"usemtl", DIRECTIVE_MATERIAL}, {"mtllib", DIRECTIVE_LIBRARY}, {"#mrgb", DIRECTIVE_POLYPAINT},
        {"surf", DIRECTIVE_FREE_FORM},  {"curv", DIRECTIVE_FREE_FORM}, {"call", DIRECTIVE_CALL},
    };
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (!text_is(keyword, KINDS[i].keyword))
            continue;
        const ObjCounts *counts = &parser->counts;
        if (parser->obj)
            parser->obj->directives[counts->directives] =
                (Directive){arguments,
                            KINDS[i].kind,
                            counts->points,
                            {counts->faces[0], counts->faces[1], counts->faces[2]}};
        parser->counts.directives++;
        return;
    }
}

static const char *parse_statement(Parser *parser, Text *text, Text line) {
    const ObjData *obj = parser->obj;
    const char *error = NULL;
    Text keyword = text_word(&line);
    if (text_length(keyword) <= 2 && *keyword.at != '#' && *keyword.at != 'o' && *keyword.at != 'g')
        join_continued_lines(text, &line);
    if (text_is(keyword, "f") || text_is(keyword, "fo"))
        return parse_element(parser, MESH_TRIANGLES, line);
    if (text_is(keyword, "v")) {
        error = obj ? parse_point(parser, line) : NULL;
        parser->counts.points++;
    } else if (text_is(keyword, "vt")) {
        if (obj)
            parse_floats(line, obj->uvs + 2 * parser->counts.uvs, 2);
        parser->counts.uvs++;
    } else if (text_is(keyword, "vn")) {
        if (obj)
            parse_floats(line, obj->normals + 3 * parser->counts.normals, 3);
        parser->counts.normals++;
    } else if (text_is(keyword, "l") || text_is(keyword, "p")) {
        return parse_element(parser, text_is(keyword, "l") ? MESH_LINES : MESH_POINTS, line);
    } else {
        parse_directive(parser, keyword, line);
    }
    return error;
}

// `obj` is NULL in the first pass.
static inline void parse_chunk(ParseJob *job, size_t index, ObjData *obj) {
    TextChunk *chunk = &job->chunks[index];
    Parser parser = {.job = job, .obj = obj, .counts = job->chunk_counts[index]};
    for (Text text = chunk->text, line; text_line(&text, &line);) {
        const char *error = parse_statement(&parser, &text, line);
        if (error) {
            chunk->error = error, chunk->error_position = line.at;
            return;
        }
    }
    if (!obj)
        job->chunk_counts[index] = parser.counts;
    job->has_colors |= parser.has_colors;
    job->has_byte_colors |= parser.has_byte_colors;
}

// Each pass gets a loop that is compiled for it.
[[gnu::flatten]] static void count_chunk(void *context, size_t index, unsigned) {
    parse_chunk(context, index, NULL);
}

[[gnu::flatten]] static void store_chunk(void *context, size_t index, unsigned) {
    ParseJob *job = context;
    parse_chunk(job, index, job->obj);
}

// Replaces the counts of each chunk with their exclusive prefix sum.
static void accumulate_counts(const ParseJob *job) {
    ObjCounts *total = &job->obj->counts;
    for (size_t i = 0; i < job->chunk_count; i++) {
        ObjCounts chunk = job->chunk_counts[i];
        job->chunk_counts[i] = *total;
        total->points += chunk.points, total->uvs += chunk.uvs, total->normals += chunk.normals;
        total->directives += chunk.directives;
        for (int mode = 0; mode < MESH_MODE_COUNT; mode++)
            total->faces[mode] += chunk.faces[mode], total->corners[mode] += chunk.corners[mode];
    }
}

static void allocate_arrays(ObjData *obj, Arena *arena) {
    const ObjCounts *total = &obj->counts;
    obj->points = ARENA_ARRAY(arena, Vec3, total->points);
    obj->colors = ARENA_ARRAY(arena, Color, total->points);
    obj->uvs = total->uvs ? ARENA_ARRAY(arena, float, 2 * total->uvs) : NULL;
    obj->normals = total->normals ? ARENA_ARRAY(arena, float, 3 * total->normals) : NULL;
    obj->directives = ARENA_ARRAY(arena, Directive, total->directives);
    obj->polygon_starts = ARENA_ARRAY(arena, uint32_t, total->faces[MESH_TRIANGLES] + 1);
    if (obj->polygon_starts)
        obj->polygon_starts[total->faces[MESH_TRIANGLES]] = total->corners[MESH_TRIANGLES];
    for (int mode = 0; mode < MESH_MODE_COUNT; mode++)
        obj->corners[mode] =
            (ObjCorners){ARENA_ARRAY(arena, uint32_t, total->corners[mode]),
                         obj->uvs ? ARENA_ARRAY(arena, uint32_t, total->corners[mode]) : NULL,
                         obj->normals ? ARENA_ARRAY(arena, uint32_t, total->corners[mode]) : NULL};
}

bool obj_parse_statements(const Import *import, ObjData *obj) {
    *obj = (ObjData){};
    ParseJob job = {.obj = obj, .color_scale = 255};
    job.chunks = text_split_chunks(import, &job.chunk_count);
    job.chunk_counts = ARENA_ZEROED(import->scratch, ObjCounts, job.chunk_count);
    if (!import_run(import, job.chunk_count, count_chunk, &job))
        return false;
    accumulate_counts(&job);
    size_t primitive_count = obj_count_primitives(&obj->counts);
    size_t value_count = MAX(obj->counts.points, MAX(obj->counts.uvs, obj->counts.normals));
    if (!primitives_allowed(import,
                            primitive_count > 0 ? MAX(primitive_count, value_count / 3) : obj->counts.points))
        return false;
    allocate_arrays(obj, import->scratch);
    if (!text_parse_chunks(import, job.chunks, job.chunk_count, store_chunk, &job))
        return false;
    obj->has_colors = job.has_colors;
    job.color_scale = 1;
    return !job.has_byte_colors || import_run(import, job.chunk_count, store_chunk, &job);
}
