// An input file, and the files in its directory and below, which are loaded when a model or a scene
// references them. Hidden files and those outside the directory are not found, so an untrusted model cannot
// read them.
#pragma once

#include "api/import/common/files.h"
#include "renderer/base/memo.h"
#include "server/service/file_contents.h"

#include <pthread.h>

typedef struct LocalFile {
    NamedFile file; // its name is relative to LocalFiles.directory
    const char *path;
    FileContents contents;
    struct LocalFile *next;
} LocalFile;

// The arguments and the result of one call of Neighbors.find.
typedef struct FileLookup {
    size_t parent_count;
    const char *relative_path;
    const LocalFile *file; // NULL if none was found
    struct FileLookup *next;
} FileLookup;

// Starts zeroed.
typedef struct LocalFiles {
    Neighbors neighbors;   // first, so that its callback can cast it to LocalFiles
    const char *directory; // ends in a slash
    // Where a symbolic link or ".." may lead: the real paths of `directory`, of the directory of the input's
    // real path, and of the root directory. Each may be NULL.
    char *roots[3];
    Arena *arena;
    Account *account;
    WorkItem *reader;
    pthread_mutex_t lock;
    Memo files_by_path, lookups_by_key;
    Memo listings_by_path;  // the listings are in its own arena, so it may be passed on to another LocalFiles
    const LocalFile *input; // NULL unless it was loaded by local_files_load_input
    LocalFile *loaded;      // includes the input
    FileLookup *lookups;
    bool has_file_outside_roots; // a reference with ".." named an existing file that may not be read
    Problem problem;             // the first file that exists but could not be loaded unchanged
} LocalFiles;

// `root_directory` is the directory operand in which `input_path` was found, or NULL. `account` and `reader`
// are as in file_contents_load. Returns false if allocation fails; `files` must be closed in either case.
[[nodiscard]] bool local_files_open(LocalFiles *files, const char *input_path, const char *root_directory,
                                    Account *account, WorkItem *reader);
// Loads the regular file `descriptor`, whose fstat is `status`. Returns false with `files->problem` set.
[[nodiscard]] bool local_files_load_input(LocalFiles *files, const char *path, int descriptor,
                                          const struct stat *status);
// Neighbors.find, with the whole record of the file. Repeated arguments give the first result.
const LocalFile *local_files_find(LocalFiles *files, size_t parent_count, const char *relative_path);
// Returns whether the file with this `status` was loaded.
bool local_files_contain(const LocalFiles *files, const struct stat *status);
// Sets `files->problem` if a loaded file was truncated under its reader or, with `check_status`, if its size
// or modification time has changed.
void local_files_verify(LocalFiles *files, bool check_status);
// Leaves `files` zeroed.
void local_files_close(LocalFiles *files);
