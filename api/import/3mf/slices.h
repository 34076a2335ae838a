// The slice extension: an object as a stack of contours, each extruded over the height of its layer.
#pragma once

#include "api/import/3mf/document.h"

// The spans index the lists of the SliceStack.
typedef struct Slice {
    double top;
    Span points, polygons;
} Slice;

typedef struct SliceStack {
    double bottom;
    List slices;     // Slice
    List points;     // Vec3, with z = 0
    List polygons;   // Span of `indices`
    List indices;    // uint32_t, relative to the slice's points; not yet validated
    List references; // Reference, to the stacks that continue this one
} SliceStack;

// Returns whether `object` has a slice stack, and a mesh that only substitutes for it: a mesh that is marked
// "lowres", has at most 12 triangles, or is an axis-aligned box.
bool slices_replace_mesh(const Object *object);

// Appends one closed prism for each slice of `stack`, a RESOURCE_SLICE_STACK, to the mesh of `object`.
// `*height` is the bottom of the first slice, and becomes the top of the last. Adds the new triangles to
// `*triangle_count`. On failure, returns false and sets the import's problem.
[[nodiscard]] bool slices_extrude(const Import *import, const Resource *stack, Object *object, double *height,
                                  uint64_t *triangle_count);
