// The lines that sections add to a drawing.
#pragma once

#include "renderer/camera/view.h"
#include "renderer/scene/draw_list.h"

// Lines in view space. For one of the scene's own instances they are where the sections' planes meet its
// surface, and for a cap where it meets later caps of its solid. There may be none. NULL if the work was
// stopped or memory was refused.
[[nodiscard]] Mesh *draft_cuts(const DrawList *draws, const Instance *instance, const View *view,
                               const TaskContext *work);
