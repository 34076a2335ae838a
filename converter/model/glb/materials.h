// Writes materials with their textures, samplers and images.
#pragma once

#include "converter/model/glb/output.h"

// Returns the index of the material for `binding`, and writes it on first use. `has_vertex_colors` says
// whether the primitive has COLOR_0.
size_t glb_add_material(GlbOutput *output, const MaterialBinding *binding, bool has_vertex_colors);
