// Materials with their KHR_materials extensions, and the textures, samplers and images that they name.
#pragma once

#include "api/import/gltf/document.h"
#include "api/import/gltf/rig.h"

// Which TEXCOORD_n goes into each of a mesh's places for UVs.
typedef struct UvSets {
    size_t number[MESH_UV_SETS];
    bool used[MESH_UV_SETS]; // by a texture
} UvSets;

// Returns the material that `item` names, or else a default, which is neutral if `is_unlit`: the primitive
// has lines or points with neither normals nor colours. Adds the UV sets that the material uses to `sets`.
const RigMaterial *gltf_material(Item item, bool is_unlit, UvSets *sets);
// Adjusts the materials whose images are missing or unreadable. Call it after the images are decoded.
void gltf_finish_materials(Document *document);
