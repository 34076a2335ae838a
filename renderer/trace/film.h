// What a trace has found at each pixel, as planes of floats.
#pragma once

#include "renderer/base/work.h"

// Each colour or vector is three planes. All are means over the pixel's samples, but the first seven, which
// the denoiser changes, and its guides are means over the share that is lit.
typedef enum FilmPlane {
    FILM_LIGHT = 0,
    FILM_OPEN = 3,     // how much of a transparent background shows through glass
    FILM_VARIANCE = 6, // of the mean of the light's luminance
    FILM_FILTERED,
    FILM_ALBEDO = FILM_FILTERED,
    FILM_NORMAL = FILM_ALBEDO + 3,
    FILM_DEPTH = FILM_NORMAL + 3,
    FILM_LIT,   // that share
    FILM_PLAIN, // what is unlit, premultiplied, and then its share
    FILM_PLANES = FILM_PLAIN + 4
} FilmPlane;

enum { SAMPLES_BETWEEN_LOOKS = 16 }; // at the noise that is left

// Zeros all around each plane, so that the denoiser need not look for edges.
enum { FILM_MARGIN = 32 };
enum { FILM_REACH = 32 }; // pixels this far apart do not affect each other

typedef struct Film {
    int width, height;
    ptrdiff_t stride;
    float *planes[FILM_PLANES]; // at the top left pixel
} Film;

// Both are false if the work was stopped or memory was refused.
[[nodiscard]] bool film_create(Film *film, int width, int height, int planes, Arena *arena);
[[nodiscard]] bool film_denoise(Film *film, const TaskContext *work);

// One level of the filter over some rows, from the film's filtered planes to those of `to`.
typedef void FilmFilter(const Film *film, const Film *to, int spacing, Span rows);
KERNEL_ENTRY(FilmFilter, film_filter);
