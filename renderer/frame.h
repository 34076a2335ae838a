// The renderer: a Scene in, pixels and statistics out. It has no threads, files or mutable globals of its
// own. The bytes depend on the scene alone, not on the thread count or the instruction set.
#pragma once

#include "renderer/scene/results.h"

// A scene with its camera fitted and its lights placed. It lives in the work's arena and refers to the scene.
typedef struct Frame Frame;

RenderStatus frame_prepare(const Scene *scene, const TaskContext *work, Frame **frame);
// Once for each frame.
RenderStatus frame_draw(Frame *frame, const TaskContext *work, Picture *picture);
// Instead of frame_draw, the data passes (pass/planes.h). Sets `emptiness` only if they show nothing.
typedef struct Planes Planes;
RenderStatus frame_draw_planes(const Frame *frame, const TaskContext *work, Planes *planes,
                               Emptiness *emptiness);
// As it was fitted.
const Camera *frame_camera(const Frame *frame);
// What it draws, and from where.
const struct DrawList *frame_draw_list(const Frame *frame);
const struct View *frame_view(const Frame *frame);
// Takes passes of its own, so that a plain picture does not pay for statistics.
RenderStatus frame_measure(const Frame *frame, const TaskContext *work, FrameStats *stats);
