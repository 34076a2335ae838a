// The maps of a directional light: one for each stretch of the camera's view (Zhang et al. 2006).
#pragma once

#include "renderer/shade/lighting.h"
#include "renderer/shadow/light_space.h"

// Sets the number of maps, and the distances at which one gives way to the next. `wanted` may be 0, for as
// few as keep the texels of maps of this size near the size of pixels.
// False if the work was stopped or memory was refused.
[[nodiscard]] bool cascades_split(LampShadow *shadow, const LightSpace *space, int wanted, int size,
                                  const Tiles *tiles, const TaskContext *work);

// False if no shadow falls in that stretch.
bool cascade_view(const LampShadow *shadow, int index, const LightSpace *space, int size, View *view);
