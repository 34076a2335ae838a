// The exact, scalar way to set a triangle up, for those that are large or need clipping.
//
// Positions are snapped to 1/256 pixel, and edges follow the top-left rule. Clipping is to the near plane and
// to a guard band wide enough that few triangles meet it, and narrow enough that edge functions fit 32 bits.
#pragma once

#include "renderer/raster/tile.h"

enum { GUARD_BAND = SCENE_MAX_SIDE * SUBPIXELS, MAX_CLIPPED_TRIANGLES = 6 };

typedef struct ClipVertex {
    float x, y, z, w;
} ClipVertex;

// The depth at (x, y) subpixels from the tile's corner is (at_corner + per_y * y) + per_x * x, held between
// the depths of the vertices. It comes from positions before snapping, so that close surfaces keep their
// order.
typedef struct DepthPlane {
    float at_corner, per_x, per_y, farthest, nearest;
    float tolerance; // the view's DepthTolerance for this plane
} DepthPlane;

// The slope of a triangle seen edge-on multiplies its tolerance by at most this.
constexpr float MAX_SLOPE_FACTOR = 64;
// A back face is moved away by this many tolerances, so that it loses to a front face in the same plane.
constexpr float BACK_FACE_BIAS = 2;

// Sample s of the tile's pixel (x, y) is covered where a * x + b * y + c[s] >= 0 for all three edges.
typedef struct LargeTriangle {
    struct {
        int32_t a, b, c[MAX_SAMPLES];
    } edges[3];
    DepthPlane depth;
    Rect rect; // in the tile's pixels
} LargeTriangle;

// Of one of the placed mesh's triangles, without its bounds.
DepthPlane triangle_depth_plane(const Tile *tile, const Placement *at, uint32_t triangle);

// Returns how many triangles the part inside the tile became.
int triangle_clip(const Tile *tile, const Placement *at, const ClipVertex vertices[3],
                  LargeTriangle out[MAX_CLIPPED_TRIANGLES]);
