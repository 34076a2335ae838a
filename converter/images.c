#include "converter/images.h"

#include "converter/conversion.h"

#include <stdlib.h>

void *allocate_zeroed(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        exit_with_error("it needs more memory than its header declares");
    return memory;
}

const ImageBatch *parse_image_batch(const void *input, size_t input_size) {
    const ImageBatch *batch = input;
    bool is_valid = input_size >= sizeof *batch && batch->count <= IMAGE_BATCH_MAX_COUNT;
    for (size_t i = 0, remaining_size = input_size - sizeof *batch; is_valid && i < batch->count; i++) {
        is_valid = batch->entries[i].file_size <= remaining_size;
        remaining_size -= batch->entries[i].file_size;
    }
    if (!is_valid)
        exit_with_error("the input is not a batch of images");
    return batch;
}

static DecodedImage decode_image(const ImageBatchEntry *entry, Bytes file) {
    switch (entry->codec) {
    case IMAGE_CODEC_TGA:
        return decode_tga(file);
    case IMAGE_CODEC_BMP:
        return decode_bmp(file);
    case IMAGE_CODEC_GIF:
        return decode_gif(file);
    case IMAGE_CODEC_TIFF:
        return decode_tiff(file, entry->is_color);
    default:
        exit_with_error("the converter does not know its format");
    }
}

static void write_image(const DecodedImage *image, size_t width, size_t height) {
    bool is_transposed = image->orientation & STORED_TRANSPOSED;
    if (image->width != (is_transposed ? height : width) || image->height != (is_transposed ? width : height))
        exit_with_error("its header gives contradictory sizes");
    if (!image->orientation) {
        write_output(image->pixels, width * height * sizeof *image->pixels);
        return;
    }
    uint32_t *row = allocate_zeroed(width, sizeof *row);
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            size_t column = is_transposed ? y : x, line = is_transposed ? x : y;
            column = image->orientation & STORED_COLUMNS_REVERSED ? image->width - 1 - column : column;
            line = image->orientation & STORED_ROWS_REVERSED ? image->height - 1 - line : line;
            row[x] = image->pixels[line * image->width + column];
        }
        write_output(row, width * sizeof *row);
    }
    free(row);
}

void convert_image_batch(const ImageBatch *batch) {
    const uint8_t *data = (const uint8_t *)(batch + 1);
    for (const ImageBatchEntry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        DecodedImage image = decode_image(entry, (Bytes){data, entry->file_size});
        write_image(&image, entry->width, entry->height);
        free(image.pixels);
        data += entry->file_size;
    }
}
