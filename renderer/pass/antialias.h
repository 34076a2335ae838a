// Every anti-aliasing mode is a row of one table: frames x samples, a resolve filter, and a filter
// afterwards.
#pragma once

#include "renderer/raster/pattern.h"
#include "renderer/scene/scene.h"

typedef struct AntialiasMode {
    int frames, samples;       // a fragment is shaded once in each frame
    const SamplePoint *points; // for all the frames, in turn; NULL for the standard ones
    int stored; // if not 0, only so many samples keep a surface, and the rest only refine coverage
    float tent; // the radius of the resolve filter, up to 1 pixel; 0 for a box
    bool (*post)(Image *image, const TaskContext *work);
} AntialiasMode;

const AntialiasMode *antialias_mode(Antialias antialias);

static inline const SamplePoint *antialias_points(const AntialiasMode *mode, int frame) {
    return mode->points ? mode->points + (ptrdiff_t)frame * mode->samples : standard_samples(mode->samples);
}
