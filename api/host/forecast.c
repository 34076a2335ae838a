#include "api/host/forecast.h"

#include <stdio.h>

// The pilot pass runs with cold caches, so it overestimates.
constexpr double ESTIMATE_TOLERANCE = 2;

static void tell(const Forecast *forecast, double share) {
    const Host *host = forecast->host;
    if (host->progress)
        host->progress(host->self, ((double)forecast->done + share) / (double)forecast->total);
}

static void advanced(void *context, double share) {
    Forecast *forecast = context;
    const Host *host = forecast->host;
    if (share == 0 && host->get_exclusive_seconds)
        forecast->trace_start = host->get_exclusive_seconds(host->self);
    tell(forecast, share);
}

static bool may_go_on(void *context, double times) {
    const Forecast *forecast = context;
    const Host *host = forecast->host;
    double now = host->get_exclusive_seconds(host->self), left = host->timeout_seconds - now,
           needed = (now - forecast->trace_start) * times * (double)(forecast->total - forecast->done);
    if (needed <= ESTIMATE_TOLERANCE * left)
        return true;
    snprintf(forecast->problem->pointer, sizeof forecast->problem->pointer, "/render/samples");
    return problem_set(
        forecast->problem, PROBLEM_INVALID,
        "this trace would take about %.0f s, and --timeout leaves %.0f; send it to POST /v1/jobs, "
        "or ask for fewer samples or pixels",
        needed, left);
}

void forecast_start(Forecast *forecast, const Host *host, Problem *problem) {
    *forecast = (Forecast){
        {forecast, advanced, host->get_exclusive_seconds ? may_go_on : NULL}, host, problem, .total = 1};
}

void forecast_finish_piece(Forecast *forecast) {
    tell(forecast, 1);
    forecast->done++;
}
