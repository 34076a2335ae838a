#include "api/import/common/parts.h"
#include "api/import/stl/facets.h"

enum { SNIFFED_BYTES = 1 << 16, SNIFFED_LINES = 8 };

// The contents of one chunk of lines. A facet may begin in one chunk and end in the next.
typedef struct Batch {
    Vec3 *points;
    size_t point_count, first_corner, facet_count, endloop_count;
    size_t leading_point_count; // before its first facet
    const char *first_facet;    // NULL if it has none
    StlSolid *solids;           // with facets numbered within the batch
    size_t solid_count, solid_capacity;
    bool has_endsolid;
    size_t facets_before_endsolid, solids_before_endsolid; // of the last one
} Batch;

typedef struct PointBuffer {
    Vec3 *points;
    size_t capacity;
} PointBuffer;

typedef struct AsciiStl {
    Arena *arena;
    TextChunk *chunks;
    Batch *batches;
    size_t batch_count;
    PointBuffer *buffers; // by worker
} AsciiStl;

static const char NOT_A_TRIANGLE[] = "the STL facet before this one does not have three vertices";

// Consumes `prefix`, in any letter case. Some exporters write no blank before a solid's name.
static bool consume_prefix(Text *line, const char *prefix) {
    Text start = {line->at, line->at + MIN(text_length(*line), strlen(prefix))};
    bool is_match = text_is(start, prefix);
    line->at = is_match ? start.end : line->at;
    return is_match;
}

bool stl_is_ascii(Bytes file) {
    Text text = text_of(bytes_without_bom((Bytes){file.data, MIN(file.size, SNIFFED_BYTES)})), line;
    bool has_solid = false;
    for (int i = 0; i < SNIFFED_LINES && text_line(&text, &line); i++) {
        Text word = text_word(&line);
        if (text_is(word, "facet"))
            return has_solid || text_is(text_word(&line), "normal");
        if (has_solid && text_is(word, "endsolid"))
            return true;
        has_solid |= consume_prefix(&word, "solid");
    }
    return false;
}

[[gnu::noinline]] static void parse_solid_statement(Batch *batch, Text line, Arena *arena) {
    if (consume_prefix(&line, "solid")) {
        batch->solids = arena_grow(arena, batch->solids, &batch->solid_capacity, batch->solid_count + 1,
                                   sizeof(StlSolid));
        if (batch->solids)
            batch->solids[batch->solid_count++] = (StlSolid){text_trim(line), batch->facet_count};
        else
            batch->solid_count = batch->solid_capacity = 0;
    } else if (consume_prefix(&line, "end") && text_skip_blanks(&line) && consume_prefix(&line, "solid")) {
        batch->has_endsolid = true;
        batch->facets_before_endsolid = batch->facet_count,
        batch->solids_before_endsolid = batch->solid_count;
    }
}

// Returns an error message, or NULL on success.
static const char *parse_line(Batch *batch, Text line, Arena *arena) {
    if (text_take(&line, "vertex")) {
        Vec3 *point = &batch->points[batch->point_count++];
        bool is_complete =
            text_number(&line, &point->x) && text_number(&line, &point->y) && text_number(&line, &point->z);
        return is_complete ? NULL : "an STL vertex needs three numbers";
    }
    const char *start = line.at;
    if (text_take(&line, "facet")) {
        if (!batch->first_facet)
            batch->first_facet = start, batch->leading_point_count = batch->point_count;
        return batch->point_count == batch->leading_point_count + 3 * batch->facet_count++ ? NULL
                                                                                           : NOT_A_TRIANGLE;
    }
    if (text_take(&line, "endloop"))
        batch->endloop_count++;
    else if (*start != 'o' && !(text_length(line) >= 8 && memcmp(start, "endfacet", 8) == 0))
        parse_solid_statement(batch, line, arena); // the test above only skips the two frequent statements
    return NULL;
}

static void parse_chunk(void *context, size_t index, unsigned worker) {
    const AsciiStl *stl = context;
    TextChunk *chunk = &stl->chunks[index];
    PointBuffer *buffer = &stl->buffers[worker];
    Batch batch = {.points = buffer->points};
    for (Text text = chunk->text, line; !chunk->error && text_line(&text, &line);) {
        if (batch.point_count == buffer->capacity) {
            batch.points =
                arena_grow(stl->arena, batch.points, &buffer->capacity, batch.point_count + 1, sizeof(Vec3));
            if (!batch.points)
                return;
            buffer->points = batch.points;
        }
        const char *error = parse_line(&batch, line, stl->arena);
        if (error)
            chunk->error = error, chunk->error_position = line.at;
    }
    batch.points = arena_copy(stl->arena, batch.points, batch.point_count, sizeof(Vec3));
    stl->batches[index] = batch;
}

