#include "api/import/3mf/rows.h"

#include "api/import/3mf/hex_color.h"

enum { CHUNK_SIZE = 32 << 10, MAX_CHUNKS = 256 };

// Whole elements for one task.
typedef struct RowChunk {
    Text text; // the part that is not yet parsed
    List points, corners, triangle_properties, triangle_paints;
} RowChunk;

typedef struct RowRun {
    Arena *arena;
    RowChunk *chunks;
    bool has_triangles;
    size_t point_count;
} RowRun;

static inline void skip_space(Text *text) {
    while (text->at < text->end && (*text->at == ' ' || *text->at == '\t' || is_line_end(*text->at)))
        text->at++;
}

// Inlining turns each comparison with a literal into one or two instructions.
[[gnu::always_inline]] static inline bool consume(Text *text, const char *literal) {
    size_t length = strlen(literal);
    bool found = text_length(*text) >= length && memcmp(text->at, literal, length) == 0;
    text->at += found ? length : 0;
    return found;
}

[[gnu::always_inline]] static inline bool consume_number(Text *text, const char *prefix, double *value) {
    return consume(text, prefix) && (text->at = decimal_read(text->at, text->end, '.', value)) &&
           consume(text, "\"");
}

// Consumes nothing unless the whole attribute is present, with a value below `limit`.
[[gnu::always_inline]] static inline bool consume_index(Text *text, const char *prefix, size_t limit,
                                                        uint32_t *index) {
    Text remaining = *text;
    int64_t value;
    if (!consume(&remaining, prefix) || !text_integer(&remaining, &value) || (uint64_t)value >= limit ||
        !consume(&remaining, "\""))
        return false;
    *text = remaining, *index = value;
    return true;
}

[[gnu::always_inline]] static inline bool consume_end(Text *text) {
    return consume(text, "/>") || consume(text, " />");
}

static bool read_vertex(const RowRun *run, Text *text, RowChunk *chunk) {
    Vec3 point;
    return consume_number(text, "<vertex x=\"", &point.x) && consume_number(text, " y=\"", &point.y) &&
           consume_number(text, " z=\"", &point.z) && consume_end(text) &&
           list_append(&chunk->points, &point, 1, sizeof point, run->arena);
}

// Consumes the hexadecimal value of an attribute, and its closing quote.
static bool consume_paint_code(Text *text, Text *code) {
    code->at = text->at;
    while (text->at < text->end && hex_digit_parse(*text->at) >= 0)
        text->at++;
    code->end = text->at;
    return consume(text, "\"");
}

// Consumes the optional attributes of a triangle, in the order in which exporters write them.
static bool consume_appearance(Text *text, Properties *properties, TrianglePaint *paint) {
    consume_index(text, " pid=\"", NO_INDEX, &properties->group);
    if (consume_index(text, " p1=\"", NO_INDEX, &properties->entries[0]) &&
        consume_index(text, " p2=\"", NO_INDEX, &properties->entries[1]))
        consume_index(text, " p3=\"", NO_INDEX, &properties->entries[2]);
    for (Text ignored;;) {
        Text *code = &ignored;
        if (!paint->code.at && consume(text, " paint_color=\""))
            code = &paint->code, paint->dialect = PAINT_BAMBU;
        else if (!paint->code.at && consume(text, " slic3rpe:mmu_segmentation=\""))
            code = &paint->code, paint->dialect = PAINT_PRUSA;
        else if (!consume(text, " paint_supports=\"") && !consume(text, " paint_seam=\"") &&
                 !consume(text, " slic3rpe:custom_supports=\"") && !consume(text, " slic3rpe:custom_seam=\""))
            return true;
        if (!consume_paint_code(text, code))
            return false;
    }
}

