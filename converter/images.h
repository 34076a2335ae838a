// Decodes a batch of images; api/import/image/converter_protocol.h defines the input and the output.
#pragma once

#include "api/import/image/converter_protocol.h"
#include "renderer/base/bytes.h"

// Returns the batch that starts `input`, or exits with an error if its files do not follow it.
const ImageBatch *parse_image_batch(const void *input, size_t input_size);
// Writes the pixels of each image, or exits with an error at the first that cannot be decoded.
void convert_image_batch(const ImageBatch *batch);

// The bits of an orientation. With none, the first stored row is the top, and runs from the left.
enum {
    STORED_COLUMNS_REVERSED = 1,
    STORED_ROWS_REVERSED = 2,
    STORED_TRANSPOSED = 4, // stored rows are columns of the image
};

typedef struct DecodedImage {
    uint32_t *pixels;       // RGBA with straight alpha, from malloc
    uint32_t width, height; // as stored
    unsigned orientation;
} DecodedImage;

// The codecs. Each exits with an error if `file` cannot be decoded.
DecodedImage decode_tga(Bytes file);
DecodedImage decode_bmp(Bytes file);
DecodedImage decode_gif(Bytes file);
// `is_color` is as in ImageBatchEntry.
DecodedImage decode_tiff(Bytes file, bool is_color);

// Like calloc, but exits with an error on failure.
void *allocate_zeroed(size_t count, size_t size);
