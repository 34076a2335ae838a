// Samples a scene's animation curves into glTF's translation, rotation, scale and weights channels.
#pragma once

#include "converter/model/glb/output.h"

// Fills output->animated_targets. Call it before any geometry is written.
void glb_mark_animated_targets(GlbOutput *output);
// Call it after all geometry is written.
void glb_add_animations(GlbOutput *output);
