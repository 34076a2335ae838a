// Fits the unset fields of a camera to the vertices of the scene's subject (scene/subject.h).
#pragma once

#include "renderer/scene/draw_list.h"
#include "renderer/scene/results.h"

enum { CAMERA_DEFAULT_AZIMUTH = 35 };
// In degrees. A camera at a given position gets the second if it would need more than the first.
constexpr double MAX_FITTED_FOV = 100;
constexpr double FOV_INSIDE_SCENE = 60;

// Gives the camera every number that its projection uses.
RenderStatus camera_fit(Camera *camera, const DrawList *scene_draws, int width, int height,
                        const TaskContext *work);

// Where a fitted camera stands, in degrees. One that looks straight down or up goes by its `up`.
double camera_azimuth(const Camera *camera);
