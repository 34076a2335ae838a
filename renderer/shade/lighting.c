#include "renderer/shade/lighting.h"

// High on the left of a camera that looks from +Z, where the studio's environment has its main soft box.
static const Light KEY_LIGHT = {.type = LIGHT_DIRECTIONAL,
                                .color = {1, 1, 1},
                                .intensity = 0.45f,
                                .direction = {0.42, -0.81, -0.41},
                                .range = INFINITY,
                                .shadow = {.enabled = true}};
constexpr float KEY_SOFTNESS = 0.22f;
constexpr float SUN_SOFTNESS = 0.02f;

static Lamp lamp_create(Light light, float softness, const View *view) {
    double scale = view_scale(view), falloff = light.type == LIGHT_DIRECTIONAL ? 1 : scale * scale;
    Lamp lamp = {.light = light,
                 .color = rgb_scale(light.color, light.intensity * falloff),
                 .range = light.type == LIGHT_DIRECTIONAL ? INFINITY : light.range * scale,
                 .softness = softness};
    if (light.size > 0)
        lamp.radius = light.type == LIGHT_DIRECTIONAL ? tan(radians(light.size) / 2) : light.size / 2 * scale;
    else if (softness > SUN_SOFTNESS)
        lamp.radius = softness;
    vec3_store(lamp.position, affine_point(&view->to_view, light.position));
    vec3_store(lamp.toward, vec3_unit(affine_direction(&view->to_view,
                                                       vec3_scale(vec3_unit(light.direction), -1 / scale))));
    if (light.type == LIGHT_SPOT) {
        double outer = cos(radians(light.outer_angle));
        lamp.cone_scale = 1 / fmax(cos(radians(light.inner_angle)) - outer, 1e-4);
        lamp.cone_offset = -outer * lamp.cone_scale;
    }
    return lamp;
}

// A disc's standard deviation is half its radius.
static float softness_of(const Light *light) {
    return light->type == LIGHT_DIRECTIONAL && light->size > 0 ? tan(radians(light->size) / 2) / 2
                                                               : SUN_SOFTNESS;
}

static FloatAffine view_to_environment(const View *view, double rotation) {
    Affine from_view = affine_inverse(&view->to_view), unturn = affine_rotation((Vec3){0, -rotation, 0});
    Affine turn = affine_multiply(&unturn, &from_view), of_unit_length = affine_for_normals(&turn);
    return affine_rows(&of_unit_length);
}

bool lighting_create(Lighting *lighting, const Scene *scene, const View *view, double azimuth, Arena *arena) {
    *lighting = (Lighting){.lamps = ARENA_ARRAY(arena, Lamp, scene->light_count + 1),
                           .kept = scene->shadow_cache,
                           .environment = scene->environment,
                           .environment_intensity = scene->environment_intensity,
                           .to_environment = view_to_environment(view, scene->environment_rotation +
                                                                           (scene->studio ? azimuth : 0)),
                           .rim = scene->outline.method == OUTLINE_VIEW_ANGLE ? &scene->outline : NULL,
                           .tone_mapping = scene->tone_mapping,
                           .exposure = scene->exposure};
    if (!lighting->lamps)
        return false;
    bool explaining = scene->explain == EXPLAIN_CASCADES || scene->explain == EXPLAIN_SHADOW_MAP;
    if (scene->studio) {
        Light key = KEY_LIGHT;
        Affine turn = affine_rotation((Vec3){0, azimuth, 0});
        key.direction = affine_direction(&turn, key.direction);
        lighting->explained = explaining ? lighting->lamps : NULL;
        lighting->lamps[lighting->lamp_count++] = lamp_create(key, KEY_SOFTNESS, view);
    }
    for (size_t i = 0; i < scene->light_count; i++) {
        const Light *light = &scene->lights[i];
        if (light->type == LIGHT_AMBIENT)
            lighting->ambient = rgb_add(lighting->ambient, rgb_scale(light->color, light->intensity));
        if (light->type == LIGHT_AMBIENT || rgb_peak(light->color) * light->intensity <= 0)
            continue;
        if (explaining && light->shadow.enabled && i == (size_t)scene->explained_light)
            lighting->explained = &lighting->lamps[lighting->lamp_count];
        lighting->lamps[lighting->lamp_count++] = lamp_create(*light, softness_of(light), view);
    }
    return true;
}

bool lighting_is_dark(const Lighting *lighting) {
    return lighting->lamp_count == 0 && rgb_peak(lighting->ambient) == 0 &&
           !(lighting->environment &&
             lighting->environment_intensity * rgb_peak(lighting->environment->average) > 0);
}
