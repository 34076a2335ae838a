// Rays in the rasterizer's service: shadows and ambient occlusion.
#pragma once

#include "renderer/trace/world.h"

// Gives the lighting a world if the scene asks for either. False if the work was stopped or memory was
// refused.
[[nodiscard]] bool lighting_add_rays(Lighting *lighting, const Scene *scene, const View *view,
                                     const DrawList *draws, const TaskContext *work);

KERNEL_ENTRY(RayShadow, shadow_by_rays);
