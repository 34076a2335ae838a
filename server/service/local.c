#include "server/service/local.h"

#include "api/base/clock.h"

#include <errno.h>
#include <stdlib.h>

Option local_option(const char *text, Arena *arena) {
    const char *equals = strchr(text, '=');
    return equals ? (Option){arena_printf(arena, "%.*s", (int)(equals - text), text), equals + 1}
                  : (Option){};
}

static void wake_caller(Call *call) { sem_post(&((LocalCall *)call)->ended); }

// The first report of progress follows loading. A file that is saved again after it does not fail the render.
static void record_progress(void *call, double progress) {
    LocalCall *local = call;
    local->progress = progress;
    if (!atomic_exchange(&local->is_loaded, true))
        local_files_verify(&local->files, true);
}

void local_init(LocalCall *local, Service *service, const Option *options, size_t option_count) {
    *local = (LocalCall){};
    Call *call = &local->call;
    call_init(call, service, wake_caller);
    call->procedure = call_render;
    call->progressed = record_progress;
    call->options = options, call->option_count = option_count;
    sem_init(&local->ended, 0, 0);
}

static void submit(LocalCall *local, bool has_input) {
    if (!has_input || !call_submit(&local->call))
        sem_post(&local->ended);
}

static size_t largest_input(const Call *call) { return call->service->config->body_mib * MIB; }

static bool check_size(Call *call, size_t size) {
    return size <= largest_input(call) ||
           call_fail(call, 413, "the input is larger than %zu MiB; --max-body raises the limit",
                     largest_input(call) / MIB);
}

static bool fail_to_read(Call *call) {
    return call_fail(call, 400, "it cannot be read: %s", strerror(errno));
}

static bool read_stream(Call *call, FILE *stream) {
    struct stat status;
    size_t expected =
        fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (!check_size(call, expected))
        return false;
    char piece[1 << 16];
    for (size_t size; (size = fread(piece, 1, sizeof piece, stream));) {
        size_t needed = call->body.size + size;
        if (!check_size(call, needed))
            return false;
        size_t capacity =
            needed <= expected ? expected : body_capacity_for(&call->body, size, largest_input(call));
        if (!body_reserve(&call->body, &call->account, capacity))
            return call_fail(call, 413, "the input does not fit in memory; --max-memory raises the limit");
        body_append(&call->body, piece, size);
    }
    return !ferror(stream) || fail_to_read(call);
}

// The cache key is random: hashing a large model would take as long as rendering it, and equal models may
// have different neighbors.
static bool read_file(LocalCall *local, FILE *stream, const char *path, const char *root_directory) {
    Call *call = &local->call;
    struct stat status;
    if (fstat(fileno(stream), &status) != 0)
        return fail_to_read(call);
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return read_stream(call, stream) &&
               (call->body.size || !S_ISREG(status.st_mode) || call_fail(call, 400, "the file is empty"));
    if (!check_size(call, (size_t)status.st_size))
        return false;
    if (!local_files_open(&local->files, path, root_directory, &call->account, &call->item))
        return call_fail_for_memory(call);
    if (!local_files_load_input(&local->files, path, fileno(stream), &status))
        return false;
    body_borrow(&call->body, local->files.input->file.bytes);
    arc4random_buf(&local->cache_key, sizeof local->cache_key);
    call->body_key = &local->cache_key;
    call->neighbors = &local->files.neighbors;
    return true;
}

void local_begin_file(LocalCall *local, const char *path, const char *root_directory) {
    FILE *stream = fopen(path, "rbe");
    submit(local, stream ? read_file(local, stream, path, root_directory) : fail_to_read(&local->call));
    if (stream)
        fclose(stream);
}

void local_begin_stream(LocalCall *local, FILE *stream) { submit(local, read_stream(&local->call, stream)); }

void local_begin_failed(LocalCall *local, const Problem *problem) {
    submit(local, call_fail(&local->call, 422, "%s", problem->detail));
}

void local_begin_bytes(LocalCall *local, Bytes bytes) {
    Call *call = &local->call;
    body_borrow(&call->body, bytes);
    submit(local, check_size(call, bytes.size));
}

// A file that was not read unchanged replaces the call's own result, whether that is an image or an error.
static void apply_file_problem(LocalCall *local) {
    local_files_verify(&local->files, !local->is_loaded);
    if (local->files.problem.kind == PROBLEM_NONE)
        return;
    local->call.problem = (Problem){};
    local->call.response.warnings.count = 0;
    call_fail(&local->call, 422, "%s", local->files.problem.detail);
}

bool local_wait(LocalCall *local) {
    struct timespec next = clock_after(POOL_TICK_MS);
    bool ended = sem_timedwait(&local->ended, &next) == 0;
    service_tick(local->call.service);
    if (ended)
        apply_file_problem(local);
    return ended;
}

void local_free(LocalCall *local) {
    local_files_close(&local->files);
    call_free(&local->call);
    sem_destroy(&local->ended);
}
