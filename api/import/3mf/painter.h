// Builds the parts of a mesh from its triangles, their properties and their multi-material painting.
#pragma once

#include "api/import/3mf/palette.h"

// Fills in `volume->parts`, one for each material, from the volume's range of the triangles of `object`. On
// failure, returns false and sets the import's problem.
[[nodiscard]] bool painter_build_volume(Palette *palette, const Resource *object, MeshVolume *volume);
