// Converts the colours of PLY rows to bytes. A property's type does not give its range: writers put 0 to 255
// in shorts and floats too. So the range is inferred from the largest value of the element.
#pragma once

#include "api/import/common/paint.h"
#include "api/import/ply/header.h"

// A number for red, green and blue together, and one for alpha.
typedef struct PlyColorPair {
    double rgb, alpha;
} PlyColorPair;

// False if `element` is NULL.
static inline bool ply_has_colors(const PlyElement *element) {
    return ply_has_roles(element, ROLE_RED, ROLE_BLUE) ||
           ply_has_roles(element, ROLE_PACKED_COLOR, ROLE_PACKED_COLOR);
}

// Returns the factors from the values of `element` to bytes, given their `maxima`. A maximum of 0 selects the
// usual range of the type.
PlyColorPair ply_choose_color_scales(const PlyElement *element, PlyColorPair maxima);

// Returns the colour in a row's `values`, which are indexed by PlyRole, and raises *maxima to include it.
Color ply_convert_color(const PlyElement *element, const double *values, PlyColorPair scales,
                        PlyColorPair *maxima);

// Returns `colors`, or NULL if it is NULL or all are white or black. Makes them opaque if every alpha is 0.
const Color *ply_filter_colors(Color *colors, size_t count);
