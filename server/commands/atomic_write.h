// Writes a file completely or not at all, whether the disk fills up or a signal terminates the process. For
// use by one thread. Each function that returns an int returns 0 or an errno.
#pragma once

#include "renderer/base/bytes.h"

#include <sys/stat.h>

// Installs handlers that defer termination by a signal until a write in progress is rolled back.
void atomic_write_handle_signals(void);

// Creates or replaces the directory entry `path`, by renaming a temporary file. Unless `previous` is NULL,
// the new file takes its owner and permissions, and is synced first, so that a power failure leaves one of
// the two.
[[nodiscard]] int atomic_write_replace(const char *path, Bytes contents, const struct stat *previous);
// Writes into the empty file `path`, so that the process that created it can read it through its descriptor.
[[nodiscard]] int atomic_write_fill(const char *path, Bytes contents);

// Writes all of `contents` to `descriptor`, with no rollback: for a pipe or a device.
[[nodiscard]] int write_all_bytes(int descriptor, Bytes contents);
