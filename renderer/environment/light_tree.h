// A panorama as trees of patches, each of which can stand in for its pixels as one distant light (as in
// Walter et al., "Lightcuts", 2005). A patch keeps all their energy and lies where it comes from, so even a
// sun of one pixel is counted exactly once, in its place.
#pragma once

#include "renderer/environment/panorama.h"

typedef struct Patch {
    float direction[3]; // to the centre of its light
    float size;         // of a square with the same diagonal, in radians
    Rgb power;          // radiance times solid angle
    float solid_angle;
    int descendants; // they follow it: its first half and all of that one's, then its second half
} Patch;

enum {
    LIGHT_TREE_COLUMNS = 16,
    LIGHT_TREE_ROWS = 8,
    LIGHT_TREE_ROOTS = LIGHT_TREE_COLUMNS * LIGHT_TREE_ROWS
};

typedef struct LightTree {
    const Patch *roots[LIGHT_TREE_ROOTS];
} LightTree;

// In the work's arena. False if the work was stopped or memory was refused.
[[nodiscard]] bool light_tree_build(LightTree *tree, const HdrImage *panorama, const TaskContext *work);

// Radiance over the whole sphere.
Rgb light_tree_average(const LightTree *tree);
