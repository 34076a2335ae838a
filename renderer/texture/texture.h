// An image made ready for sampling, in the forms that its materials need.
#pragma once

#include "renderer/base/color.h"
#include "renderer/image/image.h"
#include "renderer/texture/mipmap.h"

typedef enum TextureUse {
    TEXTURE_COLOR = 1, // RGB as sRGB colour
    TEXTURE_ALPHA = 2, // the alpha channel
    TEXTURE_DATA = 4,  // RGB as plain numbers
} TextureUse;

// A form that was not built reads as 1, so a zeroed Texture stands for an image that could not be read.
typedef struct Texture {
    Mipmap color;     // TEXEL_ROOT10, for TEXTURE_COLOR
    Mipmap data;      // TEXEL_RGBA8, for TEXTURE_DATA, and for TEXTURE_ALPHA if translucent
    bool translucent; // some texel has alpha below 1
} Texture;

// A texture is made in place. This gives the mipmap whose level 0 the caller then fills with RGBA bytes, or
// NULL if memory was refused.
[[nodiscard]] Mipmap *texture_begin(Texture *texture, int width, int height, Arena *arena);
// Turns those bytes into the forms for `uses`, a set of TextureUse. Without `has_alpha` they are known to be
// opaque. False if the work was stopped or memory was refused.
[[nodiscard]] bool texture_finish(Texture *texture, unsigned uses, bool has_alpha, const TaskContext *work);

// Of its TEXTURE_COLOR form.
Rgb texture_mean_color(const Texture *texture);
