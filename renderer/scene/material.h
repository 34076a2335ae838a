// What a surface is made of. Names and meanings follow glTF 2.0 and its KHR_materials extensions.
#pragma once

#include "renderer/scene/effects.h"
#include "renderer/scene/render_state.h"
#include "renderer/texture/texture.h"

typedef enum Shading {
    SHADING_PBR,
    SHADING_BLINN_PHONG,
    SHADING_PHONG,
    SHADING_LAMBERT,
    SHADING_UNLIT
} Shading;
// Where light is computed: at each pixel, at each corner, or once for each triangle.
typedef enum Frequency { FREQUENCY_PIXEL, FREQUENCY_GOURAUD, FREQUENCY_FLAT } Frequency;
typedef enum AlphaMode { ALPHA_OPAQUE, ALPHA_MASK, ALPHA_BLEND } AlphaMode;
typedef enum Filter {
    FILTER_TRILINEAR,
    FILTER_NEAREST,
    FILTER_BILINEAR,
    FILTER_BICUBIC,
    FILTER_ANISOTROPIC,
    FILTER_EWA
} Filter;
typedef enum Wrap { WRAP_REPEAT, WRAP_CLAMP, WRAP_MIRROR, WRAP_MIRROR_ONCE, WRAP_BORDER } Wrap;

// Each map multiplies the factor of its name. Beside it: the channels that it reads.
typedef enum MapSlot {
    MAP_COLOR,                 // colour, and alpha for the opacity
    MAP_OPACITY,               // alpha if the image is translucent, else red
    MAP_METALLIC_ROUGHNESS,    // blue and green
    MAP_NORMAL,                // RGB in tangent space
    MAP_BUMP,                  // red, as height
    MAP_OCCLUSION,             // red
    MAP_EMISSIVE,              // colour
    MAP_SPECULAR,              // alpha
    MAP_SPECULAR_COLOR,        // colour; with specular_glossiness, also alpha for 1 - roughness
    MAP_CLEARCOAT,             // red
    MAP_CLEARCOAT_ROUGHNESS,   // green
    MAP_CLEARCOAT_NORMAL,      // RGB in tangent space
    MAP_SHEEN_COLOR,           // colour
    MAP_SHEEN_ROUGHNESS,       // alpha
    MAP_TRANSMISSION,          // red
    MAP_THICKNESS,             // green
    MAP_IRIDESCENCE,           // red
    MAP_IRIDESCENCE_THICKNESS, // green, from the least thickness to the greatest
    MAP_ANISOTROPY,            // red and green for the direction, blue for the strength
    MAP_COUNT
} MapSlot;

typedef struct TextureMap {
    const Texture *texture; // NULL: no map
    Filter filter;
    bool nearest_magnification; // whatever the filter, a texel larger than a pixel is a sharp square
    Wrap wrap_u, wrap_v;
    int uv_set;
    float transform[2][3]; // rows that take (u, v, 1) to the texture
} TextureMap;

typedef struct Material {
    Shading shading;
    Frequency frequency;
    AlphaMode alpha_mode; // ALPHA_OPAQUE ignores every source of opacity
    bool double_sided;
    bool srgb_gradients; // the mesh's colours, which are still linear, are interpolated in sRGB
    Rgb color, emissive;
    float opacity, alpha_cutoff;
    float metallic, roughness, ior;
    float specular; // scales the dielectric reflection, or the highlight of the Phong models
    Rgb specular_color;
    float shininess, reflectivity; // of the Phong models
    bool specular_glossiness; // color is the diffuse colour, specular_color is f0, and metallic is ignored
    float normal_scale, occlusion_strength;
    float bump_scale; // the height of white above black, as a share of the image's width
    float clearcoat, clearcoat_roughness, clearcoat_normal_scale;
    Rgb sheen_color;
    float sheen_roughness;
    float transmission;
    float thickness;            // in the mesh's own units; 0 for a thin wall
    float attenuation_distance; // in scene units; INFINITY for none
    Rgb attenuation_color;
    float iridescence, iridescence_ior;
    float iridescence_thickness_min, iridescence_thickness_max; // nanometres
    float anisotropy, anisotropy_rotation;                      // radians
    float line_width, point_size;                               // in pixels; 0 to have them chosen
    RenderState state;
    Wireframe wireframe;
    TextureMap maps[MAP_COUNT];
} Material;

// White, opaque, one-sided PBR with metallic 0 and roughness 0.5. All else is glTF's default, and each map
// lacks only its texture.
Material material_default(void);

static inline bool material_transmits(const Material *material) {
    return material->shading == SHADING_PBR && material->transmission > 0;
}

static inline bool material_mirrors(const Material *material) {
    return material->reflectivity > 0 &&
           (material->shading == SHADING_PHONG || material->shading == SHADING_BLINN_PHONG);
}

// The TextureUse flags that the texture in a slot must be built with.
unsigned material_texture_uses(const Material *material, MapSlot slot);
