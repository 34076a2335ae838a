#include "server/commands/batch.h"

#include "server/commands/commands.h"

typedef struct BatchSlot {
    LocalCall local;
    size_t input_index;
} BatchSlot;

typedef struct BatchState {
    BatchSlot *slots; // a ring buffer of the calls that have started and are not yet finished
    size_t slot_count, started_count, finished_count;
    size_t next_index, failed_count, up_to_date_count;
} BatchState;

void batch_report(Batch *batch, size_t index, const char *kind, const char *detail, const char *pointer) {
    progress_hide(&batch->progress);
    command_print_message("%s%s: %s%s%s%s", kind, batch->inputs.items[index].path, detail,
                          *pointer ? " (at " : "", pointer, *pointer ? ")" : "");
}

static void start_next_input(Batch *batch, BatchState *state) {
    size_t index = state->next_index++;
    Problem problem = {};
    bool is_ready = !batch->prepare_input || batch->prepare_input(batch, index, &problem);
    if (!is_ready && problem.kind == PROBLEM_NONE) {
        state->up_to_date_count++;
        return;
    }
    BatchSlot *slot = &state->slots[state->started_count++ % state->slot_count];
    const Input *input = &batch->inputs.items[index];
    slot->input_index = index;
    local_init(&slot->local, &batch->service, batch->inputs.options, batch->inputs.option_count);
    slot->local.call.procedure = batch->procedure;
    if (!is_ready)
        local_begin_failed(&slot->local, &problem);
    else if (strcmp(input->path, "-") == 0)
        local_begin_stream(&slot->local, stdin);
    else
        local_begin_file(&slot->local, input->path, input->root_directory);
}

static void show_progress(Batch *batch, const BatchState *state) {
    double done = (double)(state->finished_count + state->up_to_date_count);
    for (size_t i = state->finished_count; i < state->started_count; i++)
        done += state->slots[i % state->slot_count].local.progress;
    progress_show(&batch->progress, done / (double)batch->inputs.count);
}

// Returns why a zip that was found in a directory turned out not to be one model, or NULL if it is.
static const char *get_zip_skip_reason(const Call *call) {
    if (call->problem.kind == PROBLEM_UNSUPPORTED)
        return call->problem.detail;
    const Warnings *warnings = &call->response.warnings;
    for (size_t i = 0; i < warnings->count; i++)
        if (strcmp(warnings->items[i].code, "several-models") == 0)
            return "the zip holds several models; it is read only if it is given as an INPUT";
    return NULL;
}

static void finish_next_input(Batch *batch, BatchState *state) {
    BatchSlot *slot = &state->slots[state->finished_count % state->slot_count];
    do
        show_progress(batch, state);
    while (!local_wait(&slot->local));
    const char *skip_reason = input_is_discovered_zip(&batch->inputs.items[slot->input_index])
                                  ? get_zip_skip_reason(&slot->local.call)
                                  : NULL;
    if (skip_reason)
        batch_report(batch, slot->input_index, "skipped: ", skip_reason, "");
    else if (!batch->finish_input(batch, slot->input_index, &slot->local))
        state->failed_count++;
    local_free(&slot->local);
    state->finished_count++;
}

static bool run_inputs(Batch *batch, BatchState *state, Problem *problem) {
    const Inputs *inputs = &batch->inputs;
    for (size_t i = 0; i < inputs->skipped_count; i++)
        command_print_message("skipped: %s: %s", inputs->skipped[i].path, inputs->skipped[i].reason);
    batch->progress = progress_start();
    while (true) {
        size_t running_count = state->started_count - state->finished_count;
        if (!batch->is_aborted && state->next_index < inputs->count && running_count < state->slot_count)
            start_next_input(batch, state);
        else if (running_count)
            finish_next_input(batch, state);
        else
            break;
    }
    progress_hide(&batch->progress);
    if (state->up_to_date_count)
        command_print_message("skipped: %zu of %zu inputs are up to date", state->up_to_date_count,
                              inputs->count);
    if (batch->is_aborted || (state->failed_count && inputs->count == 1))
        return problem_set(problem, PROBLEM_INVALID, "%s", ""); // it has been reported
    return !state->failed_count || problem_set(problem, PROBLEM_INVALID, "%zu of %zu inputs failed",
                                               state->failed_count, inputs->count);
}

bool batch_run(Batch *batch, const Config *config, Arena *arena, Problem *problem) {
    BatchState state = {.slots = ARENA_ARRAY(arena, BatchSlot, config->threads),
                        .slot_count = config->threads};
    if (!state.slots)
        return problem_interrupted(problem);
    file_contents_enable_mapping();
    bool succeeded = service_start(&batch->service, config, problem) && run_inputs(batch, &state, problem);
    service_stop(&batch->service);
    return succeeded;
}
