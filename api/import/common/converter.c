#include "api/import/common/converter.h"

#include "renderer/base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static constexpr int CANCELLATION_POLL_MS = 20;

// Input and output are memory files, so neither process ever blocks on the other.
typedef struct ConverterProcess {
    const ConverterRequest *request;
    pid_t pid;
    int input, output, stderr_pipe[2];
    char stderr_text[200];
} ConverterProcess;

static void close_descriptors(const ConverterProcess *process) {
    int descriptors[] = {process->input, process->output, process->stderr_pipe[0], process->stderr_pipe[1]};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}

static bool write_all(int descriptor, Bytes bytes) {
    for (ssize_t written; bytes.size > 0; bytes = bytes_from(bytes, written))
        if ((written = write(descriptor, bytes.data, bytes.size)) < 0)
            return false;
    return true;
}

static bool open_descriptors(ConverterProcess *process) {
    const ConverterRequest *request = process->request;
    process->input = memfd_create("converter-input", MFD_CLOEXEC);
    process->output = memfd_create("converter-output", MFD_CLOEXEC);
    bool is_open = process->input >= 0 && process->output >= 0 &&
                   pipe2(process->stderr_pipe, O_CLOEXEC) == 0 && write_all(process->input, request->input);
    for (size_t i = 0; is_open && i < request->attachment_count; i++)
        is_open = write_all(process->input, request->attachments[i]);
    return is_open;
}

// Returns 0 or an errno value. The child inherits no environment, and only the three standard descriptors.
static int spawn_process(ConverterProcess *process, const char *program) {
    char bytes[24], seconds[24];
    snprintf(bytes, sizeof bytes, "%zu", process->request->max_memory);
    snprintf(seconds, sizeof seconds, "%zu", process->request->max_seconds);
    char *arguments[] = {(char *)program, (char *)process->request->format, bytes, seconds, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, process->input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, process->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, process->stderr_pipe[1], STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int error = posix_spawn(&process->pid, program, &actions, NULL, arguments, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    close(process->stderr_pipe[1]);
    process->stderr_pipe[1] = -1;
    return error;
}

// Collects stderr until the child exits or `work` is cancelled. Returns the wait status.
static int wait_for_exit(ConverterProcess *process, const TaskContext *work) {
    size_t length = 0;
    for (ssize_t read_size = 1; read_size > 0 && !is_cancelled(work);) {
        char text[sizeof process->stderr_text];
        if (poll(&(struct pollfd){process->stderr_pipe[0], POLLIN, 0}, 1, CANCELLATION_POLL_MS) <= 0 ||
            (read_size = read(process->stderr_pipe[0], text, sizeof text)) <= 0)
            continue;
        size_t copy_size = MIN((size_t)read_size, sizeof text - 1 - length);
        memcpy(process->stderr_text + length, text, copy_size);
        length += copy_size;
    }
    int status = 0;
    kill(process->pid, SIGKILL);
    waitpid(process->pid, &status, 0);
    return status;
}

bool converter_check_installed(const char *description, const Limits *limits, Problem *problem) {
    return (limits->converter && access(limits->converter, F_OK) == 0) ||
           problem_set(problem, PROBLEM_UNSUPPORTED,
                       "%s needs rasterd-convert: install libassimp-dev, libseccomp-dev, libstb-dev and "
                       "libtiff-dev and run make, or use the container target \"full\"",
                       description);
}

static const char *get_failure_reason(const ConverterProcess *process, int status) {
    if (WIFEXITED(status))
        return process->stderr_text;
    return WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGXCPU ? "the converter ran out of time on it"
                                                                      : "the converter crashed on it";
}

static bool handle_output(const ConverterProcess *process, ConverterOutputHandler *handler, void *context) {
    off_t size = lseek(process->output, 0, SEEK_END);
    void *data = size > 0 ? mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, process->output, 0) : "";
    if (size < 0 || data == MAP_FAILED)
        return false;
    handler(context, (Bytes){data, size});
    if (size > 0)
        munmap(data, size);
    return true;
}

bool converter_run_with_handler(const ConverterRequest *request, const Limits *limits,
                                const TaskContext *work, ConverterOutputHandler *handler, void *context,
                                Problem *failure) {
    // The child's memory and both files are charged to the budget as a block that is never touched.
    size_t reserved_size = request->max_memory + request->input.size;
    for (size_t i = 0; i < request->attachment_count; i++)
        reserved_size += request->attachments[i].size;
    SCOPED_ARENA reservation = arena_create_beside(work->arena);
    if (!reservation || !arena_alloc(reservation, reserved_size, 1))
        return problem_interrupted(failure);

    [[gnu::cleanup(close_descriptors)]]
    ConverterProcess process = {.request = request, .input = -1, .output = -1, .stderr_pipe = {-1, -1}};
    int error = open_descriptors(&process) ? spawn_process(&process, limits->converter) : errno;
    if (error || !process.pid)
        return problem_set(failure, PROBLEM_UNAVAILABLE, "the converter could not be started: %s",
                           strerrordesc_np(error));
    int status = wait_for_exit(&process, work);
    if (is_cancelled(work) || !handle_output(&process, handler, context))
        return problem_interrupted(failure);
    return status == 0 || problem_set(failure, PROBLEM_INVALID, "%s", get_failure_reason(&process, status));
}

bool converter_report_failure(const char *description, const Problem *failure, Problem *problem) {
    if (failure->kind != PROBLEM_INVALID)
        return problem_set(problem, failure->kind, "%s", failure->detail);
    return problem_set(problem, PROBLEM_INVALID, "this looks like %s, but cannot be read: %s", description,
                       failure->detail);
}

typedef struct OutputCopy {
    Arena *arena;
    Bytes bytes;
} OutputCopy;

static void copy_output(void *context, Bytes output) {
    OutputCopy *copy = context;
    copy->bytes = (Bytes){arena_copy(copy->arena, output.data, output.size, 1), output.size};
}

bool converter_run(const ConverterRequest *request, const Limits *limits, const TaskContext *work,
                   Bytes *output, Problem *problem) {
    if (!converter_check_installed(request->description, limits, problem))
        return false;
    OutputCopy copy = {.arena = work->arena};
    Problem failure = {};
    if (!converter_run_with_handler(request, limits, work, copy_output, &copy, &failure))
        return converter_report_failure(request->description, &failure, problem);
    *output = copy.bytes;
    return output->data || problem_interrupted(problem);
}
