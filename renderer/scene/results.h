// What comes of a scene: a picture, its statistics, or the reason for neither.
#pragma once

#include "renderer/image/image.h"
#include "renderer/scene/scene.h"

typedef enum RenderStatus {
    RENDER_OK,
    RENDER_INTERRUPTED,      // the work was stopped, or memory was refused
    RENDER_CAMERA_ON_TARGET, // the position is the target, whether that was given or fitted
    RENDER_CAMERA_UP,        // the given up is parallel to the view
    RENDER_CAMERA_RANGE,     // near is not below far
    RENDER_OUT_OF_RANGE,     // transforms put the scene beyond what floating point can hold
    RENDER_TOO_DETAILED,     // the view needs more primitives than Scene.primitive_limit
} RenderStatus;

// Why a picture shows nothing.
typedef enum Emptiness : uint32_t {
    EMPTY_NOT,
    EMPTY_NO_GEOMETRY,
    EMPTY_BEHIND_CAMERA,
    EMPTY_OUT_OF_VIEW, // beside the picture, or outside near and far
    EMPTY_ALL_CULLED,  // only back faces are in view
    EMPTY_TOO_SMALL,   // nothing covers a sample
    EMPTY_INVISIBLE,   // all that is in view has opacity 0 or is cut out
    EMPTY_CUT_AWAY,    // by the sections
    EMPTY_NO_LIGHT,    // there are surfaces, but nothing lights them
} Emptiness;

typedef struct Picture {
    Image image; // RGBA if the background is transparent, else RGB
    Emptiness emptiness;
    uint64_t fragments_shaded, fragments_transparent; // the second is part of the first
    uint64_t clusters_occluded;                       // times that the depth pyramid spared a tile a cluster
    uint64_t shadow_maps, shadow_texels;
} Picture;

// Where an object is the nearest surface at a pixel's centre, transparent or not.
typedef struct ObjectStats {
    uint64_t pixels;
    int x, y, width, height; // all 0 without pixels
} ObjectStats;

typedef struct FrameStats {
    uint64_t triangles, lines, points; // over all instances
    // Each triangle is in one of these four.
    uint64_t triangles_drawn, triangles_outside, triangles_back_facing, triangles_too_small;
    // Translucent layers at pixels' centres: the most in one pixel, and those beyond Scene.layers in all.
    uint64_t deepest_pixel, layers_left_out;
    Box bounds;           // empty without geometry
    double coverage;      // the share of pixels that show an object
    bool clipped;         // something lies outside the picture, or outside near and far
    Camera camera;        // with position, target, up, near, far, and fov or height; gives the same picture
    ObjectStats *objects; // Scene.object_count of them
} FrameStats;
