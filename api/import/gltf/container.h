// The two wrappings of a glTF document: GLB, and bare JSON.
#pragma once

#include "api/import/gltf/document.h"

// Sets the root and the binary chunk from the import's file.
bool gltf_open(Document *document);
