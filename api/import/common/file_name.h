// The normal forms in which file names are compared. No encoding is guessed: a path component that is not
// valid UTF-8 keeps its bytes, except for the case of ASCII letters.
#pragma once

#include <stddef.h>

// Both include the terminator. A normal form is at most three times as long as its name.
enum { FILE_PATH_MAX = 1024, FILE_KEY_MAX = 3 * FILE_PATH_MAX };

// Appends the first `size` bytes of `path` to `output`, a path with '/' as its separator. Accepts '/' and
// '\', resolves "." and "..", and adds each ".." that leads above `output` to `parent_count`. Returns false
// if the result is too long.
[[nodiscard]] bool file_path_append(char output[static FILE_PATH_MAX], size_t *parent_count, const char *path,
                                    size_t size);

// Both write `key` for a `path` that is shorter than FILE_PATH_MAX: its Unicode normal form D, and the same
// with case folding.
void file_path_decompose(const char *path, char key[static FILE_KEY_MAX]);
void file_path_fold(const char *path, char key[static FILE_KEY_MAX]);
