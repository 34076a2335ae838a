#include "api/scene/tables/rows.h"

// clang-format off
static const Field shadow_fields[] = {
    {"enabled", FIELD_BOOLEAN, MEMBER(Shadow, enabled), "Whether the light casts shadows.", .initial = true},
    {"resolution", FIELD_INTEGER, MEMBER(Shadow, resolution),
     "The side of each map in texels. Left out, it follows the picture's size and the number of maps.",
     RANGE(16, SCENE_MAX_SIDE), UNSTATED},
    {"filter", FIELD_CHOICE, MEMBER(Shadow, filter),
     "How the shadow's edge is softened. Left out, pcf, or pcss for a light that has a size.",
     .choices = WORDS("pcf", "hard", "poisson", "pcss", "ray-traced"), UNSTATED},
    {"cascades", FIELD_INTEGER, MEMBER(Shadow, cascades),
     "How many maps of a directional light share the view. Left out, as many as its depth needs.",
     RANGE(1, SHADOW_MAX_CASCADES), UNSTATED},
};
static const Table shadow_table = {"Shadow", "A light's shadow maps.", ROWS(shadow_fields),
                                   sizeof(Shadow), .shorthand = true};

#define LIGHT(member) MEMBER(Light, member)
static const Field light_fields[] = {
    {"type", FIELD_CHOICE, LIGHT(type), "The kind of light.",
     .choices = WORDS("ambient", "directional", "point", "spot")},
    {"color", FIELD_COLOR, LIGHT(color), "Multiplies the intensity.", STRENGTH, .initial = 1},
    {"intensity", FIELD_NUMBER, LIGHT(intensity), "1 lights a white matte surface to 1, from 1 unit away.",
     STRENGTH, .initial = 1},
    {"direction", FIELD_DIRECTION, LIGHT(direction), "The way the light travels.", ANY,
     .only_with = 1 << LIGHT_DIRECTIONAL | 1 << LIGHT_SPOT},
    {"position", FIELD_VECTOR, LIGHT(position), "Where the light is.", ANY,
     .only_with = 1 << LIGHT_POINT | 1 << LIGHT_SPOT},
    {"range", FIELD_NUMBER, LIGHT(range), "The distance at which the light has faded to nothing.", POSITIVE,
     .initial = INFINITY, .only_with = 1 << LIGHT_POINT | 1 << LIGHT_SPOT},
    {"inner_angle", FIELD_NUMBER, LIGHT(inner_angle), "Degrees from the axis at which the fading begins.",
     RANGE(0, 90), .only_with = 1 << LIGHT_SPOT},
    {"outer_angle", FIELD_NUMBER, LIGHT(outer_angle), "Degrees from the axis at which the light ends.",
     .range = {0, 90, .above_min = true}, .initial = 45, .only_with = 1 << LIGHT_SPOT},
    {"size", FIELD_NUMBER, LIGHT(size),
     "The source's diameter, which softens shadows: in scene units, or for a directional light in degrees.",
     POSITIVE, UNSTATED, .only_with = 1 << LIGHT_DIRECTIONAL | 1 << LIGHT_POINT | 1 << LIGHT_SPOT},
    {"shadow", FIELD_OBJECT, LIGHT(shadow), "Left out, on for directional lights and for those with a size.",
     .table = &shadow_table},
};
static void preset_light(void *light) { ((Light *)light)->direction = (Vec3){0, -1, 0}; }
const Table light_table = {"Light", "One light.", ROWS(light_fields), sizeof(Light), .preset = preset_light};

#define ENVIRONMENT(member) MEMBER(EnvironmentSpec, member)
static const Field environment_fields[] = {
    {"source", FIELD_TEXT, ENVIRONMENT(source), "An image or a Radiance .hdr file, or the built-in studio."},
    {"intensity", FIELD_NUMBER, ENVIRONMENT(intensity), "Multiplies its light.", STRENGTH, .initial = 1},
    {"rotation", FIELD_NUMBER, ENVIRONMENT(rotation), "Degrees about +Y.", ANY},
    {"layout", FIELD_CHOICE, ENVIRONMENT(layout), "How the image covers the directions.",
     .choices = WORDS("equirectangular", "cube", "sphere"), .needs = WORDS("source")},
};
static void preset_environment(void *spec) { ((EnvironmentSpec *)spec)->source = STUDIO_SOURCE; }
const Table environment_table = {"Environment", "Light from all directions.", ROWS(environment_fields),
                                        sizeof(EnvironmentSpec), preset_environment, .shorthand = true};
// clang-format on
