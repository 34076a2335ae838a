// Reads COLLADA 1.4 and 1.5.
#pragma once

#include "converter/model/scene.h"

// Fills the empty `scene`, or exits with an error.
void collada_read_scene(Bytes file, SourceScene *scene);
