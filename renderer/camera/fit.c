// The picture's four sides are planes. Pushing each against the scene is one query for the farthest vertex,
// and where the planes meet is where the camera has to stand.
#include "renderer/camera/fit.h"

#include "renderer/camera/view.h"

constexpr double DEFAULT_FOV = 30;
// Near and far include outliers up to this many times the size of the subject and the camera's surroundings.
// Any more would take the depth precision of an orthographic view.
constexpr double MAX_RANGE_FACTOR = 100;

typedef struct Fit {
    const DrawList *draws;
    const TaskContext *work;
    Affine axes;   // right, up, backward
    Vec3 origin;   // points are measured from here, along the axes
    double radius; // of the scene, roughly; above 0
    double aspect;
    double fill; // the share of the picture's width or height that the scene may take
} Fit;

// The vertices that the left and right (or bottom and top) sides touch: x across the picture, z backward.
typedef struct Touch {
    struct {
        double x, z;
    } low, high;
} Touch;

static bool is_set(Vec3 v) { return !isnan(v.x); }

// `slopes` are the tangents of the half angles across and up. False if the work was stopped.
static bool touch_sides(const Fit *fit, const double slopes[2], Touch touches[2]) {
    Vec3 backward = affine_row(&fit->axes, 2), directions[4];
    Reach reaches[4];
    for (int i = 0; i < 4; i++)
        directions[i] = vec3_add(vec3_scale(affine_row(&fit->axes, i / 2), i % 2 ? 1 : -1),
                                 vec3_scale(backward, slopes[i / 2]));
    if (!draw_list_reach(fit->draws, directions, 4, fit->work, reaches))
        return false;
    for (int axis = 0; axis < 2; axis++) {
        Vec3 across = affine_row(&fit->axes, axis);
        Vec3 low = vec3_sub(reaches[2 * axis].point, fit->origin),
             high = vec3_sub(reaches[2 * axis + 1].point, fit->origin);
        touches[axis] = (Touch){{vec3_dot(low, across), vec3_dot(low, backward)},
                                {vec3_dot(high, across), vec3_dot(high, backward)}};
    }
    return true;
}

static bool nearest_vertex(const Fit *fit, double *z) {
    Vec3 backward = affine_row(&fit->axes, 2);
    Reach reach;
    if (!draw_list_reach(fit->draws, &backward, 1, fit->work, &reach))
        return false;
    *z = vec3_dot(vec3_sub(reach.point, fit->origin), backward);
    return true;
}

// Slides the origin sideways until the scene is centred as seen from `distance` behind it. Along the axis
// that does not fill the picture, other vertices become the outermost as the sides close in.
static bool centre_scene(Fit *fit, double distance, Touch touches[2]) {
    for (int round = 0; round < 3; round++) {
        double slopes[2];
        for (int axis = 0; axis < 2; axis++) {
            Touch t = touches[axis];
            double low_depth = isinf(distance) ? 1 : distance - t.low.z,
                   high_depth = isinf(distance) ? 1 : distance - t.high.z;
            slopes[axis] = (t.high.x - t.low.x) / (low_depth + high_depth);
            fit->origin = vec3_add(
                fit->origin, vec3_scale(affine_row(&fit->axes, axis), t.low.x + slopes[axis] * low_depth));
        }
        if (isinf(distance))
            return true;
        if (round < 2 && !touch_sides(fit, slopes, touches))
            return false;
    }
    return true;
}

// Places the camera at the least distance from the origin that shows the whole scene.
static bool fit_position(Camera *camera, Fit *fit, bool keep_target) {
    bool perspective = camera->projection == PROJECTION_PERSPECTIVE;
    double slope = perspective ? tan(radians(camera->fov) / 2) * fit->fill : 0,
           slopes[2] = {slope * fit->aspect, slope};
    double nearest;
    Touch touches[2];
    if (!touch_sides(fit, slopes, touches) || !nearest_vertex(fit, &nearest))
        return false;
    double distance = fmax(nearest, 0) + (perspective ? 0.05 : 1) * fit->radius;
    for (int axis = 0; perspective && axis < 2; axis++) {
        double low = touches[axis].low.z - touches[axis].low.x / slopes[axis];
        double high = touches[axis].high.z + touches[axis].high.x / slopes[axis];
        distance = fmax(distance, keep_target ? fmax(low, high) : (low + high) / 2);
    }
    if (!keep_target && !centre_scene(fit, perspective ? distance : INFINITY, touches))
        return false;
    camera->target = fit->origin;
    camera->position = vec3_add(fit->origin, vec3_scale(affine_row(&fit->axes, 2), distance));
    return true;
}

