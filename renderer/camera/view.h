// A way of looking at the world: the camera's, a light's, or the ground's.
#pragma once

#include "renderer/scene/scene.h"

enum { SUBPIXEL_BITS = 8, SUBPIXELS = 1 << SUBPIXEL_BITS };

// Two depths tie if they differ by at most constant + per_depth * depth + per_slope * slope, where slope is
// the change of depth per subpixel. That bounds the rounding error between surfaces in one plane. All 0 in
// the views of lights.
typedef struct DepthTolerance {
    float constant, per_depth, per_slope;
} DepthTolerance;

// View space has x to the right and y up, and looks down -z from the origin. Its unit is near the size of
// the scene, which keeps products of lengths within the range of floats.
typedef struct View {
    Affine to_view; // from the world; never mirrors
    bool perspective;
    double pixel_width, pixel_height; // at distance 1 if in perspective
    double centre_x,
        centre_y;     // where the line of sight meets the picture, in pixels from its top left corner
    double near, far; // distances
    int width, height;
    int samples; // to a pixel: 1, 2, 4 or 8
    bool scissored;
    Region scissor; // within the picture; may be empty
    DepthTolerance tolerance;
} View;

static inline Region view_shown(const View *view) {
    return view->scissored ? view->scissor : (Region){0, 0, view->width, view->height};
}

// The point at a place in the picture and at distance 1.
static inline Vec3 view_point(const View *view, double x, double y) {
    return (Vec3){(x - view->centre_x) * view->pixel_width, (view->centre_y - y) * view->pixel_height, -1};
}

// The same view with another number of pixels.
View view_resized(const View *view, int width, int height);

// The same view with one sample, at each pixel's centre.
static inline View view_at_centres(const View *view) {
    View centres = *view;
    centres.samples = 1;
    return centres;
}

// Right, up and backward as rows, for one who looks along `forward`. `up` must not be parallel to it.
Affine view_axes(Vec3 forward, Vec3 up);
// The same where any up will do. `forward` has length 1.
Affine view_axes_along(Vec3 forward);

// The height of the picture of a camera without intrinsics, at distance 1 if in perspective.
static inline double camera_span(const Camera *camera) {
    return camera->projection == PROJECTION_PERSPECTIVE ? 2 * tan(radians(camera->fov) / 2) : camera->height;
}

// Returns the view of a fitted camera. `box` contains all geometry, and `subject_box` sets the unit.
View view_of_camera(const Camera *camera, int width, int height, int samples, Box box, Box subject_box);

// An orthographic view that shows exactly `box`, which is measured along the rows of `axes`.
View view_of_box(const Affine *axes, Box box, int width, int height);

// Scene units to view units, for a camera's view.
static inline double view_scale(const View *view) { return vec3_length(affine_row(&view->to_view, 0)); }
