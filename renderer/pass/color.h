// The camera's pass: visibility first, then each visible fragment is shaded once, and the tile ends as bytes.
#pragma once

#include "renderer/pass/antialias.h"
#include "renderer/pass/order.h"
#include "renderer/shadow/ground.h"

typedef struct ColorPass {
    const Scene *scene;
    const Lighting *lighting;
    const Ground *ground;
    // The result goes to one of these: the second if the lighting is `drawing_behind`.
    Image *image;
    Behind *behind;
    Region needed; // of that; tiles beyond it may show only the backdrop

    // Set by color_draw.
    const AntialiasMode *antialias;
    DrawOrder order;
    void **aprons; // of each tile, for a filter that is wider than a pixel
    Arena *apron_arena;
} ColorPass;

// False if the work was stopped or memory was refused.
[[nodiscard]] bool color_draw(ColorPass pass, const View *view, const DrawList *draws, const Tiles *tiles,
                              const TaskContext *work);

// The context of both is a ColorPass.
KERNEL_ENTRY(TileKernel, color_draw_tile);
KERNEL_ENTRY(TileKernel, color_gather_tile);
