// Bakes a stack of layers that share their texture coordinates into one texture.
#pragma once

#include "api/import/3mf/layers.h"

// A texture with no side above this is usually magnified. It is baked at a higher resolution, because the
// materials extension interpolates texels in sRGB and the renderer in linear light.
constexpr int MAX_UPSAMPLED_SIDE = 64;

typedef struct TextureBake {
    LayerStack stack;
    float uv_min[2], uv_max[2]; // the range that the triangles use, joined with 0 to 1; origin top left
    TextureMap *map;            // receives the texture, its wrap modes and its transform
} TextureBake;

// Returns the image of a RESOURCE_TEXTURE, or NULL with a warning.
const NamedFile *bake_find_image(const Import *import, const Resource *texture);

// Returns the wrap mode for a texture that is the only layer.
Wrap bake_get_wrap(TileStyle style);

void bake_warn_simplified(const Import *import);

// On failure, returns false and sets the import's problem.
[[nodiscard]] bool bake_texture(const Import *import, const TextureBake *bake);
