#include "server/commands/output_files.h"

#include "api/import/image/images.h"
#include "renderer/image/mark.h"
#include "server/commands/atomic_write.h"
#include "server/commands/output_paths.h"
#include "server/store/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

constexpr int MAX_LINK_DEPTH = 40;

typedef enum WriteMethod { WRITE_RENAME, WRITE_EMPTY_FILE, WRITE_DEVICE, WRITE_STANDARD_OUTPUT } WriteMethod;

typedef struct WritePlan {
    WriteMethod method;
    char target[PATH_MAX]; // for WRITE_RENAME: the path, with the links of an exact one resolved
    struct stat previous;  // zeroed if there is no file
} WritePlan;

static bool fail_to_write(const char *path, int error, Problem *problem) {
    return problem_set(problem, PROBLEM_INVALID, "cannot write %s: %s", path, strerror(error));
}

static bool reject_input(const char *path, Problem *problem) {
    return problem_set(problem, PROBLEM_INVALID,
                       "%s is an input or a file that one names, and is not overwritten; change OUTPUT",
                       path);
}

static bool reject_unmarked(const char *path, Problem *problem) {
    return problem_set(
        problem, PROBLEM_INVALID,
        "%s is not marked as an output of rasterd, and is not overwritten; change OUTPUT, or add --force",
        path);
}

// Follows the links in the last component of `path`, whose target need not exist. Returns 0 or an errno.
static int resolve_links(char path[PATH_MAX]) {
    for (int depth = 0; depth < MAX_LINK_DEPTH; depth++) {
        char target[PATH_MAX] = "";
        if (readlink(path, target, sizeof target - 1) < 0)
            return 0;
        int offset = target[0] == '/' ? 0 : (int)(basename(path) - path);
        if (snprintf(path + offset, PATH_MAX - offset, "%s", target) >= PATH_MAX - offset)
            return ENAMETOOLONG;
    }
    return ELOOP;
}

// A model often holds its own name with an image's extension, as the name of an embedded texture. That must
// not keep its earlier output, which `is_marked`, from being replaced.
static bool check_references(const OutputFile *output, bool is_marked, const struct stat *status,
                             Problem *problem) {
    bool is_named =
        (!is_marked && references_include(output->files, output->path, status)) ||
        reference_index_has_other_referrer(output->references, output->input, status, output->account);
    return !is_named || reject_input(output->path, problem);
}

static bool check_regular_file(const OutputFile *output, const WritePlan *plan, Problem *problem) {
    FileContents previous;
    bool is_loaded = file_contents_load_path(&previous, plan->target, output->account);
    bool is_marked = is_loaded && mark_verify(previous.bytes);
    bool is_image = output_has_image_extension(plan->target) || (is_loaded && image_format(previous.bytes));
    file_contents_release(&previous);
    if (!is_marked && !output->force && !(output->is_exact && output->is_image && is_image))
        return reject_unmarked(output->path, problem);
    return check_references(output, is_marked, &plan->previous, problem) &&
           (output->force || access(plan->target, W_OK) == 0 || fail_to_write(output->path, errno, problem));
}

static WriteMethod choose_exact_method(const struct stat *status) {
    struct stat standard_output;
    if (fstat(STDOUT_FILENO, &standard_output) == 0 && is_same_file(status, &standard_output))
        return WRITE_STANDARD_OUTPUT;
    if (S_ISREG(status->st_mode))
        return status->st_size ? WRITE_RENAME : WRITE_EMPTY_FILE;
    return WRITE_DEVICE;
}

static bool plan_write(const OutputFile *output, WritePlan *plan, Problem *problem) {
    const char *path = output->path;
    *plan = (WritePlan){.method = strcmp(path, "-") == 0 ? WRITE_STANDARD_OUTPUT : WRITE_RENAME};
    if (plan->method == WRITE_STANDARD_OUTPUT)
        return true;
    if (snprintf(plan->target, PATH_MAX, "%s", path) >= PATH_MAX)
        return fail_to_write(path, ENAMETOOLONG, problem);
    struct stat status;
    if (stat(path, &status) == 0 &&
        (inputs_contain(output->inputs, &status) || local_files_contain(output->files, &status)))
        return reject_input(path, problem);
    bool exists = (output->is_exact ? stat : lstat)(path, &status) == 0;
    int error = !exists && errno != ENOENT ? errno : output->is_exact ? resolve_links(plan->target) : 0;
    if (error || !exists)
        return !error || fail_to_write(path, error, problem);
    if (S_ISDIR(status.st_mode))
        return fail_to_write(path, EISDIR, problem);
    plan->previous = status;
    plan->method = output->is_exact ? choose_exact_method(&status) : WRITE_RENAME;
    if (plan->method != WRITE_RENAME && !S_ISBLK(status.st_mode))
        return true;
    if (S_ISREG(status.st_mode))
        return check_regular_file(output, plan, problem);
    if (!output->force)
        return reject_unmarked(path, problem);
    // A texture may be a link.
    return stat(path, &status) != 0 || check_references(output, false, &status, problem);
}

bool output_file_check(const OutputFile *output, Problem *problem) {
    return plan_write(output, &(WritePlan){}, problem);
}

static int write_device(const char *path, Bytes contents) {
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return errno;
    int error = write_all_bytes(descriptor, contents);
    close(descriptor);
    return error;
}

bool output_file_write(const OutputFile *output, Bytes contents, Problem *problem) {
    WritePlan plan;
    if (!plan_write(output, &plan, problem))
        return false;
    int error = output->is_exact ? 0 : create_parent_directories(plan.target, ACCESSPERMS);
    if (error)
        return problem_set(problem, PROBLEM_INVALID, "cannot make %s: %s", plan.target, strerror(error));
    switch (plan.method) {
    case WRITE_RENAME:
        error = atomic_write_replace(plan.target, contents,
                                     S_ISREG(plan.previous.st_mode) ? &plan.previous : NULL);
        break;
    case WRITE_EMPTY_FILE:
        error = atomic_write_fill(output->path, contents);
        break;
    case WRITE_DEVICE:
        error = write_device(output->path, contents);
        break;
    case WRITE_STANDARD_OUTPUT:
        error = write_all_bytes(STDOUT_FILENO, contents);
        break;
    }
    return !error || fail_to_write(output->path, error, problem);
}
