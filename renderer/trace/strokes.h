// Rays meet only triangles. So that mirrors and glass show lines and points, these get bodies.
#pragma once

#include "renderer/camera/view.h"
#include "renderer/scene/draw_list.h"

// A copy of the list in which unlit lines and points are rods and octahedra, as wide as the view draws them.
// They cast no shadow. Lit ones stay as they are, since their own bodies would hide the light from them.
// NULL if the work was stopped or memory was refused.
[[nodiscard]] const DrawList *strokes_embody(const DrawList *draws, const View *view,
                                             const TaskContext *work);
