// Where a pixel's samples are, in subpixels from its top left corner.
#pragma once

#include <stdint.h>

enum { MAX_SAMPLES = 8 };

typedef struct SamplePoint {
    uint8_t x, y;
} SamplePoint;

typedef struct SamplePattern {
    int count; // 1, 2, 4 or 8
    SamplePoint points[MAX_SAMPLES];
    SamplePoint least, greatest;
    float centre_x, centre_y; // the mean, in pixels
} SamplePattern;

SamplePattern sample_pattern(const SamplePoint *points, int count);

// The pixel's centre, or a grid in which no two samples share a row or a column. The first four of the eight
// are well spread too.
const SamplePoint *standard_samples(int count);