// Numbers the corners of the batches, and sets *facet_count.
static bool validate_batches(const Import *import, const AsciiStl *stl, size_t *facet_count) {
    size_t corner_count = 0, endloop_count = 0;
    bool has_error = false;
    for (size_t i = 0; i < stl->batch_count; i++) {
        Batch *batch = &stl->batches[i];
        const TextChunk *chunk = &stl->chunks[i];
        if (batch->first_facet && corner_count + batch->leading_point_count != 3 * *facet_count)
            return text_reject_line(import, batch->first_facet, NOT_A_TRIANGLE);
        // An error in the last line is reported below, as truncation.
        Text rest = {chunk->error_position, text_of(import->file->bytes).end}, line;
        if (chunk->error && text_line(&rest, &line) && text_skip_blanks(&rest))
            return text_reject_line(import, chunk->error_position, chunk->error);
        batch->first_corner = corner_count, has_error |= chunk->error != NULL;
        corner_count += batch->point_count, endloop_count += batch->endloop_count;
        *facet_count += batch->facet_count;
    }
    if (endloop_count < *facet_count)
        return problem_set(
            import->problem, PROBLEM_INVALID,
            "%.200s is a truncated ASCII STL: it begins %zu triangles, but holds %zu whole ones",
            get_model_file_label(import), *facet_count, endloop_count);
    if (corner_count != 3 * *facet_count || has_error)
        return problem_set(import->problem, PROBLEM_INVALID,
                           "the last facet of the STL in %.200s does not have three vertices",
                           get_model_file_label(import));
    return primitives_allowed(import, *facet_count);
}

// Whether an endsolid follows the last facet and the last solid statement.
static bool is_terminated(const AsciiStl *stl) {
    for (size_t i = stl->batch_count; i > 0; i--) {
        const Batch *batch = &stl->batches[i - 1];
        if (batch->has_endsolid || batch->facet_count > 0 || batch->solid_count > 0)
            return batch->has_endsolid && batch->facets_before_endsolid == batch->facet_count &&
                   batch->solids_before_endsolid == batch->solid_count;
    }
    return false;
}

// Omits empty solids. Facets before the first solid statement form one without a name.
static bool list_solids(const Import *import, const AsciiStl *stl, StlFacets *facets) {
    size_t capacity = 1, count = 1, first_facet = 0;
    for (size_t i = 0; i < stl->batch_count; i++)
        capacity += stl->batches[i].solid_count;
    StlSolid *solids = facets->solids = ARENA_ZEROED(import->scratch, StlSolid, capacity);
    if (!solids)
        return problem_interrupted(import->problem);
    for (const Batch *batch = stl->batches; batch < stl->batches + stl->batch_count; batch++) {
        for (size_t i = 0; i < batch->solid_count; i++) {
            StlSolid solid = {batch->solids[i].name, first_facet + batch->solids[i].first_facet};
            count -= solids[count - 1].first_facet == solid.first_facet;
            solids[count++] = solid;
        }
        first_facet += batch->facet_count;
    }
    facets->solid_count = count - (solids[count - 1].first_facet == facets->count);
    return true;
}

// Returns the last batch that starts at or before `corner`.
static const Batch *find_batch(const AsciiStl *stl, size_t corner) {
    const Batch *batch = stl->batches;
    for (size_t count = stl->batch_count; count > 1; count -= count / 2)
        batch += batch[count / 2].first_corner <= corner ? count / 2 : 0;
    return batch;
}

static Vec3 get_point(const void *context, size_t corner) {
    const Batch *batch = find_batch(((const StlFacets *)context)->parser_data, corner);
    return batch->points[corner - batch->first_corner];
}

static uint32_t get_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void describe_corners(const void *context, Span corners, VertexKey *keys) {
    const StlFacets *facets = context;
    const Batch *batch = find_batch(facets->parser_data, corners.begin);
    for (size_t i = corners.begin; i < corners.end; i++) {
        size_t corner = facets->order ? (size_t)3 * facets->order[i / 3] + i % 3 : i;
        if (corner - batch->first_corner >= batch->point_count)
            batch = find_batch(facets->parser_data, corner);
        Vec3 point = vec3_sub(batch->points[corner - batch->first_corner], facets->origin);
        *keys++ = (VertexKey){{get_float_bits(point.x), get_float_bits(point.y), get_float_bits(point.z), 0}};
    }
}

bool stl_parse_ascii(const Import *import, StlFacets *facets) {
    AsciiStl *stl = ARENA_ZEROED(import->scratch, AsciiStl, 1);
    if (!stl)
        return problem_interrupted(import->problem);
    stl->arena = import->scratch;
    stl->chunks = text_split_chunks(import, &stl->batch_count);
    stl->batches = ARENA_ARRAY(import->scratch, Batch, stl->batch_count);
    stl->buffers = ARENA_ZEROED(import->scratch, PointBuffer, get_thread_count(import->work));
    *facets = (StlFacets){.color = COLOR_NEUTRAL,
                          .get_point = get_point,
                          .describe_corners = describe_corners,
                          .are_keys_relative = true,
                          .parser_data = stl};
    if (!import_run(import, stl->batch_count, parse_chunk, stl) ||
        !validate_batches(import, stl, &facets->count))
        return false;
    if (!is_terminated(stl))
        warnings_add(
            import->warnings, "truncated-file",
            "the ASCII STL does not end in endsolid, so it may be truncated; its %zu triangles are drawn",
            facets->count);
    return list_solids(import, stl, facets);
}
