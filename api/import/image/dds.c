// Reads the first image of a DDS file: the largest mip level of the first face or array layer.
#include "api/import/common/integers.h"
#include "api/import/image/alpha.h"
#include "api/import/image/block_compression.h"
#include "api/import/image/decoder.h"
#include "renderer/base/spans.h"
#include "renderer/base/vec.h"

#include <inttypes.h>
#include <limits.h>

// Offsets in the file.
enum {
    HEADER_SIZE_OFFSET = 4,
    HEIGHT_OFFSET = 12,
    WIDTH_OFFSET = 16,
    FLAGS_OFFSET = 80,
    FOURCC_OFFSET = 84,
    BIT_COUNT_OFFSET = 88,
    MASKS_OFFSET = 92,
    DATA_OFFSET = 128,
    DXGI_FORMAT_OFFSET = 128,
    ALPHA_MODE_OFFSET = 144,
    DX10_DATA_OFFSET = 148,
};
enum { HAS_ALPHA = 0x1, IS_ALPHA_ONLY = 0x2, HAS_FOURCC = 0x4, IS_RGB = 0x40, IS_LUMINANCE = 0x20000 };
enum { ALPHA_MODE_MASK = 7, ALPHA_MODE_PREMULTIPLIED = 2, ALPHA_MODE_OPAQUE = 3 };
enum { ROWS_PER_TASK = 32 }; // a multiple of the block height

typedef struct PixelFormat {
    uint8_t dxgi_range[2]; // the first and last DXGI_FORMAT: its typeless, UNORM and sRGB variants
    const char *fourccs;   // any number of codes
    size_t size;           // in bytes, of a block or else of a pixel
    BlockDecoder *decode_block;
    uint64_t masks[4]; // of R, G, B and A in a pixel; for blocks, only whether there is alpha
} PixelFormat;

static const PixelFormat PIXEL_FORMATS[] = {
    {{70, 72}, "DXT1", 8, decode_bc1, {[3] = 1}},
    {{73, 75}, "DXT2DXT3", 16, decode_bc2, {[3] = 1}},
    {{76, 78}, "DXT4DXT5", 16, decode_bc3, {[3] = 1}},
    {{79, 80}, "ATI1BC4U", 8, decode_bc4, {}},
    {{81, 81}, "BC4S", 8, decode_bc4_signed, {}},
    {{82, 83}, "ATI2BC5U", 16, decode_bc5, {}},
    {{84, 84}, "BC5S", 16, decode_bc5_signed, {}},
    {{97, 99}, "", 16, decode_bc7, {[3] = 1}},
    {{11, 11}, "", 8, NULL, {0xFFFF, 0xFFFF0000, 0xFFFF00000000, 0xFFFF000000000000}},
    {{23, 24}, "", 4, NULL, {0x3FF, 0xFFC00, 0x3FF00000, 0xC0000000}},
    {{27, 29}, "", 4, NULL, {0xFF, 0xFF00, 0xFF0000, 0xFF000000}},
    {{35, 35}, "", 4, NULL, {0xFFFF, 0xFFFF0000}},
    {{48, 49}, "", 2, NULL, {0xFF, 0xFF00}},
    {{56, 56}, "", 2, NULL, {0xFFFF, 0xFFFF, 0xFFFF}},
    {{60, 61}, "", 1, NULL, {0xFF, 0xFF, 0xFF}},
    {{65, 65}, "", 1, NULL, {[3] = 0xFF}},
    {{85, 85}, "", 2, NULL, {0xF800, 0x7E0, 0x1F}},
    {{86, 86}, "", 2, NULL, {0x7C00, 0x3E0, 0x1F, 0x8000}},
    {{87, 87}, "", 4, NULL, {0xFF0000, 0xFF00, 0xFF, 0xFF000000}},
    {{90, 91}, "", 4, NULL, {0xFF0000, 0xFF00, 0xFF, 0xFF000000}},
    {{88, 88}, "", 4, NULL, {0xFF0000, 0xFF00, 0xFF}},
    {{92, 93}, "", 4, NULL, {0xFF0000, 0xFF00, 0xFF}},
    {{115, 115}, "", 2, NULL, {0xF00, 0xF0, 0xF, 0xF000}},
};

