// Reads a file with assimp: its hierarchy, meshes, materials and node animations.
#pragma once

#include "converter/model/scene.h"

// An object of the file, for a format of which assimp names each mesh with its object's index.
typedef struct ObjectDescription {
    const char *name;
    bool is_hidden;
} ObjectDescription;

// Fills the empty `scene`, or exits with an error. `format` is the usual file extension. `objects` may be
// NULL.
void assimp_read_scene(Bytes file, const char *format, const ObjectDescription *objects, size_t object_count,
                       SourceScene *scene);
