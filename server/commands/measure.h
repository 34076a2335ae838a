// Runs the `measure` query of POST /v1/query on a model that is a request's body.
#pragma once

#include "api/json/json.h"
#include "server/service/call.h"

// For the procedure of `call`. Applies the request's options, and adds to the call's warnings. Returns the
// query's result in the arena of `work`, or NULL with the call's problem set.
[[nodiscard]] const cJSON *measure_model(Call *call, const Request *request, const Host *host,
                                         const TaskContext *work);
