#include "renderer/shadow/light_space.h"

// In degrees, as the nearest caster sees a light that has no size of its own.
constexpr double USUAL_SOURCE_ANGLE = 4;

static Affine lamp_space(const Light *light, const View *camera) {
    Vec3 direction = light->type == LIGHT_POINT ? (Vec3){0, 0, -1} : vec3_unit(light->direction);
    Vec3 origin = light->position;
    if (light->type == LIGHT_DIRECTIONAL) {
        Affine from_view = affine_inverse(&camera->to_view);
        origin = affine_column(&from_view, 3);
    }
    double scale = view_scale(camera);
    Affine axes = view_axes(direction, fabs(direction.y) < 0.9999 ? (Vec3){0, 1, 0} : (Vec3){0, 0, 1});
    Affine shrink = affine_scaling((Vec3){scale, scale, scale}), turn = affine_multiply(&shrink, &axes);
    Affine move = affine_translation(vec3_scale(origin, -1));
    return affine_multiply(&turn, &move);
}

static double source_radius(const LightSpace *space, const Light *light) {
    if (light->type == LIGHT_DIRECTIONAL)
        return tan(radians(light->size > 0 ? light->size : USUAL_SOURCE_ANGLE) / 2);
    if (light->size > 0)
        return light->size / 2 * view_scale(space->camera);
    double nearest = INFINITY;
    for (uint32_t i = 0; i < space->count; i++) {
        Box box = space->boxes[i];
        nearest = fmin(nearest, fmax(vec3_length(box_centre(box)), vec3_length(box_size(box)) / 2));
    }
    return nearest * tan(radians(USUAL_SOURCE_ANGLE) / 2);
}

bool light_space_create(LightSpace *space, const Light *light, const View *camera, const DrawList *draws,
                        Arena *arena) {
    *space = (LightSpace){.camera = camera,
                          .draws = draws,
                          .to_lamp = lamp_space(light, camera),
                          .boxes = ARENA_ARRAY(arena, Box, draws->count),
                          .casters = BOX_EMPTY};
    if (!space->boxes)
        return false;
    Casters casters = {.draws = draws, .light = light};
    for (uint32_t i = 0; i < draws->count; i++) {
        const Instance *instance = draws->instances[i];
        if (caster_role(instance, &casters).layer == LAYER_NONE)
            continue;
        Affine to_lamp = affine_multiply(&space->to_lamp, &instance->to_world);
        Box box = instance_get_subject_bounds(instance, &to_lamp);
        if (box_is_empty(box))
            continue;
        space->boxes[space->count++] = box;
        space->casters = box_union(space->casters, box);
    }
    if (light->shadow.filter == SHADOW_PCSS && space->count)
        space->source_radius = source_radius(space, light);
    return true;
}

// The camera's frustum is cut into slices, and each slice down to the scene's box, before it is turned.
Box light_space_seen(const LightSpace *space, double near, double far) {
    enum { SLICES = 16 };
    const View *camera = space->camera;
    Affine from_view = affine_inverse(&camera->to_view),
           view_to_lamp = affine_multiply(&space->to_lamp, &from_view);
    Box box = BOX_EMPTY;
    for (int slice = 0; slice < SLICES; slice++) {
        Box in_world = BOX_EMPTY, in_lamp = BOX_EMPTY;
        for (int corner = 0; corner < 8; corner++) {
            double distance = near + (far - near) * (slice + (corner >> 2)) / SLICES;
            Vec3 p = view_point_at(camera, corner & 1 ? camera->width : 0, corner & 2 ? camera->height : 0,
                                   distance);
            in_world = box_with_point(in_world, affine_point(&from_view, p));
            in_lamp = box_with_point(in_lamp, affine_point(&view_to_lamp, p));
        }
        Box seen =
            box_overlap(in_lamp, box_transform(box_overlap(in_world, space->draws->box), &space->to_lamp));
        box = box_is_empty(seen) ? box : box_union(box, seen);
    }
    return box;
}

Box region_with_border(Box region, int size) {
    Vec3 margin = vec3_scale(box_size(region), (double)MAP_BORDER / (size - 2 * MAP_BORDER));
    return (Box){vec3_sub(region.min, margin), vec3_add(region.max, margin)};
}
