// A few bytes of glTF can ask for any amount of geometry: accessors may overlap, be compressed or have no
// data at all. So everything is counted before any of it is made.
#pragma once

#include "api/base/limits.h"
#include "api/import/gltf/errors.h"

typedef struct Budget {
    double bytes_left; // a double, so that no product of counts overflows
    uint64_t limit_mib;
    ErrorSink errors;
} Budget;

// A byte of a file becomes at most one float, and that much is not inflation.
static inline Budget budget_for(size_t file_bytes, const Limits *limits, ErrorSink errors) {
    return (Budget){(double)file_bytes * sizeof(float) + (double)limits->inflated_mib * (1 << 20),
                    limits->inflated_mib, errors};
}

// `kind` and `index` name what asks, for the refusal.
static inline bool budget_take(Budget *budget, double bytes, const char *kind, size_t index) {
    budget->bytes_left -= bytes;
    return budget->bytes_left >= 0 ||
           gltf_report_error(budget->errors, kind, index,
                             "the model's geometry grows past %llu MiB; --max-inflated raises the limit",
                             (unsigned long long)budget->limit_mib);
}
