// glTF 2.0, as .glb or as .gltf with data URIs or with its files beside it.
#pragma once

#include "api/import/common/reader.h"

// Whether this is a GLB, or JSON with an asset.version. Does not build a tree.
bool gltf_recognize(Bytes file);
ModelReader gltf_read;
// Reads the converter's output. The caller sets the model's format.
ModelReader gltf_read_converted;