static bool read_triangle(const RowRun *run, Text *text, RowChunk *chunk) {
    uint32_t corners[3];
    if (!consume_index(text, "<triangle v1=\"", run->point_count, &corners[0]) ||
        !consume_index(text, " v2=\"", run->point_count, &corners[1]) ||
        !consume_index(text, " v3=\"", run->point_count, &corners[2]))
        return false;
    size_t triangle = chunk->corners.count / 3;
    TriangleProperties own = {triangle, {NO_INDEX, {NO_INDEX, NO_INDEX, NO_INDEX}}};
    TrianglePaint paint = {.triangle = triangle};
    if (!consume_end(text) && !(consume_appearance(text, &own.properties, &paint) && consume_end(text)))
        return false;
    return list_append(&chunk->triangle_properties, &own, own.properties.entries[0] != NO_INDEX, sizeof own,
                       run->arena) &&
           list_append(&chunk->triangle_paints, &paint, text_length(paint.code) > 0, sizeof paint,
                       run->arena) &&
           list_append(&chunk->corners, corners, 3, sizeof *corners, run->arena);
}

static void read_chunk(void *context, size_t index, unsigned) {
    const RowRun *run = context;
    RowChunk chunk = run->chunks[index];
    chunk.points.count = chunk.corners.count = chunk.triangle_properties.count = chunk.triangle_paints.count =
        0;
    Text remaining = chunk.text;
    do {
        skip_space(&remaining);
        chunk.text = remaining;
    } while (run->has_triangles ? read_triangle(run, &remaining, &chunk)
                                : read_vertex(run, &remaining, &chunk));
    run->chunks[index] = chunk;
}

// Each chunk ends before a '<'. One that contains none ends inside an element, which ends the run.
static size_t split_chunks(Text text, RowChunk *chunks, size_t max_count) {
    size_t count = 0;
    for (; count < max_count && text.at < text.end; count++) {
        size_t size = MIN(text_length(text), CHUNK_SIZE);
        const char *cut = memrchr(text.at + 1, '<', size - 1);
        chunks[count].text = (Text){text.at, cut ? cut : text.at + size};
        text.at = chunks[count].text.end;
    }
    return count;
}

static bool append_chunk(Object *object, const RowChunk *chunk, Arena *arena) {
    TriangleProperties *properties = chunk->triangle_properties.items;
    TrianglePaint *paints = chunk->triangle_paints.items;
    for (size_t i = 0; i < chunk->triangle_properties.count; i++)
        properties[i].triangle += object->corners.count / 3;
    for (size_t i = 0; i < chunk->triangle_paints.count; i++)
        paints[i].triangle += object->corners.count / 3;
    return list_append(&object->points, chunk->points.items, chunk->points.count, sizeof(Vec3), arena) &&
           list_append(&object->corners, chunk->corners.items, chunk->corners.count, sizeof(uint32_t),
                       arena) &&
           list_append(&object->triangle_properties, properties, chunk->triangle_properties.count,
                       sizeof *properties, arena) &&
           list_append(&object->triangle_paints, paints, chunk->triangle_paints.count, sizeof *paints, arena);
}

// The length of the run is unknown, so each round parses four times as many chunks as the previous one.
void threemf_read_rows(RowReader *reader, Text *text, Object *object) {
    Arena *arena = reader->import->scratch;
    if (!reader->chunks)
        reader->chunks = ARENA_ZEROED(arena, RowChunk, MAX_CHUNKS);
    Text first = *text;
    skip_space(&first);
    RowRun run = {arena, reader->chunks, consume(&first, "<triangle "), object->points.count};
    for (size_t max_count = 1; max_count <= MAX_CHUNKS && run.chunks; max_count *= 4) {
        size_t count = split_chunks(*text, run.chunks, max_count);
        if (!import_run(reader->import, count, read_chunk, &run))
            return;
        for (const RowChunk *chunk = run.chunks; chunk < run.chunks + count; chunk++) {
            text->at = chunk->text.at;
            if (!append_chunk(object, chunk, arena) || text->at < chunk->text.end)
                return;
        }
    }
}
