// The invisible floor under a scene, which shows only the shadow that falls on it.
#pragma once

#include "renderer/raster/pass.h"
#include "renderer/shade/lighting.h"

// The shadow of one lamp, or of the light from all around.
typedef struct GroundShadow {
    int size;
    float *darkness; // in rows; the share of all the floor's light that this takes away. 0 along the edges
    FloatAffine
        to_texels; // from a point of the floor in the camera's view space; texel centres are whole numbers
} GroundShadow;

typedef struct Ground {
    float plane[4]; // in the camera's view space; positive above the floor
    GroundShadow *shadows;
    uint32_t shadow_count; // 0 if there is nothing to show
} Ground;

// In the work's arena. False if the work was stopped or memory was refused.
[[nodiscard]] bool ground_draw(Ground *ground, const Lighting *lighting, const View *camera,
                               const DrawList *draws, const Box *travels, const Tiles *tiles,
                               const TaskContext *work);
