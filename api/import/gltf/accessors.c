#include "api/import/gltf/accessors.h"

#include <stdatomic.h>

enum { CHUNK = 16384 }; // elements to a task

static const struct UsageRule {
    const char *types;
    unsigned least_width, width;
    float fill;     // for a missing last component
    bool direction; // is brought to length 1
    bool forgiving; // exporters leave NaN here at degenerate triangles, so it reads as 0
} rules[USAGE_COUNT] = {
    [USAGE_INDEX] = {"SCALAR", 1, .width = 1},
    [USAGE_SCALAR] = {"SCALAR", 1, .width = 1},
    [USAGE_VEC3] = {"VEC3", 3, .width = 3},
    [USAGE_VEC4] = {"VEC4", 4, .width = 4},
    [USAGE_MATRIX] = {"MAT4", 16, .width = 16},
    [USAGE_UV] = {"VEC2", 2, .width = 2, .forgiving = true},
    [USAGE_NORMAL] = {"VEC3", 3, .width = 3, .direction = true, .forgiving = true},
    [USAGE_TANGENT] = {"VEC4", 3, .width = 4, .fill = 1, .direction = true, .forgiving = true},
    [USAGE_COLOR] = {"VEC3 or VEC4", 3, .width = 4, .fill = 1, .forgiving = true},
    [USAGE_NORMAL_OFFSET] = {"VEC3", 3, .width = 3, .forgiving = true},
    [USAGE_VEC4_OFFSET] = {"VEC3 or VEC4", 3, .width = 4, .forgiving = true},
};

typedef struct Conversion {
    const Accessor *accessor;
    Usage usage;
    Stream *stream;
    atomic_bool not_finite;
    bool sparse_out_of_range;
} Conversion;

typedef struct Chunk {
    Conversion *conversion;
    Span span;
} Chunk;

static Component read_component(Item item) {
    size_t code = gltf_size(item, "componentType", GLTF_NONE);
    if (component_size(code))
        return (Component)code;
    gltf_fail(item, "%zu is no componentType", code);
    return COMPONENT_FLOAT;
}

static void require_unsigned(Item item, Component component) {
    if (component != COMPONENT_UINT8 && component != COMPONENT_UINT16 && component != COMPONENT_UINT32)
        gltf_fail(item, "indices must be unsigned integers, not of componentType %d", (int)component);
}

static Located locate(Item item, const BufferView *view, Elements elements) {
    size_t size = elements.width * component_size(elements.component);
    size_t offset = gltf_size(item, "byteOffset", 0);
    elements.stride = view && view->stride ? view->stride : size;
    double end = (double)offset + ((double)elements.count - 1) * (double)elements.stride + (double)size;
    if (elements.stride < size)
        gltf_fail(item, "its elements of %zu bytes lie only %zu bytes apart", size, elements.stride);
    else if (view && elements.count && end > (double)view->bytes.size)
        gltf_fail(item, "its %zu elements end at byte %.0f of a bufferView of %zu", elements.count, end,
                  view->bytes.size);
    return (Located){view, offset, elements};
}

static void read_sparse(Item sparse, Accessor *accessor) {
    Item indices = gltf_object(sparse, "indices"), values = gltf_object(sparse, "values");
    Elements replaced = accessor->dense.elements;
    replaced.count = gltf_size(sparse, "count", GLTF_NONE);
    if (replaced.count > accessor->dense.elements.count)
        gltf_fail(sparse, "it replaces %zu of %zu elements", replaced.count, accessor->dense.elements.count);
    Elements places = {.count = replaced.count, .component = read_component(indices), .width = 1};
    require_unsigned(sparse, places.component);
    accessor->sparse_indices =
        locate(indices, gltf_require(indices, "bufferView", GLTF_VIEWS, gltf_read_view), places);
    accessor->sparse_values =
        locate(values, gltf_require(values, "bufferView", GLTF_VIEWS, gltf_read_view), replaced);
}

void *gltf_read_accessor(Item item) {
    // Only an application's own attributes can be MAT2 or MAT3, and those are never read.
    static const char *const types[] = {"SCALAR", "VEC2", "VEC3", "VEC4", "MAT4", NULL};
    static const unsigned widths[] = {1, 2, 3, 4, 16};
    int type = gltf_choice(item, "type", types, -1);
    if (type < 0)
        gltf_fail(item, "its \"type\" must be SCALAR, VEC2, VEC3, VEC4 or MAT4");
    Accessor *accessor = GLTF_SCRATCH(item, Accessor, 1);
    if (type < 0 || !accessor)
        return NULL;
    Elements elements = {.width = widths[type]};
    elements.count = gltf_size(item, "count", GLTF_NONE);
    elements.component = read_component(item);
    elements.normalized = gltf_flag(item, "normalized");
    accessor->item = item;
    accessor->dense = locate(item, gltf_resolve(item, "bufferView", GLTF_VIEWS, gltf_read_view), elements);
    Item sparse = gltf_object(item, "sparse");
    if (sparse.json)
        read_sparse(sparse, accessor);
    return accessor;
}

static bool charge_elements(const Accessor *accessor, Usage usage, size_t count) {
    return gltf_charge(accessor->item, (double)count * rules[usage].width * sizeof(float));
}

