// Decides whether an output may replace the file at its path, and writes it.
//
// An input, or a file that an input names, is never replaced; but a file with rasterd's mark is, if only the
// output's own input names it and does not read it. Any other file is replaced if it has the mark, with
// --force, or if it is an image at the exact path.
#pragma once

#include "server/commands/references.h"

typedef struct OutputFile {
    const char *path; // "-" is standard output
    bool is_exact;    // the user gave the whole path. Only then may it be a link, a pipe or a device
    bool is_image;    // and not a zip
    bool force;
    Inputs *inputs;
    ReferenceIndex *references;
    const Input *input;
    LocalFiles *files; // those that its input has read
    Account *account;
} OutputFile;

// Fails if output_file_write would refuse to replace the file.
[[nodiscard]] bool output_file_check(const OutputFile *output, Problem *problem);
// Creates the parent directories too, unless the path is exact.
[[nodiscard]] bool output_file_write(const OutputFile *output, Bytes contents, Problem *problem);
