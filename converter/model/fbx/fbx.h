// Reads FBX 7, binary and ASCII.
#pragma once

#include "converter/model/scene.h"

// Fills the empty `scene`, or exits with an error.
void fbx_read_scene(Bytes file, SourceScene *scene);
