// The operands of `rasterd render` and `rasterd inspect`: input files, directories to search, and options.
#pragma once

#include "api/request.h"
#include "renderer/base/memo.h"
#include "server/config/config.h"

#include <sys/stat.h>

typedef struct Input {
    const char *path;           // "-" is standard input
    const char *name;           // the suffix of `path` below `root_directory`, or else its last component
    const char *root_directory; // the operand in which it was found, or NULL if it is an operand itself
} Input;

// A file in a directory operand that is not an input.
typedef struct SkippedFile {
    const char *path, *reason;
} SkippedFile;

typedef struct Inputs {
    Input *items;
    size_t count, capacity;
    SkippedFile *skipped; // omits hidden files, and the kinds that accompany models or that rasterd writes
    size_t skipped_count, skipped_capacity;
    Option *options;
    size_t option_count;
    Memo inodes;
    bool has_directory;
    bool may_have_scenes; // input_may_be_scene is true for an item
} Inputs;

// Reads the operands that follow the command's name. `default_options` ends with a NULL name, and precedes
// the operands' options. Fails if a directory holds no model, or an option is invalid for every model.
[[nodiscard]] bool inputs_read(Inputs *inputs, const Strings *operands, const Option *default_options,
                               Arena *arena, Problem *problem);
// Returns whether the file with this `status` is an input, or true if allocation fails.
bool inputs_contain(Inputs *inputs, const struct stat *status);

// Returns whether it is an operand without the extension of a model.
bool input_may_be_scene(const Input *input);
// Returns whether it is a zip that was found in a directory.
bool input_is_discovered_zip(const Input *input);

// Both ignore letter case. `extensions` ends with NULL, and each has its dot.
bool path_has_extension(const char *path, const char *const *extensions);
bool path_has_model_extension(const char *path);
// False for "-".
bool path_is_directory(const char *path);
