// COLLADA animations and animation clips.
#pragma once

#include "converter/model/collada/document.h"

// Adds each clip to the scene as an animation or, if there are no clips, all channels as one. Call it after
// all nodes and controllers are converted.
void collada_add_animations(ColladaDocument *document);
