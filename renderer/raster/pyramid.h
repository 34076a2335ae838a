// Hierarchical depth rejection (Greene, Kass and Miller 1993): bins are the top level, and under them are
// cells of 8 by 8 pixels. A cell is brought up to date only when that could hide something.
#pragma once

#include "renderer/base/simd.h"
#include "renderer/raster/tile.h"

// A bit for each cell that a rectangle of the tile's own pixels touches.
INLINE uint64_t pyramid_cells(Rect r) {
    uint64_t row = (2u << r.x1 / PYRAMID_CELL) - (1u << r.x0 / PYRAMID_CELL);
    uint64_t from_top = UINT64_MAX << r.y0 / PYRAMID_CELL * PYRAMID_SIDE;
    uint64_t to_bottom = UINT64_MAX >> (PYRAMID_SIDE - 1 - r.y1 / PYRAMID_CELL) * PYRAMID_SIDE;
    return row * 0x0101010101010101u & from_top & to_bottom;
}

INLINE int32_t depth_bits(float depth) { return ((vint)splat(depth))[0]; }

static inline void pyramid_refresh(Tile *tile, int cell) {
    int stride = TILE_SIZE * tile->samples, width = PYRAMID_CELL * tile->samples;
    const int32_t *corner =
        tile->solid.depth + cell / PYRAMID_SIDE * PYRAMID_CELL * stride + cell % PYRAMID_SIDE * width;
    vfloat farthest = splat(INFINITY);
    for (int x = 0; x < width; x += LANES) {
        vfloat column = vfloat_load(corner + x);
        UNROLLED for (int y = 1; y < PYRAMID_CELL; y++) column =
            vmin(column, vfloat_load(corner + y * stride + x));
        farthest = vmin(farthest, column);
    }
    tile->farthest[cell] = depth_bits(lanes_min(farthest));
    tile->stale_cells &= ~(1ull << cell);
}

// Whether nothing at `nearest` or beyond can show in those cells.
INLINE bool pyramid_hides(Tile *tile, uint64_t cells, float nearest) {
    int32_t depth = depth_bits(nearest);
    for (; cells; cells &= cells - 1) {
        int cell = __builtin_ctzll(cells);
        if (depth >= tile->farthest[cell] && (tile->stale_cells >> cell & 1))
            pyramid_refresh(tile, cell);
        if (depth >= tile->farthest[cell])
            return false;
    }
    return true;
}
