#include "renderer/camera/view.h"

Affine view_axes(Vec3 forward, Vec3 up) {
    Vec3 b = vec3_unit(vec3_scale(forward, -1)), r = vec3_unit(vec3_cross(vec3_unit(up), b)),
         u = vec3_cross(b, r);
    return (Affine){{{r.x, r.y, r.z, 0}, {u.x, u.y, u.z, 0}, {b.x, b.y, b.z, 0}}};
}

Affine view_axes_along(Vec3 forward) {
    return view_axes(forward, fabs(forward.y) < 0.9 ? (Vec3){0, 1, 0} : (Vec3){1, 0, 0});
}

// The rounding error of a position is proportional to the larger of its distance and the scene's size, so
// relative to depth it grows as the camera approaches the scene.
static DepthTolerance get_depth_tolerance(const View *view) {
    constexpr double RELATIVE_ERROR = 7 * 0x1p-24;
    constexpr double MAX_GROWTH = 4;
    double error = RELATIVE_ERROR * (view->perspective ? CLAMP(1 / view->near, 1, MAX_GROWTH) : 1);
    return (DepthTolerance){.constant =
                                view->perspective ? 0 : error * CLAMP(1 / (view->far - view->near), 1, 100),
                            .per_depth = view->perspective ? error : 0,
                            .per_slope = error / 2 * SUBPIXELS / view->pixel_height};
}

View view_of_camera(const Camera *camera, int width, int height, int samples, Box box, Box subject_box) {
    Vec3 forward = vec3_sub(camera->target, camera->position);
    double unit = box_is_empty(subject_box) ? 0 : vec3_length(box_size(subject_box));
    double scale = 1 / (unit > 0 ? unit : vec3_length(forward));
    Affine axes = view_axes(forward, camera->up), shrink = affine_scaling((Vec3){scale, scale, scale});
    Affine turn = affine_multiply(&shrink, &axes),
           move = affine_translation(vec3_scale(camera->position, -1));

    View view = {.to_view = affine_multiply(&turn, &move),
                 .perspective = camera->projection == PROJECTION_PERSPECTIVE,
                 .near = camera->near * scale,
                 .far = camera->far * scale,
                 .width = width,
                 .height = height,
                 .centre_x = width / 2.0,
                 .centre_y = height / 2.0,
                 .samples = samples};
    double lens_scale = view.perspective ? 1 : scale;
    view.pixel_width = view.pixel_height = camera_span(camera) * lens_scale / height;
    if (camera_has_intrinsics(camera)) {
        const Intrinsics *lens = &camera->intrinsics;
        view.pixel_width = lens_scale / lens->fx, view.centre_x = lens->cx + 0.5;
        view.pixel_height = lens_scale / lens->fy, view.centre_y = lens->cy + 0.5;
    }

    // Depth has only so many bits, so none go to space that is empty. Nearer than a ten-millionth of the
    // scene, floats cannot tell which side of the eye a point is on.
    Box seen = box_transform(box, &view.to_view);
    double near = fmax(fmax(view.near, -seen.max.z - 0.01), 1e-7),
           far = fmin(view.far, 0.01 - 1.0001 * seen.min.z);
    if (near < far)
        view.near = near, view.far = far;
    view.tolerance = get_depth_tolerance(&view);
    return view;
}

View view_resized(const View *view, int width, int height) {
    View resized = *view;
    double across = (double)width / view->width, down = (double)height / view->height;
    resized.width = width, resized.pixel_width /= across, resized.centre_x *= across;
    resized.height = height, resized.pixel_height /= down, resized.centre_y *= down;
    resized.scissored = false;
    return resized;
}

View view_of_box(const Affine *axes, Box box, int width, int height) {
    Vec3 size = box_size(box), centre = box_centre(box);
    Affine move = affine_translation((Vec3){-centre.x, -centre.y, -box.max.z});
    Affine stretch = affine_scaling((Vec3){1 / size.x, 1 / size.y, 1 / size.z});
    Affine placed = affine_multiply(&move, axes);
    return (View){.to_view = affine_multiply(&stretch, &placed),
                  .pixel_width = 1.0 / width,
                  .pixel_height = 1.0 / height,
                  .centre_x = width / 2.0,
                  .centre_y = height / 2.0,
                  .far = 1,
                  .width = width,
                  .height = height,
                  .samples = 1};
}
