// A scene's lights as the shader wants them: in the camera's view space, with their maps.
#pragma once

#include "renderer/camera/view.h"

enum { CUBE_FACES = 6, SHADOW_MAX_MAPS = SHADOW_MAX_CASCADES };
static_assert((int)CUBE_FACES <= SHADOW_MAX_MAPS, "a cube's faces need room");
// The tangent of the widest angle, seen from a lamp, that PCSS blurs over.
constexpr double WIDEST_PENUMBRA = 0.25;

// Depths as the rasterizer has them, so greater is nearer the light. Where all casters fit, the outermost
// texels are empty.
typedef struct ShadowMap {
    int size, stride;
    float *depth; // NULL if no shadow that is seen would fall through this map
    // If something translucent casts: the nearest such depth, and the share of light that passes them all.
    float *veil_depth, *veil;
    float empty; // no texel without a caster has a greater depth
    float reach; // how many texels outside the map a shadow may still fall

    FloatAffine to_map; // to texels and depth, or in perspective to the light's view space with y down
    FloatAffine axes;   // the directions of those three, of length 1
    // In depth, or in perspective as a share of it: the change per texel across and down on a plane at 45
    // degrees to the light, and the bias.
    float slope[2], bias;
    float near, centre[2], rounding; // in perspective, else 0: as in View, and a length for the bias

    // For PCSS: the penumbra's radius in texels for each unit of depth between blocker and receiver, the most
    // such depth that counts, and the depth of the nearest caster.
    float spread[2], deepest_gap, nearest;
} ShadowMap;

// Where a cascade ends, and over what length before that it fades into the next.
typedef struct Split {
    float distance, blend;
} Split;

// A directional light's cascades, a spot's one map, or the faces of a cube.
typedef struct LampShadow {
    int count;
    ShadowMap maps[SHADOW_MAX_MAPS];
    Split splits[SHADOW_MAX_CASCADES - 1];
    FloatAffine to_lamp; // along the cube's axes
} LampShadow;

// Any light but an ambient one.
typedef struct Lamp {
    Light light; // in world space, as it was given
    Rgb color;   // times the intensity, in view units
    float position[3];
    float toward[3]; // against the way its light travels
    float range;     // may be INFINITY
    float cone_scale, cone_offset;
    float softness; // of its shadow on the ground: the blur for each unit of height
    float radius;   // for rays; of a directional light, at distance 1
    const LampShadow *shadow;
} Lamp;

// The picture without the near side of glass, for glass to look through.
typedef struct Behind {
    Mipmap light;    // premultiplied, and not tone-mapped
    Mipmap coverage; // as alpha; only where the background is transparent
} Behind;

// The level that the material reads at roughness 1. With the index of air, glass blurs nothing.
static inline float behind_level(const Material *material, int level_count) {
    return (float)(level_count - 1) * CLAMP(2 * material->ior - 2, 0, 1);
}

// Ambient occlusion as whole-frame planes.
typedef struct OcclusionMap {
    View view;
    const float *depth, *open; // the second is the share of the sky that each pixel sees
    float strength;
} OcclusionMap;

struct Batch;
struct Incidence;
// Multiplies the incidence's strength by the share of the lamp that each hit sees.
typedef void RayShadow(const struct Batch *batch, const Lamp *lamp, struct Incidence *light);

static inline bool lamp_casts_by_rays(const Lamp *lamp) {
    return lamp->light.shadow.enabled && lamp->light.shadow.filter == SHADOW_RAY_TRACED;
}

typedef struct Lighting {
    Rgb ambient;
    Lamp *lamps;
    uint32_t lamp_count;
    bool shadows;          // some lamp casts one
    ShadowCache *kept;     // may be NULL
    const Lamp *explained; // whose maps the picture is to show, if any

    const Environment *environment; // may be NULL
    float environment_intensity;
    FloatAffine to_environment;

    const OcclusionMap *occlusion; // may be NULL
    const OutlineStyle *rim;       // if surfaces are to be outlined by their angle to the view

    const struct World *world; // for shadows and occlusion by rays; may be NULL
    RayShadow *shadow_by_rays;

    const Behind *behind;
    bool drawing_behind;
    ToneMapping tone_mapping;
    float exposure;
} Lighting;

// Without shadow maps or `behind`. `azimuth` is the camera's.
[[nodiscard]] bool lighting_create(Lighting *lighting, const Scene *scene, const View *view, double azimuth,
                                   Arena *arena);

// Whether nothing at all gives light.
bool lighting_is_dark(const Lighting *lighting);
