// From a panorama to the maps of an Environment.
#pragma once

#include "renderer/environment/light_tree.h"

typedef struct LevelPlan {
    int size;         // odd; less if the panorama is coarser
    float strictness; // a patch is divided until it is this many times smaller than its distance or the lobe
} LevelPlan;

// The result goes to `arena`.
[[nodiscard]] const Environment *prefilter(const HdrImage *panorama, const LevelPlan plan[ENVIRONMENT_LEVELS],
                                           const TaskContext *scratch, Arena *arena);

// Its kernels

// Some rows of level 0, resampled from the panorama.
typedef void PrefilterMirror(const HdrImage *panorama, const Mipmap *radiance, Span rows);
KERNEL_ENTRY(PrefilterMirror, prefilter_mirror);

// PREFILTER_BLOCK rows of a further level, from `top` on.
enum { PREFILTER_BLOCK = 8 };
typedef void PrefilterLobe(const LightTree *tree, const Mipmap *radiance, int level, float strictness,
                           int top);
KERNEL_ENTRY(PrefilterLobe, prefilter_lobe);

// The whole of the albedo table, which is ALBEDO_SIZE wide and high.
enum { ALBEDO_SIZE = 32 };
typedef void PrefilterAlbedo(const Mipmap *albedo);
KERNEL_ENTRY(PrefilterAlbedo, prefilter_albedo);
