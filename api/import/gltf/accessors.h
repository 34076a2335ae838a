// From accessors to Streams. An accessor is decoded once for each way in which it is used.
#pragma once

#include "api/import/gltf/buffers.h"
#include "api/import/gltf/elements.h"
#include "api/import/gltf/rig.h"

typedef enum Usage {
    USAGE_INDEX,
    USAGE_SCALAR,
    USAGE_VEC3,
    USAGE_VEC4,
    USAGE_MATRIX,
    USAGE_UV,
    USAGE_NORMAL,
    USAGE_TANGENT,
    USAGE_COLOR,
    USAGE_NORMAL_OFFSET,
    USAGE_VEC4_OFFSET, // of a tangent or a colour
    USAGE_COUNT
} Usage;

// Elements whose view may not be unpacked yet.
typedef struct Located {
    const BufferView *view; // NULL: `elements.data` is all there is, and if that is NULL too, they are zeros
    size_t offset;
    Elements elements;
} Located;

typedef struct Accessor {
    Item item;
    Located dense, sparse_indices, sparse_values;
    Stream *streams[USAGE_COUNT];
} Accessor;

EntryReader gltf_read_accessor;

// NULL if the accessor is, or if there is a problem.
const Stream *gltf_stream_of(Accessor *accessor, Usage usage);
// Of the accessor that a member refers to.
const Stream *gltf_stream(Item item, const char *key, Usage usage);

// Fills in every stream that was asked for. Compressed data must be decoded by now.
bool gltf_decode_streams(Document *document);