// A legacy header may have a D3DFORMAT number in place of a FourCC.
enum { D3D_RGBA16 = 36, D3D_FIRST_FLOAT = 111, D3D_LAST_FLOAT = 116 };
enum {
    DXGI_RGBA32_FLOAT = 2,
    DXGI_RGBA16_FLOAT = 10,
    DXGI_RGBA16 = 11,
    DXGI_FIRST_BC6H = 94,
    DXGI_LAST_BC6H = 96
};

typedef struct Dds {
    const Decoding *decoding;
    PixelFormat format;
    Bytes data;
    uint64_t alpha_mode;
} Dds;

bool dds_recognize(Bytes file) { return read_little_endian(file, HEADER_SIZE_OFFSET, 4) == DATA_OFFSET - 4; }

static bool find_dxgi_format(Dds *dds, uint64_t number) {
    for (const PixelFormat *format = PIXEL_FORMATS; format < PIXEL_FORMATS + COUNT_OF(PIXEL_FORMATS);
         format++)
        if (number >= format->dxgi_range[0] && number <= format->dxgi_range[1]) {
            dds->format = *format;
            return true;
        }
    return problem_set(dds->decoding->problem, PROBLEM_UNSUPPORTED,
                       "the DDS image has DXGI format %" PRIu64 "%s, which is not supported", number,
                       number >= DXGI_FIRST_BC6H && number <= DXGI_LAST_BC6H        ? " (BC6H)"
                       : number == DXGI_RGBA32_FLOAT || number == DXGI_RGBA16_FLOAT ? " (floating point)"
                                                                                    : "");
}

static bool find_fourcc_format(Dds *dds) {
    Bytes file = dds->decoding->file, fourcc = bytes_from(file, FOURCC_OFFSET);
    if (bytes_start_with(fourcc, "DX10")) {
        dds->data = bytes_from(file, DX10_DATA_OFFSET);
        dds->alpha_mode = read_little_endian(file, ALPHA_MODE_OFFSET, 4) & ALPHA_MODE_MASK;
        return file.size < DX10_DATA_OFFSET
                   ? decoding_damaged(dds->decoding, "DDS", "it is cut off")
                   : find_dxgi_format(dds, read_little_endian(file, DXGI_FORMAT_OFFSET, 4));
    }
    if (bytes_start_with(fourcc, "DXT2") || bytes_start_with(fourcc, "DXT4"))
        dds->alpha_mode = ALPHA_MODE_PREMULTIPLIED;
    for (const PixelFormat *format = PIXEL_FORMATS; format < PIXEL_FORMATS + COUNT_OF(PIXEL_FORMATS);
         format++)
        for (const char *code = format->fourccs; *code; code += 4)
            if (memcmp(code, fourcc.data, 4) == 0) {
                dds->format = *format;
                return true;
            }
    uint64_t number = read_little_endian(fourcc, 0, 4);
    if (number == D3D_RGBA16)
        return find_dxgi_format(dds, DXGI_RGBA16);
    if (number <= UINT8_MAX)
        return problem_set(dds->decoding->problem, PROBLEM_UNSUPPORTED,
                           "the DDS image has D3D format %" PRIu64 "%s, which is not supported", number,
                           number >= D3D_FIRST_FLOAT && number <= D3D_LAST_FLOAT ? " (floating point)" : "");
    return problem_set(dds->decoding->problem, PROBLEM_UNSUPPORTED,
                       "the DDS image has FourCC \"%.4s\", which is not supported",
                       (const char *)fourcc.data);
}

static bool read_masks(Dds *dds, uint64_t flags) {
    Bytes file = dds->decoding->file;
    uint64_t bit_count = read_little_endian(file, BIT_COUNT_OFFSET, 4), *masks = dds->format.masks;
    if (!(flags & (IS_RGB | IS_LUMINANCE | IS_ALPHA_ONLY)) || bit_count == 0 || bit_count > 32 ||
        bit_count % 8)
        return problem_set(dds->decoding->problem, PROBLEM_UNSUPPORTED,
                           "the DDS image has pixel format flags 0x%" PRIx64 " with %" PRIu64
                           " bits per pixel, which is not supported",
                           flags, bit_count);
    dds->format.size = bit_count / 8;
    for (size_t channel = 0; channel < 4; channel++)
        masks[channel] = read_little_endian(file, MASKS_OFFSET + 4 * channel, 4);
    if (!(flags & (HAS_ALPHA | IS_ALPHA_ONLY)))
        masks[3] = 0;
    if (flags & IS_LUMINANCE) {
        // Some writers, Pillow among them, store masks that lie outside the pixel.
        if (masks[3] >> bit_count)
            masks[3] = 0xFF00;
        masks[0] = masks[1] = masks[2] = ((UINT64_C(1) << bit_count) - 1) & ~masks[3];
    }
    return true;
}

