// What a request's answer is made of: passes of views, in a format and a layout.
#pragma once

#include "renderer/pass/planes.h"

typedef enum Format : uint32_t { FORMAT_PNG, FORMAT_JPEG, FORMAT_WEBP, FORMAT_NPY } Format;
typedef enum Layout : uint32_t { LAYOUT_ZIP, LAYOUT_SHEET, LAYOUT_ANIMATION, LAYOUT_SINGLE } Layout;

// How a pass goes into an image file.
typedef enum Coding {
    CODING_PICTURE,   // frame_draw makes its 8-bit pixels; the others are planes
    CODING_COLOR,     // as sRGB
    CODING_DIRECTION, // from -1 to 1 as from 0 to 255
    CODING_NUMBER,    // red, green and blue are its three bytes, the highest first
    CODING_MEASURE,   // in 16 bits, with a Scale
} Coding;

typedef struct PassKind {
    const char *name;
    Coding coding;
    Explain explain; // of a picture
    Plane plane;     // of any other
} PassKind;

// In the order of the choices of output.pass, which has a bit for each.
enum { MAX_PASSES = 32 };
extern const PassKind pass_kinds[];
extern const char *const pass_names[], *const format_names[]; // each ends in NULL

// Whether a change of one level would make it wrong, so that it is kept out of lossy formats.
static inline bool pass_is_exact(const PassKind *pass) { return pass->coding >= CODING_NUMBER; }

// Holds no pointers, since it travels with each piece.
typedef struct Output {
    int width, height; // of one view
    Format format;
    int quality;
    unsigned passes;
    Layout layout;
    int columns;      // of a sheet
    uint8_t blank[4]; // the pixel that fills a sheet of pictures past its last view
    double fps;
    size_t view_count;
} Output;

static inline size_t output_pass_count(const Output *output) { return __builtin_popcount(output->passes); }

static inline const PassKind *output_pass(const Output *output, size_t index) {
    unsigned rest = output->passes;
    while (index--)
        rest &= rest - 1;
    return &pass_kinds[__builtin_ctz(rest)];
}

static inline Format output_format_of(const Output *output, const PassKind *pass) {
    return pass_is_exact(pass) && output->format != FORMAT_NPY ? FORMAT_PNG : output->format;
}

// Of one view's passes before they are encoded, at most.
static inline size_t output_view_size(const Output *output) {
    size_t channels = 0; // of four bytes
    for (size_t i = 0; i < output_pass_count(output); i++) {
        const PassKind *pass = output_pass(output, i);
        channels += pass->coding == CODING_PICTURE ? 1 : plane_channels(pass->plane);
    }
    return (size_t)output->width * output->height * channels * 4;
}

// Whether views of the two could be joined.
static inline bool output_is_like(const Output *a, const Output *b) {
    return a->width == b->width && a->height == b->height && a->format == b->format &&
           a->passes == b->passes && a->layout == b->layout && a->view_count == b->view_count;
}

static inline int output_rows(const Output *output) {
    return (int)chunk_count(output->view_count, output->columns);
}
