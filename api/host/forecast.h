// Tells the host how far a request is, and ends a trace that plainly cannot meet its deadline.
#pragma once

#include "api/host/host.h"
#include "renderer/scene/scene.h"

typedef struct Forecast {
    Watcher watcher; // for the piece that is being drawn
    const Host *host;
    Problem *problem;
    size_t done, total; // pieces
    double trace_start; // on Host.get_exclusive_seconds
} Forecast;

// For one piece, until `total` is set. The forecast must stay where it is.
void forecast_start(Forecast *forecast, const Host *host, Problem *problem);
void forecast_finish_piece(Forecast *forecast);
