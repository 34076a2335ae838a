#include "renderer/base/vec.h"

Affine affine_from_columns(Vec3 x, Vec3 y, Vec3 z, Vec3 translation) {
    return (Affine){
        {{x.x, y.x, z.x, translation.x}, {x.y, y.y, z.y, translation.y}, {x.z, y.z, z.z, translation.z}}};
}

Affine affine_translation(Vec3 offset) {
    return (Affine){{{1, 0, 0, offset.x}, {0, 1, 0, offset.y}, {0, 0, 1, offset.z}}};
}

Affine affine_scaling(Vec3 factors) {
    return (Affine){{{factors.x, 0, 0, 0}, {0, factors.y, 0, 0}, {0, 0, factors.z, 0}}};
}

static Affine rotation_about(int axis, double angle) {
    double c = cos(radians(angle)), s = sin(radians(angle));
    if (fmod(angle, 90) == 0)
        c = round(c), s = round(s);
    int i = (axis + 1) % 3, j = (axis + 2) % 3;
    Affine a = AFFINE_IDENTITY;
    a.m[i][i] = a.m[j][j] = c;
    a.m[i][j] = -s;
    a.m[j][i] = s;
    return a;
}

Affine affine_rotation(Vec3 angles) {
    Affine x = rotation_about(0, angles.x), y = rotation_about(1, angles.y), z = rotation_about(2, angles.z);
    Affine yx = affine_multiply(&y, &x);
    return affine_multiply(&z, &yx);
}

Affine affine_multiply(const Affine *outer, const Affine *inner) {
    return affine_from_columns(
        affine_direction(outer, affine_column(inner, 0)), affine_direction(outer, affine_column(inner, 1)),
        affine_direction(outer, affine_column(inner, 2)), affine_point(outer, affine_column(inner, 3)));
}

double affine_determinant(const Affine *a) {
    return vec3_dot(affine_column(a, 0), vec3_cross(affine_column(a, 1), affine_column(a, 2)));
}

static Affine cofactors_times(const Affine *a, double factor) {
    Vec3 x = affine_column(a, 0), y = affine_column(a, 1), z = affine_column(a, 2);
    return affine_from_columns(vec3_scale(vec3_cross(y, z), factor), vec3_scale(vec3_cross(z, x), factor),
                               vec3_scale(vec3_cross(x, y), factor), (Vec3){0, 0, 0});
}

Affine affine_for_normals(const Affine *a) {
    Affine plain = cofactors_times(a, 1);
    double longest = 0;
    for (int j = 0; j < 3; j++)
        longest = fmax(longest, vec3_length(affine_column(&plain, j)));
    return longest > 0 ? cofactors_times(a, (affine_determinant(a) < 0 ? -1 : 1) / longest) : plain;
}

Affine affine_inverse(const Affine *a) {
    Affine c = cofactors_times(a, 1 / affine_determinant(a));
    Affine inverse =
        affine_from_columns(affine_row(&c, 0), affine_row(&c, 1), affine_row(&c, 2), (Vec3){0, 0, 0});
    Affine back = affine_translation(vec3_scale(affine_column(a, 3), -1));
    return affine_multiply(&inverse, &back);
}

Box box_transform(Box b, const Affine *a) {
    if (box_is_empty(b))
        return b;
    Vec3 centre = affine_point(a, box_centre(b)), half = vec3_scale(box_size(b), 0.5);
    double reach[3];
    for (int i = 0; i < 3; i++)
        reach[i] = fabs(a->m[i][0]) * half.x + fabs(a->m[i][1]) * half.y + fabs(a->m[i][2]) * half.z;
    Vec3 extent = {reach[0], reach[1], reach[2]};
    return (Box){vec3_sub(centre, extent), vec3_add(centre, extent)};
}

Box box_of_points(const Vec3 *points, size_t count) {
    Box box = BOX_EMPTY;
    for (size_t i = 0; i < count; i++)
        box = box_with_point(box, points[i]);
    return box;
}
