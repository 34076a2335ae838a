// The interface of the image decoders. Each is called twice: to read the header, and then to decode.
#pragma once

#include "api/base/problem.h"
#include "renderer/base/bytes.h"

typedef struct Decoding {
    Bytes file;
    TaskContext work; // its arena is destroyed after the call
    Problem *problem;
    // Set by reading the header.
    bool (*decode)(struct Decoding *decoding); // kept, since a mapped file that is truncated reads as zeros
    int width, height;
    bool has_alpha;       // false if every pixel is known to be opaque
    double min_file_size; // in bytes: a shorter file cannot hold width * height pixels
    // NULL to read only the header. Otherwise the destination of the rows, `stride` pixels apart, as RGBA
    // bytes (RGBE for a Radiance file).
    uint32_t *pixels;
    size_t stride;
    // For formats that the converter decodes.
    int converter_bytes_per_pixel; // the converter's peak heap use; set by reading the header
    bool is_color;                 // whether floating-point samples are encoded as sRGB
} Decoding;

// Returns false with `decoding->problem` set.
typedef bool Decoder(Decoding *decoding);
Decoder decode_png, decode_jpeg, decode_webp, decode_radiance, decode_dds;

bool dds_recognize(Bytes file);

static inline uint32_t *decoding_row(const Decoding *decoding, size_t y) {
    return decoding->pixels + y * decoding->stride;
}

static inline bool decoding_damaged(const Decoding *decoding, const char *format, const char *cause) {
    return problem_set(decoding->problem, PROBLEM_INVALID, "the %s image is damaged: %s", format, cause);
}

// The linear value of one channel of an RGBE pixel.
static inline float radiance_value(uint8_t mantissa, uint8_t exponent) {
    // 2^(exponent - 136), built from its bits. Exponents below the normal range give 0.
    union {
        uint32_t bits;
        float value;
    } scale = {exponent > 9 ? (uint32_t)(exponent - 9) << 23 : 0};
    return mantissa * scale.value;
}
