// Typed numbers as a file stores them, and the loops that widen them.
#pragma once

#include "renderer/base/work.h"

#include <stdint.h>

// With glTF's codes.
typedef enum Component {
    COMPONENT_INT8 = 5120,
    COMPONENT_UINT8 = 5121,
    COMPONENT_INT16 = 5122,
    COMPONENT_UINT16 = 5123,
    COMPONENT_UINT32 = 5125,
    COMPONENT_FLOAT = 5126,
} Component;

typedef struct Elements {
    const uint8_t *data; // at any alignment
    size_t count, stride;
    Component component;
    unsigned width; // components to an element
    bool normalized;
} Elements;

// In bytes; 0 for a code that is no Component.
size_t component_size(size_t code);

// Writes `width` floats for each element, with `fill` for the components that it lacks. A number that is not
// finite becomes 0, and the result false.
bool elements_to_floats(const Elements *elements, unsigned width, float fill, float *out);
// The elements are scalars of an unsigned type.
void elements_to_indices(const Elements *elements, uint32_t *out);
// From the least index to just past the greatest. There is at least one.
Span index_range(const uint32_t *indices, size_t count);

// Gives length 1 or 0 to the first three of every `width` floats.
void normalize_directions(float *values, size_t count, unsigned width);
// Sets to 0 what is not finite, and is true if there was none.
bool keep_finite(float *values, size_t count);
