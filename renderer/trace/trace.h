// A picture by tracing rays. What the camera sees directly is rasterized, once for each sample, and paths go
// on from there; so the tracers have the rasterizer's own camera, culling, lines, points and sections.
#pragma once

#include "renderer/pass/color.h"
#include "renderer/trace/film.h"
#include "renderer/trace/photons.h"

// Draws into the pass's image, by its scene's method. The camera sees `inked`, and rays meet `draws`. False
// if the work or the watcher stopped it, or memory was refused.
[[nodiscard]] bool trace_draw(ColorPass pass, const View *view, const DrawList *inked, const DrawList *draws,
                              const Tiles *tiles, const TaskContext *work);

typedef struct TracePass {
    const ColorPass *color;
    const World *world;
    const PhotonMaps *photons; // may be NULL
    Film film;
    int samples;            // the most to take now
    Span rows;              // that are traced
    const Watcher *watcher; // may be NULL
    _Atomic uint64_t done;  // samples of tiles
    uint64_t total;
} TracePass;

// The context of both is a TracePass.
KERNEL_ENTRY(TileKernel, trace_tile);
KERNEL_ENTRY(TileKernel, trace_finish_tile);