static void decode_block_rows(const Dds *dds, Span rows) {
    size_t width = dds->decoding->width;
    const uint8_t *block = dds->data.data + rows.begin / 4 * chunk_count(width, 4) * dds->format.size;
    for (size_t y = rows.begin; y < rows.end; y += 4)
        for (size_t x = 0; x < width; x += 4, block += dds->format.size) {
            uint8_t pixels[16][4];
            dds->format.decode_block(block, pixels);
            for (size_t row = 0; row < MIN(4, rows.end - y); row++)
                memcpy(decoding_row(dds->decoding, y + row) + x, pixels + 4 * row, 4 * MIN(4, width - x));
        }
}

// A channel without a mask is 255, except that the Z of a two-channel normal map is reconstructed.
static void unpack_row(const Dds *dds, size_t y) {
    size_t width = dds->decoding->width, pixel_size = dds->format.size;
    Bytes source = bytes_from(dds->data, y * width * pixel_size);
    uint8_t *row = (uint8_t *)decoding_row(dds->decoding, y);
    const uint64_t *masks = dds->format.masks;
    float scales[4];
    int shifts[4];
    for (int channel = 0; channel < 4; channel++) {
        shifts[channel] = masks[channel] ? __builtin_ctzll(masks[channel]) : 0;
        scales[channel] = masks[channel] ? 255.0f / (float)(masks[channel] >> shifts[channel]) : 0;
    }
    for (size_t x = 0; x < width; x++, row += 4) {
        // Reading eight bytes is faster than a variable number. The masks ignore the surplus.
        uint64_t pixel = x * pixel_size + 8 <= source.size
                             ? read_little_endian(source, x * pixel_size, 8)
                             : read_little_endian(source, x * pixel_size, pixel_size);
        for (int channel = 0; channel < 4; channel++) {
            uint32_t value = (pixel & masks[channel]) >> shifts[channel];
            row[channel] = masks[channel] ? lrintf((float)value * scales[channel]) : 255;
        }
        if (masks[1] && !masks[2])
            reconstruct_normal_z(row);
    }
}

static void decode_rows(void *context, Span rows) {
    const Dds *dds = context;
    if (dds->format.decode_block)
        decode_block_rows(dds, rows);
    for (size_t y = rows.begin; y < rows.end; y++) {
        if (!dds->format.decode_block)
            unpack_row(dds, y);
        uint32_t *row = decoding_row(dds->decoding, y);
        if (dds->alpha_mode == ALPHA_MODE_PREMULTIPLIED)
            unpremultiply_pixels(row, dds->decoding->width);
        else if (dds->alpha_mode == ALPHA_MODE_OPAQUE)
            make_pixels_opaque(row, dds->decoding->width);
    }
}

bool decode_dds(Decoding *decoding) {
    Bytes file = decoding->file;
    if (file.size < DATA_OFFSET)
        return decoding_damaged(decoding, "DDS", "it is cut off");
    Dds dds = {.decoding = decoding, .data = bytes_from(file, DATA_OFFSET)};
    uint64_t flags = read_little_endian(file, FLAGS_OFFSET, 4);
    if (!(flags & HAS_FOURCC ? find_fourcc_format(&dds) : read_masks(&dds, flags)))
        return false;
    decoding->width = (int)MIN(read_little_endian(file, WIDTH_OFFSET, 4), INT_MAX);
    decoding->height = (int)MIN(read_little_endian(file, HEIGHT_OFFSET, 4), INT_MAX);
    decoding->has_alpha = dds.format.masks[3] != 0;
    size_t side = dds.format.decode_block ? 4 : 1;
    double unit_count =
        (double)chunk_count(decoding->width, side) * (double)chunk_count(decoding->height, side);
    decoding->min_file_size = (double)(file.size - dds.data.size) + unit_count * (double)dds.format.size;
    return !decoding->pixels ||
           for_each_span(&decoding->work, decoding->height, ROWS_PER_TASK, decode_rows, &dds) ||
           problem_interrupted(decoding->problem);
}
