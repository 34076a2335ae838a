// The built-in shapes: centred on the origin and 1 across, with normals and texture coordinates.
#pragma once

#include "renderer/geometry/mesh.h"

typedef enum Shape {
    SHAPE_BOX,
    SHAPE_SPHERE,
    SHAPE_PLANE,
    SHAPE_CYLINDER,
    SHAPE_CONE,
    SHAPE_TORUS,
    SHAPE_CAPSULE,
    SHAPE_COUNT
} Shape;

// A finished mesh in the work's arena, or NULL if the work was stopped or memory was refused. A round shape
// has levels of detail.
[[nodiscard]] const Mesh *shape_create(Shape shape, const TaskContext *work);
// The same, for subdividing: flat ends are cut into rings, so that only the rims are rounded.
[[nodiscard]] const Mesh *shape_create_cage(Shape shape, const TaskContext *work);
