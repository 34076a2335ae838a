// Where a glTF file's bytes are: URIs, buffers and their views, plain or under EXT_meshopt_compression.
#pragma once

#include "api/import/gltf/document.h"

typedef struct BufferView {
    Bytes bytes;   // if it is packed, its data is NULL until gltf_unpack_views
    size_t stride; // 0 where elements lie side by side
} BufferView;

// The bytes of a data URI or of a file of the upload. False, with no problem set, if there are none.
bool gltf_load_uri(Document *document, const char *uri, Bytes *bytes);

EntryReader gltf_read_view;

// The bytes of the item's "bufferView", which holds a file and so is not packed.
bool gltf_embedded_file(Item item, Bytes *bytes);

bool gltf_unpack_views(Document *document);
