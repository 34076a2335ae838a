// The first image of a TIFF file, through libtiff. Its RGBA interface has no floating-point samples, loses
// the alpha of grey images and premultiplies that of others, so it is used only for the remaining colour
// models.
#include "api/import/image/alpha.h"
#include "converter/conversion.h"
#include "converter/images.h"
#include "renderer/base/color.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <tiffio.h>

// Reading from memory

typedef struct MemoryFile {
    Bytes bytes;
    uint64_t position;
} MemoryFile;

static tmsize_t read_file(thandle_t handle, void *destination, tmsize_t size) {
    MemoryFile *file = handle;
    Bytes remaining = bytes_from(file->bytes, file->position);
    size_t count = MIN((size_t)size, remaining.size);
    memcpy(destination, remaining.data, count);
    file->position += count;
    return (tmsize_t)count;
}

static toff_t seek_file(thandle_t handle, toff_t offset, int origin) {
    MemoryFile *file = handle;
    return file->position = offset + (origin == SEEK_CUR   ? file->position
                                      : origin == SEEK_END ? file->bytes.size
                                                           : 0);
}

static toff_t get_file_size(thandle_t handle) { return ((MemoryFile *)handle)->bytes.size; }

static int map_file(thandle_t handle, void **data, toff_t *size) {
    *data = (void *)((MemoryFile *)handle)->bytes.data;
    *size = get_file_size(handle);
    return 1;
}

static void unmap_file(thandle_t, void *, toff_t) {}
static tmsize_t reject_write(thandle_t, void *, tmsize_t) { return -1; }
static int close_file(thandle_t) { return 0; }

// libtiff also reports errors in tags that it then ignores, so an error is kept until a call fails.
static char last_error[200];

[[gnu::format(printf, 2, 0)]]
static void record_error(const char *, const char *format, va_list arguments) {
    vsnprintf(last_error, sizeof last_error, format, arguments);
}

// Grey and RGB samples

typedef struct SampleLayout {
    uint16_t bits, format, photometric, sample_count, planar_config;
    int color_count;  // 1 or 3
    int alpha_sample; // its index, or -1
    bool is_premultiplied, is_color;
} SampleLayout;

static SampleLayout read_layout(TIFF *tiff, bool is_color) {
    SampleLayout layout = {.photometric = UINT16_MAX, .alpha_sample = -1, .is_color = is_color};
    uint16_t extra_count = 0, *extra_types = NULL;
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &layout.photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &layout.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &layout.format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &layout.sample_count);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &layout.planar_config);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extra_types);
    layout.color_count = layout.photometric == PHOTOMETRIC_RGB ? 3 : 1;
    // An extra sample of unspecified meaning, such as a selection saved by Photoshop, is not alpha.
    for (int i = 0; i < extra_count && layout.alpha_sample < 0; i++)
        if (extra_types[i] == EXTRASAMPLE_ASSOCALPHA || extra_types[i] == EXTRASAMPLE_UNASSALPHA) {
            layout.alpha_sample = layout.sample_count - extra_count + i;
            layout.is_premultiplied = extra_types[i] == EXTRASAMPLE_ASSOCALPHA;
        }
    return layout;
}

static bool has_plain_samples(const SampleLayout *layout) {
    return layout->photometric <= PHOTOMETRIC_RGB && layout->sample_count >= layout->color_count &&
           (layout->bits == 16 || layout->bits == 32 ||
            (layout->bits == 8 && layout->format != SAMPLEFORMAT_IEEEFP));
}

static uint8_t convert_sample(const SampleLayout *layout, const void *samples, size_t index, bool is_alpha) {
    if (layout->format == SAMPLEFORMAT_IEEEFP) {
        float value =
            layout->bits == 16 ? (float)((const _Float16 *)samples)[index] : ((const float *)samples)[index];
        value = value > 0 ? MIN(value, 1) : 0;
        return lrintf(255 * (layout->is_color && !is_alpha ? srgb_encode(value) : value));
    }
    if (layout->bits == 8)
        return ((const uint8_t *)samples)[index];
    unsigned value =
        layout->bits == 16 ? ((const uint16_t *)samples)[index] : ((const uint32_t *)samples)[index] >> 16;
    return (value + 128) / 257;
}

