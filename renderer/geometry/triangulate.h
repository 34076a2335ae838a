// Polygons to triangles.
#pragma once

#include "renderer/base/vec.h"
#include "renderer/base/work.h"

#include <stdint.h>

// Keeps its memory, in the work's arena, from one polygon to the next. Start with {.work = work}.
typedef struct Triangulator {
    const TaskContext *work;
    void *memory;
    size_t capacity;
} Triangulator;

// Cuts the polygon through points[corners[i]] into count - 2 triangles that turn the same way, and writes
// their corners as places in the polygon, from 0 to count - 1. It may be concave, bent, or bridged to holes;
// one that crosses itself or is not finite is still cut, somehow. `count` is at least 3. False if the work
// was stopped or memory was refused.
bool triangulate(Triangulator *triangulator, const Vec3 *points, const uint32_t *corners, uint32_t count,
                 uint32_t *triangles);
