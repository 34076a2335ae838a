// Which instances enclose a volume: a closed mesh, or neighbours that close each other, as the materials of
// one object do.
#pragma once

#include "renderer/scene/draw_list.h"

// For each of the scene's own instances, those that make a solid with it; empty if it is part of none. NULL
// if the work was stopped or memory was refused.
[[nodiscard]] Span *solids_find(const DrawList *draws, const TaskContext *work);
