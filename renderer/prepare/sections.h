// Section planes, and the faces that close their cuts. A cap is a square in its plane, large enough for the
// solid that it belongs to, and is shown only where it lies inside that.
#pragma once

#include "renderer/scene/draw_list.h"

// Gives the list the scene's sections and their caps. False if the work was stopped or memory was refused.
[[nodiscard]] bool sections_apply(DrawList *draws, const Scene *scene, const TaskContext *work);

// The points whose product with the unit normal is the offset.
typedef struct CutPlane {
    Vec3 normal;
    double offset;
} CutPlane;

// Where a section's caps and lines lie: a hair inside it, so that rounding never cuts them away too.
CutPlane section_plane(const DrawList *draws, size_t section);
bool plane_meets_box(CutPlane plane, const Instance *instance);
