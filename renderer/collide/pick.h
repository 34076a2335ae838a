// What a ray meets first, and what a pixel shows.
#pragma once

#include "renderer/bvh/bvh.h"
#include "renderer/camera/view.h"
#include "renderer/scene/draw_list.h"

constexpr uint32_t NO_TRIANGLE = UINT32_MAX;

typedef struct Finding {
    bool hit; // else all is 0
    bool back;
    uint32_t object, part;
    uint32_t triangle; // in the order that its mesh was given in; NO_TRIANGLE on a line, a point or a cap
    double distance;
    double depth;          // of a pixel: along the line of sight
    Vec3 position, normal; // the triangle's own normal, on the side that was met
} Finding;

// Both sides of every triangle count, whatever its material. The direction has length 1.
Finding ray_find(const Bvh *bvh, const Ray *ray, Isa isa);

typedef struct Pick {
    int x, y;
    Finding *finding;
} Pick;

// Finds what the id and depth planes of that view hold. `bvh` is over `draws`. False if the work was stopped
// or memory was refused.
[[nodiscard]] bool pixels_find(const Bvh *bvh, const View *view, const DrawList *draws, const Pick *picks,
                               size_t count, const TaskContext *work);
