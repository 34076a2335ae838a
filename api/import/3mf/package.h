// The model parts of a 3MF package, each parsed on first use, and the references between them.
#pragma once

#include "api/import/3mf/document.h"
#include "renderer/base/memo.h"

typedef struct Package {
    const Import *import;
    Document *root;
    Memo documents;          // Document by NamedFile address
    uint64_t triangle_count; // of all parsed parts, before instancing
} Package;

// On failure, both return false and set the import's problem.

// Finds and parses the root model part.
[[nodiscard]] bool package_open(const Import *import, Package *package);

// Sets the `target` of every reference that the build reaches, and extrudes slice stacks. Visits each object
// once, so it rejects a cycle or an exceeded limit before anything is instanced.
[[nodiscard]] bool package_resolve_build(Package *package);
