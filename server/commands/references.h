// Finds references that no reader follows, such as an MTL's map_Ks or the URI in an unsupported glTF
// extension. It does not parse any format: every string that ends like the file's name is resolved as a path.
#pragma once

#include "server/commands/inputs.h"
#include "server/service/local_files.h"

// Returns whether a file in `files` holds a path to the existing file `path`, whose stat is `status`. Returns
// true also if the search cannot be completed. It may load further files into `files`.
bool references_include(LocalFiles *files, const char *path, const struct stat *status);

// The files that the inputs of a run name, directly or through a model or an MTL file. The first query
// searches all inputs. The caller sets the members up to `arena`, and zeroes the rest.
typedef struct ReferenceIndex {
    const Inputs *inputs;
    const char *output; // OUTPUT, whose extension is searched for beside those that rasterd writes
    Arena *arena;
    Memo referrers_by_inode; // the Input that names the file, or `inputs` if several do
    bool is_built, is_incomplete;
} ReferenceIndex;

// Returns whether an input other than `input` names the file whose stat is `status`. Returns true also if the
// search cannot be completed. Files that are loaded for the search are charged to `account` until it returns.
bool reference_index_has_other_referrer(ReferenceIndex *index, const Input *input, const struct stat *status,
                                        Account *account);
