// FBX Material objects, with their textures.
#pragma once

#include "converter/model/fbx/objects.h"

// Returns the material of a Material object, converting it on first use. The uv_name of a texture is the
// name of a layer element.
const SourceMaterial *fbx_get_material(FbxDocument *document, FbxObject *object);
// Adds the images that the file embeds to the scene. A texture may use one without being connected to it.
void fbx_add_embedded_images(FbxDocument *document);
