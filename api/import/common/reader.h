// What the reader of a format is given, and what it must do.
#pragma once

#include "api/import/common/files.h"
#include "api/import/common/model.h"
#include "renderer/base/spans.h"

// What every reader is handed. The bytes of the files go away after the import, so a reader copies what it
// keeps.
typedef struct Import {
    const NamedFile *file; // the model file, one of `files`
    const Files *files;
    const Limits *limits;
    const TaskContext *work; // its arena holds the model
    Arena *scratch;          // for all that is needed only while reading
    Warnings *warnings;
    Problem *problem;
} Import;

// Fills in a zeroed model. A damaged file is PROBLEM_INVALID.
typedef bool ModelReader(const Import *import, Model *model);

// Each is false with the import's problem set. Whether all memory so far was granted, in both
// arenas, and the work goes on:
[[nodiscard]] static inline bool import_continues(const Import *import) {
    return (!arena_failed(import->scratch) && !arena_failed(import->work->arena) &&
            !is_cancelled(import->work)) ||
           problem_interrupted(import->problem);
}

// A parallel_for that starts only if the import continues, so that tasks may trust what was allocated.
[[nodiscard]] static inline bool import_run(const Import *import, size_t count, Task *task, void *context) {
    return import_continues(import) &&
           (parallel_for(import->work, count, task, context) || problem_interrupted(import->problem)) &&
           import_continues(import);
}

// The same for for_each_span.
[[nodiscard]] static inline bool import_spans(const Import *import, size_t count, size_t size, SpanTask *task,
                                              void *context) {
    return import_continues(import) &&
           (for_each_span(import->work, count, size, task, context) ||
            problem_interrupted(import->problem)) &&
           import_continues(import);
}
