// glTF's ways to write a transform.
#pragma once

#include "api/import/gltf/rig.h"

// By Property, as nodes and animations spell them; ends with NULL.
extern const char *const property_names[];

// From a column-major 4x4 matrix.
Affine affine_from_matrix(const double columns[16]);
// Scales, then rotates, then translates.
Affine affine_from_placement(const Placement *placement);
