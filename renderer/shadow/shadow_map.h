// Shadow maps (Williams 1978) for every kind of lamp.
#pragma once

#include "renderer/raster/pass.h"
#include "renderer/scene/results.h"
#include "renderer/shade/lighting.h"

// Gives maps, in the work's arena, to each lamp that could shadow what the camera sees, and counts them in
// the picture. False if the work was stopped or memory was refused.
[[nodiscard]] bool lighting_draw_shadows(Lighting *lighting, const View *camera, const DrawList *draws,
                                         const Tiles *tiles, const TaskContext *work, Picture *picture);

// The depths of the farthest and the nearest caster in a map. The first is the greater if there is none.
void shadow_map_range(const ShadowMap *map, const TaskContext *work, float *farthest, float *nearest);

// Fills the image with a lamp's maps in rows: white is nearest to it, and black is empty. `shadow` may be
// NULL. False if the work was stopped.
[[nodiscard]] bool shadow_show(const LampShadow *shadow, const Image *image, const TaskContext *work);
