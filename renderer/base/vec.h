// Scalar geometry. Placement is in doubles, so that a model far from the origin keeps its detail.
#pragma once

#include <math.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MIN(MAX(x, low), high)

static inline double radians(double angle) { return angle * (M_PI / 180); }
static inline double degrees(double angle) { return angle * (180 / M_PI); }

typedef struct Vec3 {
    double x, y, z;
} Vec3;

static inline Vec3 vec3_load(const float *xyz) { return (Vec3){xyz[0], xyz[1], xyz[2]}; }
static inline void vec3_store(float *xyz, Vec3 v) { xyz[0] = v.x, xyz[1] = v.y, xyz[2] = v.z; }
static inline Vec3 vec3_add(Vec3 a, Vec3 b) { return (Vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline Vec3 vec3_sub(Vec3 a, Vec3 b) { return (Vec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline Vec3 vec3_scale(Vec3 v, double s) { return (Vec3){v.x * s, v.y * s, v.z * s}; }
static inline Vec3 vec3_min(Vec3 a, Vec3 b) { return (Vec3){MIN(a.x, b.x), MIN(a.y, b.y), MIN(a.z, b.z)}; }
static inline Vec3 vec3_max(Vec3 a, Vec3 b) { return (Vec3){MAX(a.x, b.x), MAX(a.y, b.y), MAX(a.z, b.z)}; }
static inline double vec3_dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double vec3_length(Vec3 v) { return sqrt(vec3_dot(v, v)); }

static inline Vec3 vec3_cross(Vec3 a, Vec3 b) {
    return (Vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// The zero vector stays zero.
static inline Vec3 vec3_unit(Vec3 v) {
    double length = vec3_length(v);
    return length > 0 ? vec3_scale(v, 1 / length) : v;
}

// Three rows; the last column is the translation.
typedef struct Affine {
    double m[3][4];
} Affine;

#define AFFINE_IDENTITY ((Affine){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})

Affine affine_from_columns(Vec3 x, Vec3 y, Vec3 z, Vec3 translation);
Affine affine_translation(Vec3 offset);
Affine affine_scaling(Vec3 factors);
// About X, then Y, then Z, in degrees. Exact at multiples of 90.
Affine affine_rotation(Vec3 angles);
// Applies `inner` first.
Affine affine_multiply(const Affine *outer, const Affine *inner);
double affine_determinant(const Affine *a);
// Carries normals: the inverse transpose up to a positive factor, and defined for flattening transforms too.
Affine affine_for_normals(const Affine *a);
// Not finite if the determinant is 0.
Affine affine_inverse(const Affine *a);

static inline Vec3 affine_row(const Affine *a, int i) { return (Vec3){a->m[i][0], a->m[i][1], a->m[i][2]}; }
static inline Vec3 affine_column(const Affine *a, int j) {
    return (Vec3){a->m[0][j], a->m[1][j], a->m[2][j]};
}

static inline Vec3 affine_direction(const Affine *a, Vec3 v) {
    return (Vec3){vec3_dot(affine_row(a, 0), v), vec3_dot(affine_row(a, 1), v),
                  vec3_dot(affine_row(a, 2), v)};
}

static inline Vec3 affine_point(const Affine *a, Vec3 p) {
    return vec3_add(affine_direction(a, p), affine_column(a, 3));
}

// An Affine rounded to floats for the kernels, once its large terms have cancelled.
typedef struct FloatAffine {
    float m[3][4];
} FloatAffine;

static inline FloatAffine affine_rows(const Affine *a) {
    FloatAffine rows;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            rows.m[i][j] = a->m[i][j];
    return rows;
}

typedef struct Box {
    Vec3 min, max;
} Box;

#define BOX_EMPTY ((Box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline bool box_is_empty(Box b) {
    return !(b.min.x <= b.max.x && b.min.y <= b.max.y && b.min.z <= b.max.z);
}
static inline Box box_with_point(Box b, Vec3 p) { return (Box){vec3_min(b.min, p), vec3_max(b.max, p)}; }
static inline Box box_union(Box a, Box b) { return (Box){vec3_min(a.min, b.min), vec3_max(a.max, b.max)}; }
static inline Box box_overlap(Box a, Box b) { return (Box){vec3_max(a.min, b.min), vec3_min(a.max, b.max)}; }
static inline Box box_grown(Box b, double by) {
    return (Box){vec3_sub(b.min, (Vec3){by, by, by}), vec3_add(b.max, (Vec3){by, by, by})};
}
static inline Vec3 box_centre(Box b) { return vec3_scale(vec3_add(b.min, b.max), 0.5); }
static inline Vec3 box_size(Box b) { return vec3_sub(b.max, b.min); }

static inline bool box_contains(Box outer, Box inner) {
    return outer.min.x <= inner.min.x && outer.min.y <= inner.min.y && outer.min.z <= inner.min.z &&
           outer.max.x >= inner.max.x && outer.max.y >= inner.max.y && outer.max.z >= inner.max.z;
}

static inline double box_longest_side(Box b) {
    Vec3 size = box_size(b);
    return MAX(size.x, MAX(size.y, size.z));
}

static inline Vec3 box_corner(Box b, int i) {
    return (Vec3){i & 1 ? b.max.x : b.min.x, i & 2 ? b.max.y : b.min.y, i & 4 ? b.max.z : b.min.z};
}

Box box_of_points(const Vec3 *points, size_t count);
// The box around a transformed box.
Box box_transform(Box b, const Affine *a);