// Widens the sides until no vertex is outside them (Dinkelbach's iteration). The origin is the camera.
static bool fit_fov(Camera *camera, const Fit *fit) {
    double nearest, slope = 0;
    if (!nearest_vertex(fit, &nearest))
        return false;
    for (int round = 0; nearest < 0 && round < 4; round++) {
        Touch t[2];
        if (!touch_sides(fit, (double[]){slope * fit->aspect, slope}, t))
            return false;
        for (int axis = 0; axis < 2; axis++)
            slope = fmax(slope, fmax(t[axis].low.x / t[axis].low.z, t[axis].high.x / -t[axis].high.z) /
                                    (axis ? 1 : fit->aspect));
    }
    double fov = 2 * degrees(atan(slope / fit->fill));
    camera->fov = nearest >= 0 || fov > MAX_FITTED_FOV ? FOV_INSIDE_SCENE : fov > 0 ? fov : DEFAULT_FOV;
    return true;
}

static bool fit_height(Camera *camera, const Fit *fit) {
    Touch t[2];
    if (!touch_sides(fit, (double[]){0, 0}, t))
        return false;
    double half = fmax(fmax(-t[0].low.x, t[0].high.x) / fit->aspect, fmax(-t[1].low.x, t[1].high.x));
    camera->height = 2 * (half > 0 ? half : fit->radius) / fit->fill;
    return true;
}

static RenderStatus fit_range(Camera *camera, const Fit *fit, Box scene_box) {
    Affine move = affine_translation(vec3_scale(camera->position, -1)),
           to_view = affine_multiply(&fit->axes, &move);
    Box focus = box_with_point(box_with_point(fit->draws->box, camera->position), camera->target);
    Box seen = box_transform(
        box_overlap(scene_box, box_grown(focus, MAX_RANGE_FACTOR * box_longest_side(focus))), &to_view);
    double farthest = fmax(-seen.min.z, 0) * 1.01 + 0.01 * fit->radius,
           nearest = fit->draws->count ? -seen.max.z : 0;
    if (isnan(camera->far))
        camera->far = isnan(camera->near) ? farthest : fmax(farthest, 2 * camera->near);
    if (isnan(camera->near))
        camera->near = fmin(fmax(0.99 * nearest - 0.01 * fit->radius, 1e-6 * fit->radius), camera->far / 2);
    return camera->near < camera->far ? RENDER_OK : RENDER_CAMERA_RANGE;
}

// Something that lies flat is seen from higher up.
static double default_elevation(Box bounds) {
    Vec3 size = box_size(bounds);
    return size.y < 0.4 * fmin(size.x, size.z) ? 40 - 20 * size.y / (0.4 * fmin(size.x, size.z)) : 20;
}

static RenderStatus orient(Camera *camera, Box bounds, Affine *axes) {
    double azimuth =
        isnan(camera->azimuth) ? (is_set(camera->position) ? 0 : CAMERA_DEFAULT_AZIMUTH) : camera->azimuth;
    double elevation = isnan(camera->elevation) ? default_elevation(bounds) : camera->elevation;
    Affine orbit = affine_rotation((Vec3){-elevation, azimuth, 0});
    Vec3 forward = is_set(camera->position) ? vec3_sub(camera->target, camera->position)
                                            : vec3_scale(affine_column(&orbit, 2), -1);
    if (!(vec3_length(forward) > 0))
        return RENDER_CAMERA_ON_TARGET;
    forward = vec3_unit(forward);
    if (!is_set(camera->up)) {
        Affine turn = affine_rotation((Vec3){0, azimuth, 0});
        bool vertical = hypot(forward.x, forward.z) < 1e-6;
        camera->up =
            vertical ? affine_direction(&turn, (Vec3){0, 0, forward.y > 0 ? 1 : -1}) : (Vec3){0, 1, 0};
    }
    if (!(vec3_length(vec3_cross(forward, vec3_unit(camera->up))) > 1e-9))
        return RENDER_CAMERA_UP;
    *axes = view_axes(forward, camera->up);
    return RENDER_OK;
}

