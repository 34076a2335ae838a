// Colour is linear Rec. 709 everywhere but in files.
#pragma once

#include <math.h>

typedef struct Rgb {
    float r, g, b;
} Rgb;

static inline Rgb rgb_grey(float value) { return (Rgb){value, value, value}; }
static inline Rgb rgb_add(Rgb a, Rgb b) { return (Rgb){a.r + b.r, a.g + b.g, a.b + b.b}; }
static inline Rgb rgb_scale(Rgb c, float s) { return (Rgb){c.r * s, c.g * s, c.b * s}; }
static inline float rgb_peak(Rgb c) { return fmaxf(c.r, fmaxf(c.g, c.b)); }
static inline float rgb_luminance(Rgb c) { return 0.2126f * c.r + 0.7152f * c.g + 0.0722f * c.b; }

// The sRGB transfer function, from 0 to 1 on both sides.
static inline float srgb_decode(double encoded) {
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}

static inline float srgb_encode(double linear) {
    return linear <= 0.0031308 ? linear * 12.92 : 1.055 * pow(linear, 1 / 2.4) - 0.055;
}
