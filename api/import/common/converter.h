// Runs the sandboxed converter (`--converter`) on a file that is not safe to parse in this process.
#pragma once

#include "api/base/limits.h"
#include "api/base/problem.h"
#include "renderer/base/bytes.h"

typedef struct ConverterRequest {
    const char *format;      // the converter's FORMAT argument, such as "fbx"
    const char *description; // follows "this looks like" in errors: "an FBX file"
    Bytes input;
    const Bytes *attachments; // appended to `input`; may be NULL if attachment_count is 0
    size_t attachment_count;
    size_t max_memory;  // in bytes, including the output; charged to the memory budget during the run
    size_t max_seconds; // of CPU time
} ConverterRequest;

// Runs `limits->converter` and copies its standard output into `work->arena`. Blocks the calling thread, and
// may be called from several. On failure `problem` is PROBLEM_UNSUPPORTED if the converter is not installed,
// PROBLEM_INVALID if it rejects the input, crashes or exceeds a limit, PROBLEM_UNAVAILABLE if it cannot be
// started, and PROBLEM_INTERRUPTED on cancellation or allocation failure.
[[nodiscard]] bool converter_run(const ConverterRequest *request, const Limits *limits,
                                 const TaskContext *work, Bytes *output, Problem *problem);

// The steps of converter_run, for a caller that converts several files in one process. `description` is as in
// ConverterRequest.

// Returns false with PROBLEM_UNSUPPORTED and installation instructions if `limits->converter` does not exist.
[[nodiscard]] bool converter_check_installed(const char *description, const Limits *limits, Problem *problem);

// `output` is valid only during the call.
typedef void ConverterOutputHandler(void *context, Bytes output);

// Runs an installed converter, and passes its output to `handler` without copying it. With PROBLEM_INVALID,
// `handler` has received the partial output, and the detail of `failure` is only the reason.
[[nodiscard]] bool converter_run_with_handler(const ConverterRequest *request, const Limits *limits,
                                              const TaskContext *work, ConverterOutputHandler *handler,
                                              void *context, Problem *failure);

// Sets `problem` from a `failure` of converter_run_with_handler. Returns false.
bool converter_report_failure(const char *description, const Problem *failure, Problem *problem);
