#include "api/import/image/headers.h"

#include "api/import/common/integers.h"
#include "renderer/base/vec.h"

#include <limits.h>
#include <stdlib.h>

// TGA

enum { TGA_HEADER_SIZE = 18, TGA_MAX_RUN_LENGTH = 128 };
enum { TGA_PALETTE = 1, TGA_RGB = 2, TGA_GREY = 3, TGA_RLE = 8 }; // image types

static bool is_tga_color_depth(int bits) { return bits == 15 || bits == 16 || bits == 24 || bits == 32; }

bool tga_recognize(Bytes file) {
    if (file.size < TGA_HEADER_SIZE || !read_little_endian(file, 12, 2) || !read_little_endian(file, 14, 2))
        return false;
    int palette_type = file.data[1], image_type = file.data[2] & ~TGA_RLE, bits = file.data[16];
    if (palette_type > 1 || file.data[17] >> 6 != 0)
        return false;
    if (image_type == TGA_PALETTE)
        return palette_type == 1 && is_tga_color_depth(file.data[7]) && (bits == 8 || bits == 16);
    return image_type == TGA_RGB ? is_tga_color_depth(bits)
                                 : image_type == TGA_GREY && (bits == 8 || bits == 16);
}

bool tga_read_header(Decoding *decoding) {
    Bytes file = decoding->file;
    int image_type = file.data[2] & ~TGA_RLE, bits = file.data[16], pixel_size = (bits + 7) / 8;
    decoding->width = (int)read_little_endian(file, 12, 2);
    decoding->height = (int)read_little_endian(file, 14, 2);
    decoding->has_alpha =
        image_type == TGA_GREY ? bits == 16 : (image_type == TGA_RGB ? bits : file.data[7]) == 32;
    double bytes_per_pixel = file.data[2] & TGA_RLE ? (1.0 + pixel_size) / TGA_MAX_RUN_LENGTH : pixel_size;
    size_t palette_size = file.data[1] * read_little_endian(file, 5, 2) * ((file.data[7] + 7) / 8);
    size_t pixels_offset = TGA_HEADER_SIZE + file.data[0] + palette_size;
    decoding->min_file_size = (double)pixels_offset + bytes_per_pixel * decoding->width * decoding->height;
    decoding->converter_bytes_per_pixel = 8;
    return true;
}

// BMP

enum { BMP_CORE_HEADER_SIZE = 12, BMP_RGB = 0, BMP_BITFIELDS = 3 };

bool bmp_recognize(Bytes file) {
    uint64_t size = read_little_endian(file, 14, 4);
    return size == BMP_CORE_HEADER_SIZE || size == 40 || size == 52 || size == 56 || size == 64 ||
           size == 108 || size == 124;
}

bool bmp_read_header(Decoding *decoding) {
    Bytes file = decoding->file;
    uint64_t header_size = read_little_endian(file, 14, 4);
    if (file.size < 14 + header_size)
        return decoding_damaged(decoding, "BMP", "it is cut off");
    size_t side_size = header_size == BMP_CORE_HEADER_SIZE ? 2 : 4;
    decoding->width = (int)MIN(read_little_endian(file, 18, side_size), INT_MAX);
    // A negative height means that the rows are stored from the top.
    decoding->height = (int)MIN(llabs((int32_t)read_little_endian(file, 18 + side_size, side_size)), INT_MAX);
    uint64_t bits = read_little_endian(file, 20 + 2 * side_size, 2);
    uint64_t compression = header_size == BMP_CORE_HEADER_SIZE ? BMP_RGB : read_little_endian(file, 30, 4);
    decoding->has_alpha = bits == 16 || bits == 32;
    if (compression == BMP_RGB || compression == BMP_BITFIELDS)
        decoding->min_file_size = bits / 8.0 * decoding->width * decoding->height;
    decoding->converter_bytes_per_pixel = 6;
    return true;
}

// GIF

// A 12-bit LZW code expands to at most 4096 pixels.
constexpr double GIF_MAX_PIXELS_PER_BYTE = 4096 * 8 / 12.0;

