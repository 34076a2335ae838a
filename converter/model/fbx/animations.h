// FBX animation stacks.
#pragma once

#include "converter/model/fbx/objects.h"

// Adds each stack to the scene as an animation. Call it after all nodes and meshes are converted.
void fbx_add_animations(FbxDocument *document);
