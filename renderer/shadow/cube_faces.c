// A face's map is a window in the plane at distance 1, no larger than its casters need.
#include "renderer/shadow/cube_faces.h"

#include "renderer/shade/lighting.h"

// In degrees from the axis. Beyond it, the middle of one map would have too few of the texels.
constexpr double WIDEST_SINGLE_SPOT = 60;

int faces_count(const Light *light) {
    return light->type == LIGHT_SPOT && light->outer_angle <= WIDEST_SINGLE_SPOT ? 1 : CUBE_FACES;
}

static Affine face_axes(int face) {
    static const Vec3 forward[CUBE_FACES] = {{0, 0, -1}, {0, 0, 1},  {-1, 0, 0},
                                             {1, 0, 0},  {0, -1, 0}, {0, 1, 0}};
    return view_axes(forward[face], forward[face].y == 0 ? (Vec3){0, 1, 0} : (Vec3){0, 0, -1});
}

// A box in a face's space as the lamp sees it: x and y where it covers the plane, and z its distances.
static Box project(Box box, double nearest) {
    double near = fmax(-box.max.z, nearest), far = -box.min.z;
    if (!(near <= far))
        return BOX_EMPTY;
    return (Box){{box.min.x / (box.min.x < 0 ? near : far), box.min.y / (box.min.y < 0 ? near : far), near},
                 {box.max.x / (box.max.x > 0 ? near : far), box.max.y / (box.max.y > 0 ? near : far), far}};
}

// Filters read past a face's edge, so its window takes in a little of its neighbours'.
static Box fit_window(const Light *light, const Affine *axes, const LightSpace *space, int size) {
    Box seen = box_transform(light_space_seen(space, space->camera->near, space->camera->far), axes);
    double half = faces_count(light) == 1 ? tan(radians(light->outer_angle)) : 1;
    double far = fmin(-seen.min.z, light->range * view_scale(space->camera)), nearest = 1e-6 * far;
    if (!(far > 0))
        return BOX_EMPTY;
    Box lit = box_overlap(project(seen, nearest), (Box){{-half, -half, 0}, {half, half, far}}),
        window = BOX_EMPTY;
    if (box_is_empty(lit))
        return window;
    lit.min.z = 0;
    double least = 2.0 * MAP_BORDER / size * fmax(box_size(lit).x, box_size(lit).y);
    for (uint32_t i = 0; i < space->count; i++) {
        Box caster = project(box_transform(space->boxes[i], axes), nearest);
        double penumbra = fmin(space->source_radius / caster.min.z, WIDEST_PENUMBRA);
        Box part = box_overlap(caster, region_widened(lit, least + penumbra));
        window = box_is_empty(part) ? window : box_union(window, part);
    }
    window.max.z = far;
    return window;
}

bool face_view(const Light *light, int face, const LightSpace *space, int size, View *view) {
    Affine axes = face_axes(face);
    Box fitted = fit_window(light, &axes, space, size);
    if (!region_has_area(fitted))
        return false;
    Box window = region_with_border(fitted, size);
    Vec3 texel = vec3_scale(box_size(window), 1.0 / size);
    *view = (View){.to_view = affine_multiply(&axes, &space->to_lamp),
                   .perspective = true,
                   .pixel_width = texel.x,
                   .pixel_height = texel.y,
                   .centre_x = -window.min.x / texel.x,
                   .centre_y = window.max.y / texel.y,
                   .near = 0.99 * fitted.min.z,
                   .far = 1.01 * fitted.max.z,
                   .width = size,
                   .height = size,
                   .samples = 1};
    return true;
}