static bool fit_to_vertices(Camera *camera, Fit *fit, bool keep_target) {
    bool perspective = camera->projection == PROJECTION_PERSPECTIVE, placed = is_set(camera->position);
    if (perspective && isnan(camera->fov) && !placed)
        camera->fov = DEFAULT_FOV;
    if (!placed && !fit_position(camera, fit, keep_target))
        return false;
    fit->origin = camera->position;
    if (perspective)
        return !isnan(camera->fov) || fit_fov(camera, fit);
    return !isnan(camera->height) || fit_height(camera, fit);
}

static void fit_to_nothing(Camera *camera, const Fit *fit) {
    if (!is_set(camera->position))
        camera->position = vec3_add(camera->target, vec3_scale(affine_row(&fit->axes, 2), fit->radius));
    camera->fov = isnan(camera->fov) ? DEFAULT_FOV : camera->fov;
    camera->height = isnan(camera->height) ? 1 : camera->height;
}

// From the principal point to the picture's nearer edge, or if it lies outside, half the picture.
static double room_around(double centre, int size) {
    double room = fmin(centre + 0.5, size - 0.5 - centre);
    return room > 0 ? room : size / 2.0;
}

// Fitting knows only centred lenses, so it is given the widest that sees no more than the intrinsics do.
// Returns its aspect.
static double centre_lens(Camera *camera, int width, int height) {
    const Intrinsics *lens = &camera->intrinsics;
    double across = room_around(lens->cx, width) / lens->fx, up = room_around(lens->cy, height) / lens->fy;
    camera->fov = 2 * degrees(atan(up));
    camera->height = 2 * up;
    return across / up;
}

RenderStatus camera_fit(Camera *camera, const DrawList *scene_draws, int width, int height,
                        const TaskContext *work) {
    const DrawList subject = draw_list_get_subject(scene_draws), *draws = &subject;
    double aspect =
        camera_has_intrinsics(camera) ? centre_lens(camera, width, height) : (double)width / height;
    bool keep_target = is_set(camera->target);
    Box bounds = draws->count ? draws->box : (Box){{0, 0, 0}, {0, 0, 0}};
    if (draws->count && !keep_target && !draw_list_bounds(draws, &AFFINE_IDENTITY, work, &bounds))
        return RENDER_INTERRUPTED;
    if (!keep_target)
        camera->target = box_centre(bounds);

    double radius = vec3_length(box_size(bounds)) / 2;
    Fit fit = {.draws = draws,
               .work = work,
               .origin = camera->target,
               .radius = radius > 0 ? radius : fmax(1, vec3_length(camera->target)),
               .aspect = aspect,
               .fill = 1 - 2 * camera->margin};
    RenderStatus status = orient(camera, bounds, &fit.axes);
    if (status != RENDER_OK)
        return status;
    if (draws->count == 0)
        fit_to_nothing(camera, &fit);
    else if (!fit_to_vertices(camera, &fit, keep_target))
        return RENDER_INTERRUPTED;
    // A scene that is small for its distance from the origin can leave no double between these two.
    if (!(vec3_length(vec3_sub(camera->position, camera->target)) > 0))
        return RENDER_OUT_OF_RANGE;
    camera->azimuth = camera->elevation = NAN;
    return fit_range(camera, &fit, scene_draws->box);
}

double camera_azimuth(const Camera *camera) {
    Affine axes = view_axes(vec3_sub(camera->target, camera->position), camera->up);
    Vec3 backward = affine_row(&axes, 2);
    if (hypot(backward.x, backward.z) < 1e-6)
        backward = vec3_scale(affine_row(&axes, 1), -backward.y);
    return degrees(atan2(backward.x, backward.z));
}
