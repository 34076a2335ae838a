// The format "images" of rasterd-convert, which decodes a batch of images in one process.
//
// Input:  an ImageBatch, and then its `count` files without padding.
// Output: the pixels of each image in order, as rows of RGBA bytes from the top, with straight alpha.
//
// The converter exits at the first image that it cannot decode, so the output's size identifies that image.
#pragma once

#include <stdint.h>

constexpr char IMAGE_BATCH_FORMAT[] = "images";
enum { IMAGE_BATCH_MAX_COUNT = 64 };

typedef enum ImageCodec : uint32_t {
    IMAGE_CODEC_NONE,
    IMAGE_CODEC_TGA,
    IMAGE_CODEC_BMP,
    IMAGE_CODEC_GIF,
    IMAGE_CODEC_TIFF,
} ImageCodec;

typedef struct ImageBatchEntry {
    uint64_t file_size;
    ImageCodec codec;
    uint32_t width, height; // of the output; an image that decodes to another size is an error
    uint32_t is_color;      // 1 to encode floating-point samples as sRGB, 0 to keep their values
} ImageBatchEntry;

typedef struct ImageBatch {
    uint64_t count; // at most IMAGE_BATCH_MAX_COUNT
    ImageBatchEntry entries[IMAGE_BATCH_MAX_COUNT];
} ImageBatch;

static inline uint64_t image_batch_get_output_size(const ImageBatch *batch) {
    uint64_t size = 0;
    for (uint64_t i = 0; i < batch->count; i++)
        size += (uint64_t)4 * batch->entries[i].width * batch->entries[i].height;
    return size;
}
