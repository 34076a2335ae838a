// `rasterd inspect`: for each model, one line of JSON with the members of its asset description and of its
// `measure` query.
#include "server/commands/commands.h"

#include "api/assets/sources.h"
#include "server/commands/atomic_write.h"
#include "server/commands/batch.h"
#include "server/commands/measure.h"

#include <errno.h>
#include <unistd.h>

static void write_key(Writer *writer, const char *separator, const char *key) {
    write_text(writer, "%s", separator);
    write_string(writer, key);
    write_text(writer, ": ");
}

static void write_value(Writer *writer, const cJSON *value) {
    bool is_object = cJSON_IsObject(value);
    if (is_object || cJSON_IsArray(value)) {
        write_text(writer, is_object ? "{" : "[");
        for (const cJSON *item = value->child; item; item = item->next) {
            const char *separator = item == value->child ? "" : ", ";
            if (is_object)
                write_key(writer, separator, item->string);
            else
                write_text(writer, "%s", separator);
            write_value(writer, item);
        }
        write_text(writer, is_object ? "}" : "]");
    } else if (cJSON_IsNumber(value)) {
        write_number(writer, value->valuedouble);
    } else if (cJSON_IsBool(value)) {
        write_text(writer, cJSON_IsTrue(value) ? "true" : "false");
    } else {
        write_string(writer, cJSON_GetStringValue(value));
    }
}

// Writes each member of `object` after a comma, except those that `excluded` has too.
static void write_members(Writer *writer, const cJSON *object, const cJSON *excluded) {
    for (const cJSON *member = object->child; member; member = member->next)
        if (!cJSON_GetObjectItemCaseSensitive(excluded, member->string)) {
            write_key(writer, ", ", member->string);
            write_value(writer, member);
        }
}

// The response's body is the members that follow "input" in the line.
static bool inspect_model(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    Bytes body = request_body(request);
    if (scene_recognize(body))
        return problem_set(
            &call->problem, PROBLEM_UNSUPPORTED,
            "this is a scene or other JSON without the asset.version of glTF; inspect reads only models");
    if (!request_describe_asset(request, host, work, &call->response, &call->problem))
        return false;
    cJSON *description = json_parse_in(call->response.body, "the description", work, &call->problem);
    const cJSON *measures = description ? measure_model(call, request, host, work) : NULL;
    Digest id;
    if (!measures || !digest_as_id(body, work, &id))
        return problem_interrupted(&call->problem);
    // The description's id is the cache key, and its warnings lack those of the query.
    cJSON_DetachItemFromObjectCaseSensitive(description, "id");
    cJSON_DetachItemFromObjectCaseSensitive(description, "warnings");
    Writer writer = {.arena = work->arena};
    write_text(&writer, ", \"id\": \"%s\"", hex_of(&id).text);
    write_members(&writer, description, measures);
    write_members(&writer, measures, NULL);
    write_text(&writer, ", ");
    write_warnings(&writer, &call->response.warnings);
    return respond_with_json(&call->response, &writer, &call->problem);
}

static bool print_line(Batch *batch, size_t index, LocalCall *local) {
    const Call *call = &local->call;
    SCOPED_ARENA arena = arena_create(NULL);
    Writer line = {.arena = arena};
    write_key(&line, "{", "input");
    write_string(&line, batch->inputs.items[index].path);
    if (call->status == 200) {
        write_bytes(&line, call->response.body);
    } else {
        write_key(&line, ", ", "error");
        write_string(&line, call->problem.detail);
    }
    write_text(&line, "}\n");
    progress_hide(&batch->progress);
    int error = line.failed ? ENOMEM : write_all_bytes(STDOUT_FILENO, writer_bytes(&line));
    if (error && !batch->is_aborted)
        command_print_message("cannot write to standard output: %s", strerror(error));
    batch->is_aborted |= error != 0;
    return call->status == 200;
}

bool command_inspect(const Config *config, Problem *problem) {
    SCOPED_ARENA arena = arena_create(NULL);
    Batch batch = {.procedure = inspect_model, .finish_input = print_line};
    if (!arena || !inputs_read(&batch.inputs, &config->operands, &(Option){}, arena, problem))
        return problem_interrupted(problem);
    if (!batch.inputs.count)
        return problem_set(problem, PROBLEM_INVALID,
                           "usage: rasterd inspect INPUT... [option=value ...]; see --help");
    return batch_run(&batch, config, arena, problem);
}
