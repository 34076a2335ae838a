// The conventions that all converted formats share.
#pragma once

#include "converter/model/scene.h"

// Hides collision meshes and coarser levels of detail, keeps a scene visible in which everything is hidden or
// fully transparent, and gives lights their intensities. Exits with an error if `scene` has no geometry.
void scene_apply_conventions(SourceScene *scene);