// Stores `width` pixels of `plane`, which is 0 unless the samples are in separate planes.
static void store_row(const SampleLayout *layout, const void *samples, int plane, size_t width,
                      uint32_t *row) {
    size_t stride = layout->planar_config == PLANARCONFIG_SEPARATE ? 1 : layout->sample_count;
    for (int channel = 0; channel < 4; channel++) {
        int sample = channel == 3 ? layout->alpha_sample : layout->color_count == 3 ? channel : 0;
        if (sample < plane || (size_t)(sample - plane) >= stride)
            continue;
        uint8_t inversion = channel < 3 && layout->photometric == PHOTOMETRIC_MINISWHITE ? 255 : 0;
        uint8_t *destination = (uint8_t *)row + channel;
        for (size_t x = 0; x < width; x++)
            destination[4 * x] =
                convert_sample(layout, samples, x * stride + sample - plane, channel == 3) ^ inversion;
    }
}

// A strip is treated as a tile of the image's width.
static void read_samples(TIFF *tiff, const SampleLayout *layout, DecodedImage *image) {
    bool is_tiled = TIFFIsTiled(tiff);
    uint32_t tile_width = image->width, tile_height = 0;
    if (is_tiled)
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &tile_width);
    TIFFGetFieldDefaulted(tiff, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &tile_height);
    tmsize_t size = is_tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    tmsize_t row_size = is_tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
    if (size <= 0 || tile_width == 0 || tile_height == 0)
        exit_with_error("its strips or tiles are empty");
    uint8_t *samples = allocate_zeroed(size, 1);
    int plane_count = layout->planar_config == PLANARCONFIG_SEPARATE
                          ? MAX(layout->color_count, layout->alpha_sample + 1)
                          : 1;
    for (int plane = 0; plane < plane_count; plane++)
        for (size_t y = 0; y < image->height; y += tile_height)
            for (size_t x = 0; x < image->width; x += tile_width) {
                if ((is_tiled
                         ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane), samples, size)
                         : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), samples, size)) < 0)
                    exit_with_error(last_error);
                for (size_t row = 0; row < MIN(tile_height, image->height - y); row++)
                    store_row(layout, samples + row * row_size, plane, MIN(tile_width, image->width - x),
                              image->pixels + (y + row) * image->width + x);
            }
    free(samples);
}

static unsigned convert_orientation(uint16_t tag_value) {
    static const unsigned ORIENTATIONS[] = {
        [ORIENTATION_TOPRIGHT] = STORED_COLUMNS_REVERSED,
        [ORIENTATION_BOTRIGHT] = STORED_COLUMNS_REVERSED | STORED_ROWS_REVERSED,
        [ORIENTATION_BOTLEFT] = STORED_ROWS_REVERSED,
        [ORIENTATION_LEFTTOP] = STORED_TRANSPOSED,
        [ORIENTATION_RIGHTTOP] = STORED_TRANSPOSED | STORED_ROWS_REVERSED,
        [ORIENTATION_RIGHTBOT] = STORED_TRANSPOSED | STORED_COLUMNS_REVERSED | STORED_ROWS_REVERSED,
        [ORIENTATION_LEFTBOT] = STORED_TRANSPOSED | STORED_COLUMNS_REVERSED,
    };
    return tag_value <= ORIENTATION_LEFTBOT ? ORIENTATIONS[tag_value] : 0;
}

DecodedImage decode_tiff(Bytes bytes, bool is_color) {
    MemoryFile file = {bytes, 0};
    snprintf(last_error, sizeof last_error, "it is damaged");
    TIFFSetWarningHandler(NULL);
    TIFFSetErrorHandler(record_error);
    TIFF *tiff = TIFFClientOpen("the image", "r", &file, read_file, reject_write, seek_file, close_file,
                                get_file_size, map_file, unmap_file);
    if (!tiff)
        exit_with_error(last_error);
    DecodedImage image = {};
    uint16_t orientation = ORIENTATION_TOPLEFT;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &image.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &image.height);
    TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation);
    size_t pixel_count = (size_t)image.width * image.height;
    image.orientation = convert_orientation(orientation);
    image.pixels = allocate_zeroed(pixel_count, sizeof *image.pixels);

    SampleLayout layout = read_layout(tiff, is_color);
    if (has_plain_samples(&layout))
        read_samples(tiff, &layout, &image);
    else if (!TIFFReadRGBAImageOriented(tiff, image.width, image.height, image.pixels, orientation, true))
        exit_with_error(last_error);
    if (layout.alpha_sample < 0)
        make_pixels_opaque(image.pixels, pixel_count);
    if (layout.is_premultiplied)
        unpremultiply_pixels(image.pixels, pixel_count);
    TIFFClose(tiff);
    return image;
}
