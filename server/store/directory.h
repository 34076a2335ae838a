// A directory that processes share, and in which any of them may be killed. Beside its user's sections:
//   format      the version of the layout
//   lock        every change is made under its flock
//   incoming/   files being written, each under its writer's flock; a file appears whole, by a rename
// Functions that return an int give 0 or an errno, unless they say otherwise.
#pragma once

#include "api/base/problem.h"
#include "renderer/base/bytes.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/types.h>

typedef struct Directory {
    char path[PATH_MAX - 512];
} Directory;

typedef struct Path {
    char text[PATH_MAX];
} Path;

// Clears away what a killed process left. Fails only on a directory of another format.
[[nodiscard]] bool directory_open(Directory *directory, const char *path, Problem *problem);
// Unless that has been done. `sections` ends with NULL.
int directory_create(const Directory *directory, const char *const *sections);
bool directory_is_created(const Directory *directory);

Path directory_get_path(const Directory *directory, const char *section, const char *name);
// Returns the lock file, or -1. Closing it unlocks the directory.
int directory_lock(const Directory *directory);
int directory_sync(const Directory *directory, const char *section);
[[nodiscard]] int directory_read(const Directory *directory, const char *section, const char *name,
                                 const TaskContext *work, Bytes *bytes);
// Gives fewer than *size bytes only if the file ends before.
[[nodiscard]] int directory_read_part(const Directory *directory, const char *section, const char *name,
                                      uint64_t offset, const TaskContext *work, uint8_t *data, size_t *size);
// Both for small files, under the lock.
int directory_publish(const Directory *directory, const char *section, const char *name, Bytes bytes);
int directory_publish_number(const Directory *directory, const char *section, const char *name,
                             double number);

// A file under incoming/. It is begun under the lock, so that directory_open never finds it unclaimed.
typedef struct Draft {
    Path path;
    int file;
} Draft;

int draft_begin(const Directory *directory, Draft *draft);
[[nodiscard]] int draft_write(const Draft *draft, Bytes bytes, const TaskContext *work);
int draft_publish(const Directory *directory, Draft *draft, const char *section, const char *name);
// Does nothing once it is published.
void draft_discard(const Draft *draft);

// Makes each directory that the path names before its last slash. On failure the path ends at the one at
// fault.
int create_parent_directories(char *path, mode_t mode);

double file_read_number(int file);
// At a fixed width, so that a number replaces the one before in a single write.
int file_write_number(int file, double number);
// Returns `fallback` if the file is missing or damaged.
double file_number(Path path, double fallback);

// The next name that is not hidden, or NULL, after which the listing is closed. The listing may be NULL.
const char *listing_next(DIR *listing);

static inline int error_if(bool failed) { return failed ? errno : 0; }
