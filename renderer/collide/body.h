// An object of the scene, with all its children and parts, as one rigid thing.
#pragma once

#include "renderer/scene/draw_list.h"

typedef struct Body {
    uint32_t first, count; // its run of the scene's instances
    DrawList draws;        // of those
} Body;

// One for each object, whose instances must follow each other. NULL if the work was stopped or memory
// refused.
[[nodiscard]] Body *bodies_create(const Scene *scene, const TaskContext *work);

// The corners of a primitive in the world, counter-clockwise from its front even if the instance is mirrored.
// A line or a point repeats its last.
void primitive_corners(const Instance *instance, uint32_t primitive, bool mirrored, Vec3 corners[3]);

// Adds up a body in slices, side by side. Each slice starts from a copy of the total, which must be neutral.
typedef struct Visitor {
    // One of these two. The second is given the vertices that the primitives use, most of them only once.
    void (*add_primitive)(void *sum, const Vec3 corners[3], MeshMode mode);
    void (*add_vertex)(void *sum, Vec3 vertex);
    void (*merge)(void *total, const void *sum); // called in the slices' order
    size_t size;                                 // of a sum; at most LARGEST_SUM
} Visitor;

enum { LARGEST_SUM = 256 };

// Ends early if the work is stopped.
void body_visit(const Body *body, const TaskContext *work, const Visitor *visitor, void *total);

// Whether `body` is `other` moved, turned, mirrored or evenly scaled, to within `tolerance`; and by what.
bool body_is_copy(const Body *body, const Body *other, double tolerance, Affine *motion);

// As long as twice the triangle's area.
static inline Vec3 triangle_normal(const Vec3 corners[3]) {
    return vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
}
