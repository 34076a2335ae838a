// Whole-frame planes that describe the nearest surface at each pixel's centre, all from one rasterization.
// They are the data passes, and what any effect that reads its neighbours starts from.
#pragma once

#include "renderer/raster/pass.h"

// Beside each: what a pixel holds. All are 0 where nothing is.
typedef enum Plane {
    PLANE_DEPTH,    // a float: the distance along the line of sight
    PLANE_NORMAL,   // three floats: the normal that is shaded, on the side that is seen
    PLANE_ID,       // a uint32_t: the instance's object plus 1
    PLANE_PART,     // a uint32_t
    PLANE_ALBEDO,   // three floats: the linear base colour
    PLANE_POSITION, // three floats
    PLANE_UV,       // two floats, of the first set
    PLANE_COUNT
} Plane;

static inline size_t plane_channels(Plane plane) {
    return plane == PLANE_NORMAL || plane == PLANE_ALBEDO || plane == PLANE_POSITION ? 3
           : plane == PLANE_UV                                                       ? 2
                                                                                     : 1;
}

typedef struct Planes {
    unsigned wanted;       // a bit for each Plane
    bool in_view_space;    // else in the world's
    bool opaque_only;      // leaves out what is translucent, which otherwise counts like anything else
    bool surfaces_only;    // leaves out lines, and points that are too few for a surface
    void *of[PLANE_COUNT]; // in rows, once drawn
} Planes;

// Allocates the wanted planes in the work's arena and fills them. False if the work was stopped or memory
// refused.
[[nodiscard]] bool planes_draw(Planes *planes, const View *view, const DrawList *draws, const Tiles *tiles,
                               const TaskContext *work);

// Selects the nearest surface whose opacity is above 0, translucent or not. It takes no context.
RoleRule nearest_surface_role;

typedef struct PlanesPass {
    const Planes *planes;
    FloatAffine position_out, normal_out; // from view space
    float depth_out;
} PlanesPass;

KERNEL_ENTRY(TileKernel, planes_draw_tile); // its context is a PlanesPass
