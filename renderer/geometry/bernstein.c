#include "renderer/geometry/bernstein.h"

// The usual level, within a 16384th of the size, serves a default picture. The finest is within a 65536th.
enum { LEVELS = 15, USUAL_LEVEL = 12, MAX_PRIMITIVES = UINT32_MAX / 4 };

// Outwards from the largest, by the ratio of neighbours.
void bernstein_weights(unsigned degree, double t, double *weights) {
    unsigned peak = (unsigned)(t * degree + 0.5);
    double sum = weights[peak] = 1;
    for (unsigned i = peak; i < degree; i++)
        sum += weights[i + 1] = weights[i] * (degree - i) * t / ((i + 1) * (1 - t));
    for (unsigned i = peak; i > 0; i--)
        sum += weights[i - 1] = weights[i] * i * (1 - t) / ((degree - i + 1) * t);
    for (unsigned i = 0; i <= degree; i++)
        weights[i] /= sum;
}

// Measured from the nearer end, so that the ends are exact and so is a coordinate that all points share.
Vec3 bezier_point(const Vec3 *points, size_t stride, unsigned degree, const double *weights) {
    Vec3 end = points[weights[0] >= weights[degree] ? 0 : degree * stride], sum = {};
    for (unsigned i = 0; i <= degree; i++)
        sum = vec3_add(sum, vec3_scale(vec3_sub(points[i * stride], end), weights[i]));
    return vec3_add(end, sum);
}

Vec3 bezier_tangent(const Vec3 *points, size_t stride, unsigned degree, const double *lower_weights) {
    Vec3 sum = {};
    for (unsigned i = 0; i < degree; i++)
        sum = vec3_add(sum,
                       vec3_scale(vec3_sub(points[(i + 1) * stride], points[i * stride]), lower_weights[i]));
    return sum;
}

const Mesh *bezier_levels(const void *form, Box box, LevelCounter *count, Tessellator *tessellate,
                          uint64_t limit, const TaskContext *work, uint64_t *primitives) {
    *primitives = count(form, USUAL_LEVEL);
    if (*primitives > MIN(limit, MAX_PRIMITIVES))
        return NULL;
    Level levels[LEVELS];
    Detail detail = {.levels = levels,
                     .centre = box_centre(box),
                     .radius = vec3_length(box_size(box)) / 2,
                     .tessellate = tessellate,
                     .form = form};
    for (unsigned i = 0; i < LEVELS && !is_cancelled(work); i++) {
        levels[i] = (Level){NULL, bezier_level_error(2 * detail.radius, i), count(form, i)};
        detail.level_count += levels[i].primitive_count <= MAX_PRIMITIVES;
    }
    return detail.level_count > USUAL_LEVEL ? levels_tessellate(&detail, USUAL_LEVEL, work) : NULL;
}
