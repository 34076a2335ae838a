// Derives each input's output path from OUTPUT.
#pragma once

#include "server/commands/inputs.h"

typedef struct OutputPaths {
    const char **items; // one for each input; "-" is standard output
    bool is_directory;  // OUTPUT is a directory, so each item still lacks its extension
    bool is_derived;    // OUTPUT is a directory or has {}; otherwise it is the exact path
} OutputPaths;

// Returns the options that the extension of `output` implies. The list ends with a NULL name.
const Option *output_get_options(const char *output);
// Returns the extension, with its dot, that a result of `media_type` gets in a directory.
const char *output_get_extension(const char *media_type);
// Returns whether `path` has the extension of an image format that rasterd writes.
bool output_has_image_extension(const char *path);

// Fails if `output` has the extension of a format that is not written, or gives two inputs the same path.
[[nodiscard]] bool output_paths_create(OutputPaths *paths, const Inputs *inputs, const char *output,
                                       Arena *arena, Problem *problem);
// Fails if the extension of `path` stands for another type than `media_type`.
[[nodiscard]] bool output_check_media_type(const char *path, const char *media_type, Problem *problem);
// Records that the file at the derived `path` is the output of `input`, so that later runs keep that path.
void output_set_source(const char *path, const Input *input);
