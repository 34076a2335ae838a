// Animation curves of one number.
#pragma once

#include "converter/model/support.h"

typedef enum Interpolation { INTERPOLATION_LINEAR, INTERPOLATION_STEP, INTERPOLATION_CUBIC } Interpolation;

// How a curve continues from one key to the next.
typedef struct CurveSegment {
    Interpolation interpolation;
    float start_slope, end_slope; // per second; for INTERPOLATION_CUBIC
} CurveSegment;

typedef struct Curve {
    size_t key_count, stride;
    const double *times;          // in seconds, ascending
    const double *values;         // of key i at index i * stride
    const CurveSegment *segments; // one for each key; NULL if all are linear
    bool is_matrix_entry;         // interpolating it alone would distort the matrix, so only its keys count
} Curve;

// Returns the value at `time`. Outside the keys it is that of the nearest key. `curve` has at least one key.
double curve_evaluate(const Curve *curve, double time);
// Returns whether all keys of `curve` have `value`.
bool curve_is_constant(const Curve *curve, double value);
