// The records with which `rasterd render --update` knows that an output is up to date. Each output has one in
// the hidden directory .rasterd beside it.
#pragma once

#include "server/commands/inputs.h"
#include "server/service/local_files.h"

typedef struct Dependencies {
    const Config *config;
    const Inputs *inputs;
    const Input *input;
    const char *output_stem; // an item of OutputPaths
} Dependencies;

// Returns whether the output, the input, every file that the input named (or its absence), the options and
// the limits are as they were when the record was saved.
bool dependencies_are_unchanged(const Dependencies *dependencies, Account *account);

// Saves the record for the output that was just written to `output_stem` followed by `extension`, from the
// `files` of its call. Saves nothing for an input or output that is a stream, or a scene that may fetch URLs.
[[nodiscard]] bool dependencies_save(const Dependencies *dependencies, const char *extension,
                                     LocalFiles *files, Problem *problem);
