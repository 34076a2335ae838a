// Meshes and their primitives, in two steps: what the JSON promises, and then the geometry itself.
#pragma once

#include "api/import/gltf/document.h"
#include "api/import/gltf/rig.h"

// Makes a RigMesh whose primitives have their counts, but no arrays yet.
EntryReader gltf_read_mesh;

// The item's "weights" as `count` numbers, or `fallback` if it has none.
const float *gltf_read_weights(Item item, size_t count, const float *fallback);

// Completes every primitive from its decoded streams.
bool gltf_build_meshes(Document *document);
