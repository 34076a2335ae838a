// Chooses how finely each instance is drawn, by its size in a view. The camera is fitted first, to the meshes
// that the scene names, so that it never depends on this choice.
#pragma once

#include "renderer/camera/view.h"
#include "renderer/geometry/derived.h"
#include "renderer/scene/draw_list.h"
#include "renderer/scene/results.h"

// `chosen` gets the instances of `whole`, each replaced by the coarsest that looks the same in the view.
// `cache` may be NULL.
RenderStatus lod_choose(const DrawList *whole, const View *view, uint64_t primitive_limit,
                        const DerivedCache *cache, const TaskContext *work, DrawList *chosen);

// Returns RENDER_TOO_DETAILED if any camera fit of `scene` is sure to exceed its primitive_limit. It reads
// only bounding boxes, whereas the fit searches the vertices of every instance that overlaps the scene's
// outline.
RenderStatus lod_check_limit(const Scene *scene, const TaskContext *work);
