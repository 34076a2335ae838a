// The files that came with a model, in a zip or a multipart form. References are resolved only among these,
// and on disk only if the host provides Neighbors.
#pragma once

#include "api/base/limits.h"
#include "api/base/problem.h"
#include "renderer/base/bytes.h"

typedef struct NamedFile {
    const char *name; // with '/' between directories; "" for a bare body
    Bytes bytes;
} NamedFile;

// Files that the host opens on demand: those near an input of the command line or the library.
typedef struct Neighbors {
    // `path` starts `parent_count` directories above the input's, and contains no "." or "..". Returns NULL
    // if there is no such file. A file always has the same pointer, valid until the request ends.
    // Thread-safe.
    const NamedFile *(*find)(struct Neighbors *self, size_t parent_count, const char *path);
    const char *input_name; // the last component of the input's path, which a bare body lacks
} Neighbors;

typedef struct Files {
    const NamedFile *items;
    size_t count;
    Neighbors *neighbors;          // searched if no item matches; may be NULL
    const struct FileIndex *index; // set by files_build_index; lookups require it unless `count` is 0
} Files;

// Lookup (files.c). Each takes time logarithmic in `count`, and is thread-safe.

// Builds `files->index` in `work->arena`. `aliases` is NULL, or holds a second name for each item, which may
// be empty. Returns false on cancellation or allocation failure.
[[nodiscard]] bool files_build_index(Files *files, const Bytes *aliases, const TaskContext *work);

// Resolves a `reference` made by the file named `from`: as a relative path, by its bytes or its Unicode
// normal form; or else by the longest match of its last components in any letter case. Returns NULL if
// nothing matches.
const NamedFile *files_find(const Files *files, const char *from, const char *reference);
// Returns the first item whose name is exactly `name`, or NULL.
const NamedFile *files_find_exact(const Files *files, const char *name);

// Archives (archive.c). Results are in `work->arena`.

// Replaces `file` by its inflated bytes if it is a gzip.
[[nodiscard]] bool file_gunzip(Bytes *file, const Limits *limits, const TaskContext *work, Problem *problem);
// Inflates a gzip, and extracts and indexes a zip (a 3MF is one). Any other `upload` becomes the only item.
[[nodiscard]] bool files_unpack(NamedFile upload, const Limits *limits, const TaskContext *work, Files *files,
                                Problem *problem);

// Returns whether `file` is a gzip or a zip.
bool file_is_packed(Bytes file);
// Returns whether `name` is that of a resource fork, which macOS stores beside the real file.
bool file_is_metadata(const char *name);
