// Combines the models of several files, such as the STL parts of one design, into one model.
#pragma once

#include "api/import/common/reader.h"

// Reads the `count` models in `files` with `read`, as one node each that is named after its file. The models
// must have Z up, triangles only, and no poses, lights or cameras. They keep their coordinates, unless they
// overlap as no assembly can; they are then laid out side by side, with a warning.
//
// `import->file` is one of `files`, and fails the import if it is invalid. Any other is skipped with a
// warning.
[[nodiscard]] bool arrangement_read(const Import *import, ModelReader *read, const NamedFile *const *files,
                                    size_t count, Model *model);
