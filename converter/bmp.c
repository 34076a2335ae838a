#include "converter/bmp.h"

#include "api/import/common/integers.h"

#include <stdlib.h>
#include <sys/param.h>

// Offsets in a file with a BITMAPINFOHEADER or a later version.
enum {
    PIXELS_POINTER_OFFSET = 10,
    HEADER_OFFSET = 14,
    WIDTH_OFFSET = 18,
    HEIGHT_OFFSET = 22,
    PLANES_OFFSET = 26,
    BITS_OFFSET = 28,
    COMPRESSION_OFFSET = 30,
    MASKS_OFFSET = 54,
};
enum { CORE_HEADER_SIZE = 12, INFO_HEADER_SIZE = 40, ALPHA_HEADER_SIZE = 56, V4_HEADER_SIZE = 108 };
enum { BMP_RGB, BMP_RLE8, BMP_RLE4, BMP_BITFIELDS, BMP_ALPHA_BITFIELDS = 6 };
enum { RLE_END_OF_LINE, RLE_END_OF_BITMAP, RLE_DELTA };
enum { PALETTE_OFFSET = HEADER_OFFSET + V4_HEADER_SIZE, PALETTE_LENGTH = 256 };

typedef struct Bmp {
    uint32_t header_size, width, bits, compression;
    int32_t height; // negative if the rows are stored from the top
} Bmp;

static Bmp read_bmp_header(Bytes file) {
    uint32_t header_size = read_little_endian(file, HEADER_OFFSET, 4);
    size_t side_size = header_size == CORE_HEADER_SIZE ? 2 : 4;
    return (Bmp){.header_size = header_size,
                 .width = read_little_endian(file, WIDTH_OFFSET, side_size),
                 .height = (int32_t)read_little_endian(file, WIDTH_OFFSET + side_size, side_size),
                 .bits = read_little_endian(file, WIDTH_OFFSET + 2 * side_size + 2, 2),
                 .compression = header_size == CORE_HEADER_SIZE
                                    ? BMP_RGB
                                    : read_little_endian(file, COMPRESSION_OFFSET, 4)};
}

// Expands RLE4 or RLE8 to a byte per pixel. Skipped pixels keep index 0. Returns false if `input` is
// truncated.
static bool expand_runs(const Bmp *bmp, Bytes input, uint8_t *rows, size_t row_size) {
    bool has_nibbles = bmp->compression == BMP_RLE4;
    size_t height = labs(bmp->height);
    for (size_t x = 0, y = 0; y < height && !(y == height - 1 && x >= bmp->width);) {
        if (input.size < 2)
            return false;
        size_t count = input.data[0], value = input.data[1], operand_size = 0;
        input = bytes_from(input, 2);
        if (count == 0 && value == RLE_END_OF_BITMAP)
            return true;
        if (count == 0 && value == RLE_END_OF_LINE) {
            x = 0, y++;
        } else if (count == 0 && value == RLE_DELTA) {
            x += read_little_endian(input, 0, 1), y += read_little_endian(input, 1, 1);
            operand_size = 2;
        } else {
            bool is_literal = count == 0;
            if (is_literal)
                count = value, operand_size = has_nibbles ? (count + 1) / 2 : count;
            for (size_t i = 0; i < count && x < bmp->width; i++, x++) {
                uint8_t byte = is_literal ? read_little_endian(input, has_nibbles ? i / 2 : i, 1) : value;
                rows[y * row_size + x] = !has_nibbles ? byte : i % 2 ? byte & 15 : byte >> 4;
            }
        }
        if (input.size < operand_size)
            return false;
        input = bytes_from(input, operand_size + operand_size % 2);
    }
    return true;
}

static void store_integer(uint8_t *destination, uint32_t value, size_t size) {
    memcpy(destination, &value, size);
}

static bool has_masks(const Bmp *bmp) {
    return bmp->compression == BMP_BITFIELDS || bmp->compression == BMP_ALPHA_BITFIELDS;
}

// Writes everything before the pixels to `copy`, which is zeroed.
static void write_header(Bytes file, const Bmp *bmp, size_t palette_length, uint8_t *copy) {
    copy[0] = 'B', copy[1] = 'M';
    store_integer(copy + PIXELS_POINTER_OFFSET, PALETTE_OFFSET + 4 * palette_length, 4);
    store_integer(copy + HEADER_OFFSET, V4_HEADER_SIZE, 4);
    store_integer(copy + WIDTH_OFFSET, bmp->width, 4);
    store_integer(copy + HEIGHT_OFFSET, bmp->height, 4);
    store_integer(copy + PLANES_OFFSET, 1, 2);
    store_integer(copy + BITS_OFFSET, bmp->bits, 2);
    store_integer(copy + COMPRESSION_OFFSET, has_masks(bmp) ? BMP_BITFIELDS : BMP_RGB, 4);
    size_t mask_count =
        bmp->header_size >= ALPHA_HEADER_SIZE || bmp->compression == BMP_ALPHA_BITFIELDS ? 4 : 3;
    for (size_t i = 0; has_masks(bmp) && i < mask_count; i++)
        store_integer(copy + MASKS_OFFSET + 4 * i, read_little_endian(file, MASKS_OFFSET + 4 * i, 4), 4);
    size_t entry_size = bmp->header_size == CORE_HEADER_SIZE ? 3 : 4;
    for (size_t i = 0; i < palette_length; i++)
        store_integer(copy + PALETTE_OFFSET + 4 * i,
                      read_little_endian(file, HEADER_OFFSET + bmp->header_size + entry_size * i, 3), 4);
}

const char *bmp_normalize(Bytes file, Bytes *normalized) {
    Bmp bmp = read_bmp_header(file);
    bool is_rle = bmp.compression == BMP_RLE8 || bmp.compression == BMP_RLE4;
    if (bmp.compression != BMP_RGB && !is_rle && !has_masks(&bmp))
        return "its compression is not supported; only RLE and bit fields are";
    bmp.bits = is_rle ? 8 : bmp.bits;
    if (bmp.bits == 0 || bmp.bits > 32)
        return "its number of bits per pixel is not from 1 to 32";
    Bytes pixels = bytes_from(file, read_little_endian(file, PIXELS_POINTER_OFFSET, 4));
    size_t row_bits = (size_t)bmp.width * bmp.bits, row_size = (row_bits + 31) / 32 * 4;
    size_t palette_length = bmp.bits <= 8 ? PALETTE_LENGTH : 0;
    size_t pixels_offset = PALETTE_OFFSET + 4 * palette_length, pixels_size = row_size * labs(bmp.height);
    // The last row may lack its padding.
    if (!is_rle && pixels.size + row_size - (row_bits + 7) / 8 < pixels_size)
        return "it is cut off";

    uint8_t *copy = calloc(pixels_offset + pixels_size, 1);
    if (!copy)
        return "the converter ran out of memory";
    write_header(file, &bmp, palette_length, copy);
    if (!is_rle) {
        memcpy(copy + pixels_offset, pixels.data, MIN(pixels.size, pixels_size));
    } else if (!expand_runs(&bmp, pixels, copy + pixels_offset, row_size)) {
        free(copy);
        return "it is cut off";
    }
    *normalized = (Bytes){copy, pixels_offset + pixels_size};
    return NULL;
}
