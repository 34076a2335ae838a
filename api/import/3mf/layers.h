// Any property of a triangle's corner is a stack of layers, each a colour or a texture. Only multiproperties
// have more than one. Printed parts are solid, so alpha only blends layers.
#pragma once

#include "api/import/3mf/document.h"

// Has no padding, so that a LayerStack can be compared and hashed by its bytes.
typedef struct Layer {
    const Resource *texture; // NULL for a colour
    Color color;
    uint16_t multiplies; // the blend method is "multiply" rather than "mix"
    uint16_t is_material;
} Layer;

typedef struct LayerStack {
    size_t count;
    Layer layers[MAX_LAYERS]; // from the bottom
} LayerStack;

typedef struct CornerLayers {
    LayerStack stack;
    const float *uvs[MAX_LAYERS]; // of the layers that are textures
} CornerLayers;

// Reads `entry` of `group`, which may be NULL. Returns false if that, or anything it refers to, is undefined.
[[nodiscard]] bool layers_resolve(const Resource *group, uint32_t entry, CornerLayers *corner);

// Blends `colors`, one for each layer of `stack`, in linear light as the materials extension specifies.
// Returns an opaque colour.
Color layers_blend(const LayerStack *stack, const Color *colors, const ColorTable *table);
