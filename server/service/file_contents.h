// The contents of a local file that another process may truncate or rewrite while it is being read.
#pragma once

#include "renderer/base/bytes.h"
#include "server/runtime/memory.h"
#include "server/runtime/pool.h"

#include <sys/stat.h>

typedef struct FileContents {
    Bytes bytes;
    struct stat status; // when it was loaded
    WorkItem *reader;   // stopped if a mapped page is lost; may be NULL
    Arena *arena;       // holds a copy
    bool is_mapped;
    _Atomic bool is_changed; // it was truncated, or rewritten while it was copied; `bytes` is not valid
    LIST_ENTRY(FileContents) link;
} FileContents;

// Installs the process's SIGBUS handler, after which files of 1 MiB or more are mapped instead of copied.
// Call it before any other thread starts. The library does not, since it must leave its host's signal
// handlers alone.
void file_contents_enable_mapping(void);

// Loads the regular file `descriptor`, whose fstat is `status`. A copy is charged to `account`. `contents`
// must not move until it is released. Returns 0 or an errno, which is ENOMEM if allocation fails.
[[nodiscard]] int file_contents_load(FileContents *contents, int descriptor, const struct stat *status,
                                     Account *account, WorkItem *reader);
// The same for the file at `path`, with no reader. Returns false also if it is not a regular file.
[[nodiscard]] bool file_contents_load_path(FileContents *contents, const char *path, Account *account);
// Returns whether the file is mapped and was written to after it was loaded. Renaming another file to `path`
// does not count.
bool file_contents_is_modified(const FileContents *contents, const char *path);
// Call it after each load, even one that failed.
void file_contents_release(FileContents *contents);

static inline bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
