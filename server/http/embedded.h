// Files of the source tree that are compiled in. web/tools/embed writes the table, from the list in web.mk.
#pragma once

#include "renderer/base/bytes.h"

typedef struct EmbeddedFile {
    const char *path; // from the top of the source tree
    Bytes content;
} EmbeddedFile;

// In order of path within each folder. The last has no path.
extern const EmbeddedFile EMBEDDED_FILES[];
