// Wireframes, and the outlines that are geometry: extra instances that only the colour pass draws.
#pragma once

#include "renderer/camera/view.h"
#include "renderer/scene/draw_list.h"

// `inked` gets `draws` with those instances. A surface whose wireframe stands alone is left with only its
// depth, in both. False if the work was stopped or memory was refused.
[[nodiscard]] bool ink_add(DrawList *draws, const Scene *scene, const View *view, const TaskContext *work,
                           DrawList *inked);
