#include "api/import/gltf/transform.h"

const char *const property_names[] = {"translation", "rotation", "scale", "weights", NULL};

static Vec3 vec3_at(const double *xyz) { return (Vec3){xyz[0], xyz[1], xyz[2]}; }

Affine affine_from_matrix(const double columns[16]) {
    return affine_from_columns(vec3_at(columns), vec3_at(columns + 4), vec3_at(columns + 8),
                               vec3_at(columns + 12));
}

Affine affine_from_placement(const Placement *placement) {
    const double *q = placement->of[PROPERTY_ROTATION], *scale = placement->of[PROPERTY_SCALE];
    double x = q[0], y = q[1], z = q[2], w = q[3], norm = x * x + y * y + z * z + w * w;
    double s = isnormal(norm) ? 2 / norm : 0;
    Vec3 right = {1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)};
    Vec3 up = {s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)};
    Vec3 back = {s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)};
    return affine_from_columns(vec3_scale(right, scale[0]), vec3_scale(up, scale[1]),
                               vec3_scale(back, scale[2]), vec3_at(placement->of[PROPERTY_TRANSLATION]));
}
