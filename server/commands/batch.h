// Runs one call for each input, as many at a time as there are workers, and finishes them in order. An input
// that fails does not stop the others.
#pragma once

#include "server/commands/inputs.h"
#include "server/commands/progress.h"
#include "server/service/local.h"

typedef struct Batch Batch;

// The caller sets the members up to `finish_input`, and zeroes the rest.
struct Batch {
    Inputs inputs;
    Procedure *procedure;
    // Called before the input is read; may be NULL. Returns false to omit the call: as a failure if it sets
    // `problem`, and otherwise because the output is up to date.
    bool (*prepare_input)(Batch *batch, size_t index, Problem *problem);
    // Called for each input that was not skipped, whether or not `local->call.status` is 200. Returns false
    // if the input failed.
    bool (*finish_input)(Batch *batch, size_t index, LocalCall *local);

    bool is_aborted; // set by a callback if every remaining input would fail for the reason that it reported
    Service service;
    Progress progress;
};

// Returns false if any input failed, with `problem` set as a Command sets it.
[[nodiscard]] bool batch_run(Batch *batch, const Config *config, Arena *arena, Problem *problem);

// Prints a line on standard error about the input `index`. `kind` is "", "warning: " or "skipped: ", and
// `pointer` is a JSON Pointer or "".
void batch_report(Batch *batch, size_t index, const char *kind, const char *detail, const char *pointer);
