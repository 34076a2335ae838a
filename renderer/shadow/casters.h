// What stands in the way of light, drawn as depths from one side. Shadow maps and the ground both start here.
#pragma once

#include "renderer/raster/pass.h"

typedef struct Casters {
    const DrawList *draws;
    // Whatever is flat and has the whole scene on the light's side of it can shadow nothing, and nor can
    // lines and points. NULL, for the ground, lets everything cast.
    const Light *light;
    RoleRule *rule; // NULL for caster_role
    int padding;    // floats after each row

    // One float a texel, in rows. The last two are NULL unless something translucent casts.
    float *depth, *veil_depth, *veil;
} Casters;

RoleRule caster_role; // its context is a Casters

// Allocates the planes in the work's arena and fills them. False if the work was stopped or memory was
// refused.
[[nodiscard]] bool casters_draw(Casters *casters, const View *view, const Tiles *tiles,
                                const TaskContext *work);

KERNEL_ENTRY(TileKernel, casters_draw_tile);
