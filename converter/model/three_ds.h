// Reads 3DS.
#pragma once

#include "converter/model/scene.h"

// Fills the empty `scene`, or exits with an error.
void three_ds_read_scene(Bytes file, SourceScene *scene);