bool gif_read_header(Decoding *decoding) {
    decoding->width = (int)read_little_endian(decoding->file, 6, 2);
    decoding->height = (int)read_little_endian(decoding->file, 8, 2);
    decoding->has_alpha = true;
    decoding->min_file_size = decoding->width / GIF_MAX_PIXELS_PER_BYTE * decoding->height;
    decoding->converter_bytes_per_pixel = 10;
    return true;
}

// TIFF

enum { TIFF_CLASSIC = 42, TIFF_BIG = 43 };
enum {
    TAG_WIDTH = 256,
    TAG_HEIGHT = 257,
    TAG_BITS_PER_SAMPLE = 258,
    TAG_ORIENTATION = 274,
    TAG_SAMPLES_PER_PIXEL = 277
};
enum { TYPE_BYTE = 1, TYPE_SHORT = 3, TYPE_LONG8 = 16 };
enum { TIFF_MAX_PIXEL_SIZE = 64, TIFF_FIRST_TRANSPOSED_ORIENTATION = 5 };

static uint64_t read_tiff_integer(Bytes file, uint64_t offset, size_t size) {
    return file.data[0] == 'I' ? read_little_endian(file, offset, size) : read_big_endian(file, offset, size);
}

bool tiff_recognize(Bytes file) {
    if (!bytes_start_with(file, "II") && !bytes_start_with(file, "MM"))
        return false;
    // A 3DS model starts with "MM", its size, and the id of a version chunk or an editor chunk.
    uint64_t chunk_id = read_little_endian(file, 6, 2), version = read_tiff_integer(file, 2, 2);
    bool is_3ds = read_little_endian(file, 2, 4) == file.size && (chunk_id == 2 || chunk_id == 0x3D3D);
    return !is_3ds &&
           (version == TIFF_CLASSIC || (version == TIFF_BIG && read_tiff_integer(file, 4, 2) == 8));
}

// Returns the first value of `tag` in the first directory, at most INT_MAX; or `absent_value`.
static int read_tiff_tag(Bytes file, uint64_t tag, int absent_value) {
    bool is_big = read_tiff_integer(file, 2, 2) == TIFF_BIG;
    size_t offset_size = is_big ? 8 : 4, count_size = is_big ? 8 : 2, entry_size = 4 + 2 * offset_size;
    uint64_t directory = read_tiff_integer(file, offset_size, offset_size);
    uint64_t entry_count = MIN(read_tiff_integer(file, directory, count_size), UINT16_MAX);
    for (uint64_t i = 0; i < entry_count; i++) {
        uint64_t entry = directory + count_size + i * entry_size, value = entry + 4 + offset_size;
        if (read_tiff_integer(file, entry, 2) != tag)
            continue;
        uint64_t type = read_tiff_integer(file, entry + 2, 2);
        size_t value_size = type == TYPE_BYTE ? 1 : type == TYPE_SHORT ? 2 : type == TYPE_LONG8 ? 8 : 4;
        if (read_tiff_integer(file, entry + 4, offset_size) > offset_size / value_size)
            value = read_tiff_integer(file, value, offset_size);
        return (int)MIN(read_tiff_integer(file, value, value_size), INT_MAX);
    }
    return absent_value;
}

bool tiff_read_header(Decoding *decoding) {
    Bytes file = decoding->file;
    int width = read_tiff_tag(file, TAG_WIDTH, -1), height = read_tiff_tag(file, TAG_HEIGHT, -1);
    if (width < 0 || height < 0)
        return decoding_damaged(decoding, "TIFF", "it is cut off, or its directory has no width and height");
    int orientation = read_tiff_tag(file, TAG_ORIENTATION, 1);
    bool is_transposed = orientation >= TIFF_FIRST_TRANSPOSED_ORIENTATION && orientation <= 8;
    decoding->width = is_transposed ? height : width;
    decoding->height = is_transposed ? width : height;
    int64_t sample_count = read_tiff_tag(file, TAG_SAMPLES_PER_PIXEL, 1);
    int64_t pixel_size = (sample_count * read_tiff_tag(file, TAG_BITS_PER_SAMPLE, 1) + 7) / 8;
    decoding->has_alpha = sample_count == 2 || sample_count >= 4;
    // The RGBA image, and a strip that may be the whole image; a codec may keep a second copy of that.
    decoding->converter_bytes_per_pixel = 4 + 2 * (int)MIN(pixel_size, TIFF_MAX_PIXEL_SIZE);
    return true;
}
