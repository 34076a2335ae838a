// Imports a Model from the bytes of a model file. Formats are detected from the content.
#pragma once

#include "api/import/common/files.h"
#include "api/import/common/model.h"

// Reads `file`, whose references are resolved in `files`, which need not be indexed. If `file` is NULL, the
// model is selected among `files`, and several STL files become one model. An error names the file and its
// format; PROBLEM_UNSUPPORTED says what the content looks like instead.
[[nodiscard]] bool model_import(const Files *files, const NamedFile *file, const Limits *limits,
                                const TaskContext *work, Model *model, Warnings *warnings, Problem *problem);
