// Shadow maps that outlive a frame, for a scene that is seen from many places under lights that stay put.
// They cover the whole scene, so which view asks for one first changes no picture.
#pragma once

#include "renderer/shadow/casters.h"

// Keeps maps in the arena for the scene's own lights. NULL if memory was refused.
[[nodiscard]] ShadowCache *shadow_cache_create(const Scene *scene, Arena *arena);

// Draws as casters_draw does, or takes the kept map and changes `view` to that map's, if it is nearly as
// fine. `kept` may be NULL. `face` is 0 for a directional light's only map, and -1 for one of its cascades.
[[nodiscard]] bool shadow_cache_draw(ShadowCache *kept, uint32_t lamp, int face, Casters *casters, View *view,
                                     const Tiles *tiles, const TaskContext *work);
