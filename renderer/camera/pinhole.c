#include "renderer/camera/pinhole.h"

#include "renderer/camera/view.h"
#include "renderer/camera/viewport.h"

// Lets in a rotation that was written with three decimals.
constexpr double ROTATION_TOLERANCE = 5e-3;

Pinhole pinhole_of_camera(const Camera *camera, const Scene *scene) {
    Region viewport = scene_viewport(scene);
    Affine axes = view_axes(vec3_sub(camera->target, camera->position), camera->up),
           flip = affine_scaling((Vec3){1, -1, -1}), turn = affine_multiply(&flip, &axes),
           move = affine_translation(vec3_scale(camera->position, -1));
    Pinhole pinhole = {camera->projection, camera->intrinsics, affine_multiply(&turn, &move), camera->near,
                       camera->far};
    if (!camera_has_intrinsics(camera)) {
        double focal = viewport.height / camera_span(camera);
        pinhole.intrinsics =
            (Intrinsics){focal, focal, (viewport.width - 1) / 2.0, (viewport.height - 1) / 2.0};
    }
    pinhole.intrinsics.cx += viewport.x, pinhole.intrinsics.cy += viewport.y;
    return pinhole;
}

bool camera_place(Camera *camera, const Affine *world_to_camera) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j <= i; j++)
            if (fabs(vec3_dot(affine_row(world_to_camera, i), affine_row(world_to_camera, j)) - (i == j)) >
                ROTATION_TOLERANCE)
                return false;
    Affine to_world = affine_inverse(world_to_camera);
    camera->position = affine_column(&to_world, 3);
    camera->target = vec3_add(camera->position, affine_column(&to_world, 2));
    camera->up = vec3_scale(affine_column(&to_world, 1), -1);
    return affine_determinant(world_to_camera) > 0;
}
