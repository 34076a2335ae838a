// What curves and patches share: the Bézier basis, and the errors of their levels of detail.
#pragma once

#include "renderer/geometry/levels.h"

// The degree + 1 weights of the control points at t, in time linear in the degree and with no underflow.
void bernstein_weights(unsigned degree, double t, double *weights);

// Control points `stride` apart, and the weights of the degree below for the tangent, which is not unit
// length.
Vec3 bezier_point(const Vec3 *points, size_t stride, unsigned degree, const double *weights);
Vec3 bezier_tangent(const Vec3 *points, size_t stride, unsigned degree, const double *lower_weights);

// How many primitives a level has, or any number past UINT32_MAX.
typedef uint64_t LevelCounter(const void *form, unsigned level);

// Each level halves the error, from a quarter of `size` on.
static inline double bezier_level_error(double size, unsigned level) { return ldexp(size, -2 - (int)level); }

// As curve_create, for a form in the work's arena that stays within the box.
[[nodiscard]] const Mesh *bezier_levels(const void *form, Box box, LevelCounter *count,
                                        Tessellator *tessellate, uint64_t limit, const TaskContext *work,
                                        uint64_t *primitives);
