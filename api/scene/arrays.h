// Arrays of JSON numbers, which may be flat or hold a row for each vertex or primitive.
// A step that fails without setting the problem was interrupted.
#pragma once

#include "api/scene/loader.h"

// Products of two coordinates must fit in a float.
#define COORDINATES ((Range){.min = -1e15, .max = 1e15})

typedef struct NumberRows {
    const cJSON *json;
    const Path *path;
    unsigned width; // numbers to a row
    size_t count;   // of rows
    bool nested;
} NumberRows;

[[nodiscard]] bool rows_measure(const Loader *loader, const cJSON *json, const Path *path, unsigned width,
                                NumberRows *rows);
// Reads row `index`, which starts at *item, and moves *item on to the next.
[[nodiscard]] bool rows_read(const Loader *loader, const NumberRows *rows, const cJSON **item, size_t index,
                             Range range, double *row);
// All rows of three, in the scratch arena, and counted from *origin.
[[nodiscard]] Vec3 *rows_read_points(const Loader *loader, const NumberRows *rows, Vec3 *origin);
// All rows, as numbers of the `point_count` points in the array called `points_name`.
[[nodiscard]] bool rows_read_indices(const Loader *loader, const NumberRows *rows, size_t point_count,
                                     const char *points_name, uint32_t *indices);
