// One camera for many pictures, so that the scene neither swells nor jumps from one to the next. Near and far
// stay as they were given, to be fitted to each picture.
#pragma once

#include "renderer/scene/results.h"

typedef struct Turntable {
    Camera first;
    Vec3 pivot; // the axis is vertical
    size_t count;
} Turntable;

// Fits the scene's camera to all `count` views. It turns about its target, or if `about_scene` about the
// middle of the scene.
RenderStatus turntable_fit(Turntable *turntable, const Scene *scene, size_t count, bool about_scene,
                           const TaskContext *work);
Camera turntable_camera(const Turntable *turntable, size_t index);

// The box of the subject's vertices. False if the work was stopped or memory was refused.
[[nodiscard]] bool scene_bounds(const Scene *scene, const TaskContext *work, Box *bounds);

// Fits the scene's camera to boxes, such as its bounds at several times, instead of to its instances.
RenderStatus camera_fit_boxes(Camera *camera, const Scene *scene, const Box *boxes, size_t count,
                              const TaskContext *work);
