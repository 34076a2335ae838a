// Words the reader's errors. The user has never seen the glTF that the converter writes, so an error in that
// names neither glTF nor an entry.
#pragma once

#include "api/base/problem.h"

typedef struct ErrorSink {
    Problem *problem;
    bool is_converted;
} ErrorSink;

// Sets PROBLEM_INVALID for entry `index` of the collection whose entries are called `kind`, or for the whole
// file if `kind` is NULL. Returns false.
[[gnu::format(printf, 4, 5)]]
bool gltf_report_error(ErrorSink sink, const char *kind, size_t index, const char *format, ...);
