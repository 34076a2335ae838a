// A request's scene, loaded and prepared once, as each of its views has it.
#pragma once

#include "api/scene/load.h"
#include "renderer/camera/turntable.h"

typedef struct Series {
    LoadedScene loaded; // an animation's is its first frame, and not flattened
    Arena *scratch;
    DerivedCache *derived;
    Warnings *warnings;
    Turntable turntable;
    Box travels; // of an animation
} Series;

// The two steps are timed apart. The series must stay where it is, and be ended even if they fail.
[[nodiscard]] bool series_load(Series *series, const Request *request, const Host *host,
                               const TaskContext *work, Warnings *warnings, Problem *problem);
[[nodiscard]] bool series_prepare(Series *series, const TaskContext *work, Problem *problem);
void series_end(Series *series);

// What is the view's own goes to the work's arena.
[[nodiscard]] bool series_view(const Series *series, size_t index, const TaskContext *work, LoadedScene *view,
                               Problem *problem);
