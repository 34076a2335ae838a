#include "api/import/gltf/buffers.h"

#include "api/import/common/data_uri.h"

#include <ctype.h>
#include <meshoptimizer.h>
#include <stdlib.h>

typedef enum Packing { PACKING_ATTRIBUTES, PACKING_TRIANGLES, PACKING_INDICES } Packing;
typedef enum PackingFilter {
    PACKED_PLAIN,
    PACKED_OCTAHEDRAL,
    PACKED_QUATERNION,
    PACKED_EXPONENTIAL
} PackingFilter;

typedef struct PackedView {
    Item item;
    BufferView *view;
    Bytes source;
    size_t count, stride;
    int packing, filter;
    bool damaged;
} PackedView;

static char *percent_decode(const char *uri, Arena *arena) {
    char *path = arena_alloc(arena, strlen(uri) + 1, 1), *out = path;
    if (!path)
        return NULL;
    for (; *uri; uri++) {
        if (*uri == '%' && isxdigit((unsigned char)uri[1]) && isxdigit((unsigned char)uri[2])) {
            *out++ = (char)strtol((const char[]){uri[1], uri[2], '\0'}, NULL, 16);
            uri += 2;
        } else {
            *out++ = *uri;
        }
    }
    *out = '\0';
    return path;
}

bool gltf_load_uri(Document *document, const char *uri, Bytes *bytes) {
    const Import *import = document->import;
    TaskContext scratch = context_with_arena(import->work, import->scratch);
    if (data_uri_recognize(uri))
        return data_uri_decode(uri, &scratch, bytes);
    const char *path = percent_decode(uri, import->scratch);
    const NamedFile *file = path ? files_find(import->files, import->file->name, path) : NULL;
    if (!file) // some exporters write a name's own '%' as it is
        file = files_find(import->files, import->file->name, uri);
    if (file)
        *bytes = file->bytes;
    return file != NULL;
}

static bool locate_buffer(Item item, Bytes *bytes) {
    const char *uri = gltf_string(item, "uri", NULL);
    if (!uri) {
        *bytes = item.document->binary_chunk;
        return (item.index == 0 && bytes->data) || gltf_fail(item, "it has no \"uri\" and no binary chunk");
    }
    if (gltf_load_uri(item.document, uri, bytes))
        return true;
    if (data_uri_recognize(uri))
        return gltf_fail(item, "its data URI is not valid base64");
    bool is_on_disk = item.document->import->files->neighbors;
    return gltf_fail(item, "%.200s is missing%s", uri,
                     is_on_disk ? "" : "; send the model with its files, as a zip or multipart");
}

static void *read_buffer(Item item) {
    size_t size = gltf_size(item, "byteLength", GLTF_NONE);
    Bytes *bytes = GLTF_SCRATCH(item, Bytes, 1);
    if (!bytes || !locate_buffer(item, bytes))
        return NULL;
    if (size > bytes->size)
        gltf_fail(item, "it is cut off: it promises %zu bytes, and %zu were found", size, bytes->size);
    return bytes;
}

static Bytes read_range(Item item) {
    const Bytes *buffer = gltf_require(item, "buffer", GLTF_BUFFERS, read_buffer);
    size_t offset = gltf_size(item, "byteOffset", 0), size = gltf_size(item, "byteLength", GLTF_NONE);
    if (buffer && offset + size <= buffer->size)
        return (Bytes){buffer->data + offset, size};
    if (buffer)
        gltf_fail(item, "it ends at byte %zu of a buffer of %zu", offset + size, buffer->size);
    return (Bytes){};
}

// meshoptimizer asserts all of this.
static bool can_unpack(const PackedView *packed) {
    size_t stride = packed->stride;
    if (packed->packing == PACKING_TRIANGLES || packed->packing == PACKING_INDICES)
        return (stride == 2 || stride == 4) && packed->filter == PACKED_PLAIN &&
               (packed->packing == PACKING_INDICES || packed->count % 3 == 0);
    return packed->packing == PACKING_ATTRIBUTES && packed->filter >= 0 && stride % 4 == 0 && stride > 0 &&
           stride <= 256 && (packed->filter != PACKED_OCTAHEDRAL || stride <= 8) &&
           (packed->filter != PACKED_QUATERNION || stride == 8);
}

static void plan_unpacking(Item item, BufferView *view) {
    static const char *const packings[] = {"ATTRIBUTES", "TRIANGLES", "INDICES", NULL};
    static const char *const filters[] = {"NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", NULL};
    PackedView *packed = GLTF_SCRATCH(item, PackedView, 1);
    if (!packed)
        return;
    *packed = (PackedView){.item = item, .view = view, .source = read_range(item)};
    packed->count = gltf_size(item, "count", GLTF_NONE);
    packed->stride = gltf_size(item, "byteStride", GLTF_NONE);
    packed->packing = gltf_choice(item, "mode", packings, -1);
    packed->filter = gltf_choice(item, "filter", filters, PACKED_PLAIN);
    view->bytes.size = packed->count * packed->stride;
    if (!can_unpack(packed))
        gltf_fail(item, "EXT_meshopt_compression does not allow this mode, filter, count and byteStride");
    else if (gltf_charge(item, (double)view->bytes.size))
        gltf_enqueue(item.document, &item.document->packed_views, packed);
}

void *gltf_read_view(Item item) {
    BufferView *view = GLTF_SCRATCH(item, BufferView, 1);
    if (!view)
        return NULL;
    view->stride = gltf_size(item, "byteStride", 0);
    Item compression = gltf_extension(item, "EXT_meshopt_compression");
    if (compression.json)
        plan_unpacking(compression, view);
    else
        view->bytes = read_range(item);
    return view;
}

bool gltf_embedded_file(Item item, Bytes *bytes) {
    const BufferView *view = gltf_require(item, "bufferView", GLTF_VIEWS, gltf_read_view);
    if (!view)
        return false;
    *bytes = view->bytes;
    return bytes->data || gltf_fail(item, "its bufferView cannot be under EXT_meshopt_compression");
}

static void unpack_view(void *context, size_t index, unsigned) {
    const Document *document = context;
    PackedView *packed = document->packed_views.items[index];
    uint8_t *data = arena_alloc(document->import->scratch, packed->count, packed->stride);
    packed->view->bytes.data = data;
    if (!data)
        return;
    int (*const decoders[])(void *, size_t, size_t, const unsigned char *, size_t) = {
        meshopt_decodeVertexBuffer, meshopt_decodeIndexBuffer, meshopt_decodeIndexSequence};
    void (*const filters[])(void *, size_t, size_t) = {NULL, meshopt_decodeFilterOct,
                                                       meshopt_decodeFilterQuat, meshopt_decodeFilterExp};
    packed->damaged = decoders[packed->packing](data, packed->count, packed->stride, packed->source.data,
                                                packed->source.size);
    if (!packed->damaged && filters[packed->filter])
        filters[packed->filter](data, packed->count, packed->stride);
}

bool gltf_unpack_views(Document *document) {
    if (!import_run(document->import, document->packed_views.count, unpack_view, document))
        return false;
    for (size_t i = 0; i < document->packed_views.count; i++) {
        const PackedView *packed = document->packed_views.items[i];
        if (packed->damaged)
            return gltf_fail(packed->item, "its EXT_meshopt_compression data is damaged");
    }
    return gltf_ok(document);
}
