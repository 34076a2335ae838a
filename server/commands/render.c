// `rasterd render`: the call that POST /v1/render makes, with each input as its body.
#include "server/commands/commands.h"

#include "api/assets/sources.h"
#include "renderer/scene/results.h"
#include "server/commands/atomic_write.h"
#include "server/commands/batch.h"
#include "server/commands/dependencies.h"
#include "server/commands/measure.h"
#include "server/commands/output_files.h"
#include "server/commands/output_paths.h"

typedef struct RenderBatch {
    Batch batch; // first, so that the callbacks can cast it to RenderBatch
    const Config *config;
    OutputPaths outputs;
    ReferenceIndex references;
    Arena *arena;
} RenderBatch;

// Returns why no view of the model shows anything, or NULL if one does or another camera would.
static const char *find_empty_model_reason(Call *call, const Request *request, const Host *host,
                                           const TaskContext *work) {
    unsigned mask = call->response.emptiness_mask & ~(1u << EMPTY_NO_GEOMETRY);
    if (mask == 0)
        return "it has no visible triangles, lines or points";
    if (mask == 1u << EMPTY_INVISIBLE)
        return "all of it has opacity 0 or is cut out";
    const cJSON *measures = mask == 1u << EMPTY_TOO_SMALL ? measure_model(call, request, host, work) : NULL;
    return cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(measures, "area")) == 0 ? "its area is 0"
                                                                                         : NULL;
}

// Each empty view has appended a warning, whose advice is for scenes.
static void remove_view_warnings(Warnings *warnings) {
    static const char *const CODES[] = {"no-geometry", "invisible", "too-small"};
    size_t kept_count = 0;
    for (size_t i = 0; i < warnings->count; i++) {
        bool is_about_view = false;
        for (size_t j = 0; j < COUNT_OF(CODES); j++)
            is_about_view |= strcmp(warnings->items[i].code, CODES[j]) == 0;
        if (!is_about_view)
            warnings->items[kept_count++] = warnings->items[i];
    }
    warnings->count = kept_count;
}

// An empty scene may be intended, so that remains a warning.
static bool render_input(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    if (!call_render(call, request, host, work))
        return false;
    const char *reason =
        scene_recognize(request_body(request)) ? NULL : find_empty_model_reason(call, request, host, work);
    if (!reason)
        return call->problem.kind == PROBLEM_NONE;
    remove_view_warnings(&call->response.warnings);
    return problem_set(&call->problem, PROBLEM_INVALID, "the model has nothing to draw: %s", reason);
}

static Dependencies get_dependencies(const RenderBatch *render, size_t index) {
    const Inputs *inputs = &render->batch.inputs;
    return (Dependencies){render->config, inputs, &inputs->items[index], render->outputs.items[index]};
}

static OutputFile get_output_file(RenderBatch *render, size_t index, const char *path, bool is_image,
                                  LocalFiles *files, Account *account) {
    return (OutputFile){.path = path,
                        .is_exact = !render->outputs.is_derived,
                        .is_image = is_image,
                        .force = render->config->force,
                        .inputs = &render->batch.inputs,
                        .references = &render->references,
                        .input = &render->batch.inputs.items[index],
                        .files = files,
                        .account = account};
}

// Where the whole path is known, an output that will be refused fails before a long render and not after it.
static bool prepare_input(Batch *batch, size_t index, Problem *problem) {
    RenderBatch *render = (RenderBatch *)batch;
    Account account = {.memory = batch->service.memory};
    Dependencies dependencies = get_dependencies(render, index);
    if (render->config->update && dependencies_are_unchanged(&dependencies, &account))
        return false;
    OutputFile output =
        get_output_file(render, index, render->outputs.items[index], true, &(LocalFiles){}, &account);
    return render->outputs.is_directory || output_file_check(&output, problem);
}

static bool write_output(RenderBatch *render, size_t index, LocalCall *local) {
    Call *call = &local->call;
    const char *media_type = call->response.media_type, *type_extension = output_get_extension(media_type);
    const char *extension = render->outputs.is_directory ? type_extension : "";
    const char *path = arena_printf(render->arena, "%s%s", render->outputs.items[index], extension);
    if (!path)
        return call_fail_for_memory(call);
    if (!output_check_media_type(path, media_type, &call->problem)) {
        render->batch.is_aborted = !render->batch.inputs.may_have_scenes;
        return false;
    }
    OutputFile output = get_output_file(render, index, path, output_has_image_extension(type_extension),
                                        &local->files, &call->account);
    if (!output_file_write(&output, call->response.body, &call->problem))
        return false;
    Dependencies dependencies = get_dependencies(render, index);
    if (render->outputs.is_derived)
        output_set_source(path, dependencies.input);
    return !render->config->update ||
           dependencies_save(&dependencies, extension, &local->files, &call->problem);
}

static bool finish_input(Batch *batch, size_t index, LocalCall *local) {
    const Call *call = &local->call;
    if (batch->is_aborted)
        return false;
    for (size_t i = 0; i < call->response.warnings.count; i++)
        batch_report(batch, index, "warning: ", call->response.warnings.items[i].detail, "");
    if (local->files.has_file_outside_roots)
        batch_report(
            batch, index, "warning: ",
            "it names a file above its directory, which is read only if INPUT is a directory that holds both",
            "");
    if (call->status == 200 && write_output((RenderBatch *)batch, index, local))
        return true;
    batch_report(batch, index, "", call->problem.detail,
                 batch->inputs.may_have_scenes ? call->problem.pointer : "");
    return false;
}

bool command_render(const Config *config, Problem *problem) {
    const char *output = config->output ? config->output : "";
    SCOPED_ARENA arena = arena_create(NULL);
    RenderBatch render = {
        .batch = {.procedure = render_input, .prepare_input = prepare_input, .finish_input = finish_input},
        .config = config,
        .references = {.inputs = &render.batch.inputs, .output = output, .arena = arena},
        .arena = arena};
    Inputs *inputs = &render.batch.inputs;
    if (!arena || !inputs_read(inputs, &config->operands, output_get_options(output), arena, problem))
        return problem_interrupted(problem);
    if (!inputs->count || !*output)
        return problem_set(problem, PROBLEM_INVALID,
                           "usage: rasterd render INPUT... -o OUTPUT [option=value ...]; see --help");
    atomic_write_handle_signals();
    return output_paths_create(&render.outputs, inputs, output, arena, problem) &&
           batch_run(&render.batch, config, arena, problem);
}