const Stream *gltf_stream_of(Accessor *accessor, Usage usage) {
    if (!accessor || accessor->streams[usage])
        return accessor ? accessor->streams[usage] : NULL;
    Item item = accessor->item;
    const Elements *elements = &accessor->dense.elements;
    if (elements->width < rules[usage].least_width || elements->width > rules[usage].width)
        gltf_fail(item, "its \"type\" must be %s for what it is used as", rules[usage].types);
    if (usage == USAGE_INDEX)
        require_unsigned(item, elements->component);
    Stream *stream = GLTF_KEPT(item, Stream, 1);
    Conversion *conversion = GLTF_SCRATCH(item, Conversion, 1);
    if (!gltf_ok(item.document) || !charge_elements(accessor, usage, elements->count) ||
        !gltf_enqueue(item.document, &item.document->conversions, conversion))
        return NULL;
    stream->count = elements->count;
    *conversion = (Conversion){.accessor = accessor, .usage = usage, .stream = stream};
    return accessor->streams[usage] = stream;
}

const Stream *gltf_stream(Item item, const char *key, Usage usage) {
    return gltf_stream_of(gltf_resolve(item, key, GLTF_ACCESSORS, gltf_read_accessor), usage);
}

static Elements slice(const Located *located, Span span) {
    Elements elements = located->elements;
    if (located->view)
        elements.data = located->view->bytes.data + located->offset;
    if (elements.data)
        elements.data += span.begin * elements.stride;
    elements.count = span.end - span.begin;
    return elements;
}

// Writes to the stream from its element `first` on.
static void convert(Conversion *conversion, Elements elements, size_t first) {
    static const uint8_t zeros[16 * sizeof(float)];
    if (!elements.data)
        elements.data = zeros, elements.stride = 0;
    if (conversion->usage == USAGE_INDEX) {
        elements_to_indices(&elements, conversion->stream->indices + first);
        return;
    }
    const struct UsageRule *rule = &rules[conversion->usage];
    float *out = conversion->stream->values + first * rule->width;
    if (!elements_to_floats(&elements, rule->width, rule->fill, out) && !rule->forgiving)
        conversion->not_finite = true;
    if (rule->direction)
        normalize_directions(out, elements.count, rule->width);
}

static void convert_chunk(void *context, size_t index, unsigned) {
    const Chunk *chunk = (const Chunk *)context + index;
    convert(chunk->conversion, slice(&chunk->conversion->accessor->dense, chunk->span), chunk->span.begin);
}

static void replace_sparse(void *context, size_t index, unsigned) {
    const Document *document = context;
    Conversion *conversion = document->conversions.items[index];
    const Accessor *accessor = conversion->accessor;
    for (size_t i = 0; i < accessor->sparse_values.elements.count; i++) {
        uint32_t place;
        Elements one = slice(&accessor->sparse_indices, (Span){i, i + 1});
        elements_to_indices(&one, &place);
        conversion->sparse_out_of_range = place >= conversion->stream->count;
        if (conversion->sparse_out_of_range || (i % CHUNK == 0 && is_cancelled(document->import->work)))
            return;
        convert(conversion, slice(&accessor->sparse_values, (Span){i, i + 1}), place);
    }
}

// Draco may hold other counts than its accessors promised.
static bool settle_counts(const Queue *conversions, size_t *chunks) {
    for (size_t i = 0; i < conversions->count; i++) {
        const Conversion *conversion = conversions->items[i];
        size_t promised = conversion->stream->count, found = conversion->accessor->dense.elements.count;
        if (found > promised && !charge_elements(conversion->accessor, conversion->usage, found - promised))
            return false;
        conversion->stream->count = found;
        *chunks += chunk_count(found, CHUNK);
    }
    return true;
}

bool gltf_decode_streams(Document *document) {
    const Queue *conversions = &document->conversions;
    const TaskContext *work = document->import->work;
    size_t total = 0;
    if (!settle_counts(conversions, &total))
        return false;
    Chunk *chunks = ARENA_ARRAY(document->import->scratch, Chunk, total), *next = chunks;
    for (size_t i = 0; i < conversions->count && gltf_ok(document); i++) {
        Conversion *conversion = conversions->items[i];
        Stream *stream = conversion->stream;
        stream->values = mesh_attribute_alloc(work->arena, stream->count, rules[conversion->usage].width);
        for (size_t c = 0; c < chunk_count(stream->count, CHUNK); c++)
            *next++ = (Chunk){conversion, chunk_span(c, stream->count, CHUNK)};
    }
    if (!gltf_ok(document) || !parallel_for(work, total, convert_chunk, chunks) ||
        !parallel_for(work, conversions->count, replace_sparse, document))
        return problem_interrupted(document->import->problem);
    for (size_t i = 0; i < conversions->count; i++) {
        const Conversion *conversion = conversions->items[i];
        if (conversion->sparse_out_of_range)
            return gltf_fail(conversion->accessor->item, "a sparse index lies past its %zu elements",
                             conversion->stream->count);
        if (conversion->not_finite)
            return gltf_fail(conversion->accessor->item, "it holds a number that is NaN or infinite");
    }
    return gltf_ok(document);
}
