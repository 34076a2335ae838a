// Pictures in memory. Rows run from the top and have no padding.
#pragma once

#include <stdint.h>

typedef struct Image {
    int width, height;
    int channels;    // 3 for RGB, 4 for RGBA with straight alpha
    uint8_t *pixels; // sRGB, unless the image holds data such as normals
} Image;

typedef struct HdrImage {
    int width, height;
    float *pixels; // linear RGB
} HdrImage;
