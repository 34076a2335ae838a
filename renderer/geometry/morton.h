// Numbers the cells of a grid along the Z curve, so that sorting by that number lays out an octree.
#pragma once

#include "renderer/base/vec.h"

#include <float.h>
#include <stdint.h>

enum { MORTON_MAX_BITS = 10 }; // to an axis

typedef struct MortonGrid {
    Vec3 origin;
    double scale, last; // cells to a unit, and the last cell of an axis
} MortonGrid;

static inline MortonGrid morton_grid(Box box, int bits) {
    return (MortonGrid){box.min, (1 << bits) / (box_longest_side(box) + DBL_MIN * 4096), (1 << bits) - 1};
}

static inline uint32_t spread_to_every_third_bit(uint32_t n) {
    n = (n | n << 16) & 0x030000ff;
    n = (n | n << 8) & 0x0300f00f;
    n = (n | n << 4) & 0x030c30c3;
    return (n | n << 2) & 0x09249249;
}

static inline uint32_t morton_code(const MortonGrid *grid, const float *position) {
    Vec3 p = vec3_scale(vec3_sub(vec3_load(position), grid->origin), grid->scale);
    return spread_to_every_third_bit(CLAMP(p.x, 0, grid->last)) |
           spread_to_every_third_bit(CLAMP(p.y, 0, grid->last)) << 1 |
           spread_to_every_third_bit(CLAMP(p.z, 0, grid->last)) << 2;
}
