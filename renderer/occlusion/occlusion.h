// Ambient occlusion from the depths of the opaque surfaces, drawn before the picture is shaded.
#pragma once

#include "renderer/base/spans.h"
#include "renderer/raster/pass.h"
#include "renderer/shade/lighting.h"

// Neighbouring pixels look in different directions, in a pattern that repeats. A blur as wide as the pattern
// then gives each the mean of them all, which leaves no noise.
enum { PATTERN_SIDE = 4, PATTERN_TAPS = 16, PATTERN_ROW = 8 }; // a row is repeated to fill the widest vector
enum { HORIZON_STEPS = 4 };

// For SSAO and for rays a point in the unit hemisphere about +z. For HBAO a direction in the picture and as z
// a share of the radius, the steps of each direction in turn.
typedef struct Tap {
    float x[PATTERN_ROW], y[PATTERN_ROW], z[PATTERN_ROW];
} Tap;

typedef struct Occlusion {
    View view;
    const float *depth;
    const float *normals; // these two are for rays
    const struct World *world;
    float *open, *spare; // the share of the sky that each pixel sees
    OcclusionStyle style;
    float radius, most_pixels; // in view units, and what that is cut down to near the eye
    int spacing;               // of the blur's taps, in pixels
    Tap taps[PATTERN_SIDE][PATTERN_TAPS];
} Occlusion;

// In the work's arena. `world` is needed only for rays. NULL if the work was stopped or memory was refused.
[[nodiscard]] const OcclusionMap *occlusion_draw(const OcclusionStyle *style, const View *view,
                                                 const DrawList *draws, const struct World *world,
                                                 const Tiles *tiles, const TaskContext *work);

// Their context is an Occlusion.
KERNEL_ENTRY(SpanTask, occlusion_estimate);
KERNEL_ENTRY(SpanTask, occlusion_by_rays);
KERNEL_ENTRY(SpanTask, occlusion_blur_across);
KERNEL_ENTRY(SpanTask, occlusion_blur_down);
