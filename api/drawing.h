// A request's scene on its way through the phases that are timed apart: load, prepare, and for each view
// render and encode. Functions that fail set the problem.
#pragma once

#include "api/base/stopwatch.h"
#include "api/host/forecast.h"
#include "api/output/piece.h"
#include "api/scene/series.h"
#include "renderer/frame.h"

typedef struct Drawing {
    Series series;
    size_t band_count; // of each view
    Forecast forecast;
    Stopwatch stopwatch;
    Timings *timings;
    Warnings *warnings; // from loading
    Problem *problem;
} Drawing;

// The drawing must stay where it is, and its series be ended whatever this returns.
[[nodiscard]] bool drawing_load(Drawing *drawing, const Request *request, const Host *host,
                                const TaskContext *work, Response *response, Problem *problem);
[[nodiscard]] bool drawing_prepare(Drawing *drawing, const TaskContext *work);

// Returns the number of pieces. Bands are of use only if processes share the work.
size_t drawing_divide(Drawing *drawing, bool in_bands);
// How many pieces to draw before any is encoded, so that an encoder which takes one thread still fills all.
size_t drawing_round_size(const Drawing *drawing, const TaskContext *work);
// Draws and encodes every pass of at most so many pieces. Only what they point to goes to `kept`.
[[nodiscard]] bool drawing_round(Drawing *drawing, Span indexes, const TaskContext *work, Arena *kept,
                                 Piece *pieces);

// The steps of that, for a view from series_view: fitting it, and also drawing its picture.
[[nodiscard]] bool drawing_frame(Drawing *drawing, const Scene *scene, const TaskContext *work,
                                 Frame **frame);
[[nodiscard]] bool drawing_picture(Drawing *drawing, Scene *scene, const TaskContext *work, Frame **frame,
                                   Picture *picture);
// Moves a fault in one of a list of cameras to that camera, and returns false.
bool drawing_blame_view(const Drawing *drawing, size_t index);
