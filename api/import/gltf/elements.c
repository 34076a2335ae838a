#include "api/import/gltf/elements.h"

#include "renderer/base/vec.h"

#include <string.h>

// Each loop is written once, and compiled anew for each component type and common width.
#define SPECIALIZED [[gnu::always_inline]] static inline

#define LOAD(Type, address) (*(Type *)memcpy(&(Type){}, address, sizeof(Type)))

size_t component_size(size_t code) {
    switch (code) {
    case COMPONENT_INT8:
    case COMPONENT_UINT8:
        return 1;
    case COMPONENT_INT16:
    case COMPONENT_UINT16:
        return 2;
    case COMPONENT_UINT32:
    case COMPONENT_FLOAT:
        return 4;
    default:
        return 0;
    }
}

SPECIALIZED float load_float(const uint8_t *element, unsigned i, Component component, float unit,
                             float least) {
    float value;
    switch (component) {
    case COMPONENT_INT8:
        value = LOAD(int8_t, element + i) / unit;
        return MAX(value, least);
    case COMPONENT_UINT8:
        return element[i] / unit;
    case COMPONENT_INT16:
        value = LOAD(int16_t, element + 2 * i) / unit;
        return MAX(value, least);
    case COMPONENT_UINT16:
        return LOAD(uint16_t, element + 2 * i) / unit;
    case COMPONENT_UINT32:
        return LOAD(uint32_t, element + 4 * i) / unit;
    default:
        return LOAD(float, element + 4 * i);
    }
}

SPECIALIZED void widen(Elements from, Component component, float greatest, unsigned width, unsigned out_width,
                       float *out) {
    float unit = from.normalized ? greatest : 1, least = from.normalized ? -1 : -INFINITY;
    for (size_t e = 0; e < from.count; e++)
#pragma GCC unroll 4
        for (unsigned i = 0; i < width; i++)
            out[e * out_width + i] = load_float(from.data + e * from.stride, i, component, unit, least);
}

SPECIALIZED void widen_as(const Elements *from, Component component, float greatest, unsigned out_width,
                          float *out) {
    unsigned width = MIN(from->width, out_width);
    if (width == 2)
        widen(*from, component, greatest, 2, out_width, out);
    else if (width == 3)
        widen(*from, component, greatest, 3, out_width, out);
    else if (width == 4)
        widen(*from, component, greatest, 4, out_width, out);
    else
        widen(*from, component, greatest, width, out_width, out);
}

bool elements_to_floats(const Elements *elements, unsigned width, float fill, float *out) {
    switch (elements->component) {
    case COMPONENT_INT8:
        widen_as(elements, COMPONENT_INT8, INT8_MAX, width, out);
        break;
    case COMPONENT_UINT8:
        widen_as(elements, COMPONENT_UINT8, UINT8_MAX, width, out);
        break;
    case COMPONENT_INT16:
        widen_as(elements, COMPONENT_INT16, INT16_MAX, width, out);
        break;
    case COMPONENT_UINT16:
        widen_as(elements, COMPONENT_UINT16, UINT16_MAX, width, out);
        break;
    case COMPONENT_UINT32:
        widen_as(elements, COMPONENT_UINT32, (float)UINT32_MAX, width, out);
        break;
    case COMPONENT_FLOAT:
        if (elements->width == width && elements->stride == width * sizeof(float))
            memcpy(out, elements->data, elements->count * elements->stride);
        else
            widen_as(elements, COMPONENT_FLOAT, 1, width, out);
    }
    for (unsigned i = elements->width; i < width; i++)
        for (size_t e = 0; e < elements->count; e++)
            out[e * width + i] = fill;
    return elements->component != COMPONENT_FLOAT || keep_finite(out, elements->count * width);
}

void elements_to_indices(const Elements *elements, uint32_t *out) {
    const Elements from = *elements;
    if (from.component == COMPONENT_UINT8)
        for (size_t i = 0; i < from.count; i++)
            out[i] = from.data[i * from.stride];
    else if (from.component == COMPONENT_UINT16)
        for (size_t i = 0; i < from.count; i++)
            out[i] = LOAD(uint16_t, from.data + i * from.stride);
    else if (from.stride == sizeof *out)
        memcpy(out, from.data, from.count * sizeof *out);
    else
        for (size_t i = 0; i < from.count; i++)
            out[i] = LOAD(uint32_t, from.data + i * from.stride);
}

Span index_range(const uint32_t *indices, size_t count) {
    enum { BLOCK = 256 }; // a fixed count, which the compiler compares in vectors
    uint32_t least = UINT32_MAX, greatest = 0;
    for (; count >= BLOCK; count -= BLOCK, indices += BLOCK)
        for (size_t i = 0; i < BLOCK; i++)
            least = MIN(least, indices[i]), greatest = MAX(greatest, indices[i]);
    for (size_t i = 0; i < count; i++)
        least = MIN(least, indices[i]), greatest = MAX(greatest, indices[i]);
    return (Span){least, greatest + (size_t)1};
}

void normalize_directions(float *values, size_t count, unsigned width) {
    for (float *v = values; v < values + count * width; v += width)
        if (!(fabsf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] - 1) < 1e-5f))
            vec3_store(v, vec3_unit(vec3_load(v)));
}

bool keep_finite(float *values, size_t count) {
    enum { BLOCK = 64 }; // a fixed count, which the compiler tests in vectors
    bool all_finite = true;
    for (size_t start = 0; start < count; start += BLOCK) {
        int suspect = count - start < BLOCK;
        if (!suspect)
            for (size_t i = 0; i < BLOCK; i++)
                suspect |= values[start + i] * 0 != 0;
        for (size_t i = start; suspect && i < MIN(count, start + BLOCK); i++)
            if (!isfinite(values[i]))
                values[i] = 0, all_finite = false;
    }
    return all_finite;
}
