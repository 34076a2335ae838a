// Serializes a SourceScene as the GLB that api/import/gltf/ reads with gltf_read_converted.
//
// What glTF cannot express is in "extras":
//   of the root: "meters" (the unit's length) and "warnings" (a list of {code, detail});
//   of a material: "opacityTexture", "bumpTexture", and "untexturedColor", which is the colour if
//   baseColorTexture is absent or its image cannot be read. Without that key the colour is then neutral.
#pragma once

#include "converter/model/scene.h"

// Writes the GLB to standard output.
void glb_write_scene(SourceScene *scene);
