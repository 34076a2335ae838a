// Gives generated tangents (geometry/tangents.h) to the instances whose material needs them.
#pragma once

#include "renderer/scene/draw_list.h"

// Replaces each instance of `draws` that has a normal map or anisotropy, and a mesh with normals but no
// tangents, by a copy with `corner_tangents`. `cache` may be NULL. Returns false if the work was cancelled or
// an allocation failed.
[[nodiscard]] bool tangents_attach(DrawList *draws, DerivedCache *cache, const TaskContext *work);
