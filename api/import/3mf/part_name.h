// Resolves the part names of a 3MF package to its files.
#pragma once

#include "api/import/common/reader.h"

// Returns the file that `part_name` identifies relative to the file named `from`, or NULL. The file's name
// and `part_name` may each be percent-encoded or not. import_continues reports allocation failure.
const NamedFile *threemf_find_part(const Import *import, const char *from, const char *part_name);
