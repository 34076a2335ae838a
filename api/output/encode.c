#include "api/output/encode.h"

#include "api/output/metadata.h"
#include "renderer/base/spans.h"
#include "renderer/image/jpeg_encode.h"
#include "renderer/image/mark.h"
#include "renderer/image/png_encode.h"
#include "renderer/image/png_splice.h"
#include "renderer/image/webp_encode.h"

#include <stdio.h>

enum { PIXELS_PER_TASK = 1 << 16, SRGB_STEPS = 4096, LARGEST_SAMPLE = 65535 };

const char *format_media_type(Format format) {
    static const char *const types[] = {[FORMAT_PNG] = "image/png",
                                        [FORMAT_JPEG] = "image/jpeg",
                                        [FORMAT_WEBP] = "image/webp",
                                        [FORMAT_NPY] = "application/x-npy"};
    return types[format];
}

typedef struct Extent {
    float low, high;
} Extent;

// A plane on its way to an image.
typedef struct Conversion {
    const Raster *plane;
    size_t pixels;
    Image image;
    Extent *extents; // one for each task
    Scale scale;
    uint8_t srgb[SRGB_STEPS + 1]; // by the square root of the linear value
} Conversion;

static void find_extent(void *context, size_t index, unsigned) {
    const Conversion *job = context;
    const float *values = job->plane->values;
    Span span = chunk_span(index, job->pixels, PIXELS_PER_TASK);
    Extent extent = {0, 0};
    for (size_t i = span.begin * job->plane->channels; i < span.end * job->plane->channels; i++)
        extent = (Extent){MIN(values[i], extent.low), MAX(values[i], extent.high)};
    job->extents[index] = extent;
}

// Spans the plane's values, and has a sample for exactly 0, which is what an empty pixel holds.
static bool choose_scale(Conversion *job, const TaskContext *work) {
    size_t tasks = chunk_count(job->pixels, PIXELS_PER_TASK);
    job->extents = ARENA_ARRAY(work->arena, Extent, tasks);
    if (!job->extents || !parallel_for(work, tasks, find_extent, job))
        return false;
    double low = 0, high = 0;
    for (size_t i = 0; i < tasks; i++)
        low = fmin(low, job->extents[i].low), high = fmax(high, job->extents[i].high);
    double scale = high > low ? (high - low) / (LARGEST_SAMPLE - 1) : 1;
    job->scale = (Scale){scale, floor(low / scale) * scale};
    return true;
}

// Rounded, and 0 for what is not a number.
static unsigned level(double value, unsigned most) {
    return value > 0 ? (unsigned)MIN(value + 0.5, most) : 0;
}

static void convert_pixel(const Conversion *job, const float *from, uint8_t *to) {
    switch (job->plane->pass->coding) {
    case CODING_COLOR:
        for (int i = 0; i < 3; i++)
            to[i] = job->srgb[level(sqrtf(from[i]) * SRGB_STEPS, SRGB_STEPS)];
        return;
    case CODING_DIRECTION:
        for (int i = 0, seen = from[0] != 0 || from[1] != 0 || from[2] != 0; i < 3; i++)
            to[i] = seen ? level((from[i] + 1) * 127.5, 255) : 0;
        return;
    case CODING_NUMBER: {
        uint32_t number;
        memcpy(&number, from, sizeof number);
        to[0] = number >> 16, to[1] = number >> 8, to[2] = number;
        return;
    }
    default:
        for (int i = 0; i < job->image.channels / 2; i++, to += 2) {
            double value = i < job->plane->channels ? from[i] : 0;
            unsigned sample = level((value - job->scale.offset) / job->scale.scale, LARGEST_SAMPLE);
            to[0] = sample >> 8, to[1] = sample;
        }
    }
}

static void convert_pixels(void *context, Span span) {
    const Conversion *job = context;
    for (size_t i = span.begin; i < span.end; i++)
        convert_pixel(job, (const float *)job->plane->values + i * job->plane->channels,
                      job->image.pixels + i * job->image.channels);
}

static bool image_of_plane(const Raster *plane, const TaskContext *work, Image *image, Scale *scale) {
    Coding coding = plane->pass->coding;
    int pixel_size = coding != CODING_MEASURE ? 3 : plane->channels == 1 ? PNG_GREY16 : PNG_RGB16;
    Conversion job = {.plane = plane, .pixels = (size_t)plane->width * plane->height};
    *image = job.image =
        (Image){plane->width, plane->height, pixel_size, arena_alloc(work->arena, job.pixels, pixel_size)};
    for (int i = 0; coding == CODING_COLOR && i <= SRGB_STEPS; i++)
        job.srgb[i] = level(255 * srgb_encode((double)i * i / SRGB_STEPS / SRGB_STEPS), 255);
    if (!image->pixels || (coding == CODING_MEASURE && !choose_scale(&job, work)))
        return false;
    *scale = job.scale;
    return for_each_span(work, job.pixels, PIXELS_PER_TASK, convert_pixels, &job);
}

// NumPy's format 1.0: a Python literal, padded so that the values are aligned.
static bool npy_encode(const Raster *raster, Arena *arena, Bytes *file) {
    Coding coding = raster->pass->coding;
    char literal[NPY_HEAD_SIZE], channels[16] = "";
    if (raster->channels > 1)
        snprintf(channels, sizeof channels, ", %d", raster->channels);
    snprintf(literal, sizeof literal, "{'descr': '%s', 'fortran_order': False, 'shape': (%d, %d%s), }",
             coding == CODING_PICTURE  ? "|u1"
             : coding == CODING_NUMBER ? "<u4"
                                       : "<f4",
             raster->height, raster->width, channels);
    size_t size = raster_row_size(raster) * raster->height;
    uint8_t *bytes = ARENA_ARRAY(arena, uint8_t, NPY_HEAD_SIZE + size);
    if (!bytes)
        return false;
    static const uint8_t magic[NPY_MAGIC_SIZE] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEAD_SIZE - NPY_MAGIC_SIZE, 0};
    memset(bytes, ' ', NPY_HEAD_SIZE);
    mempcpy(mempcpy(bytes, magic, NPY_MAGIC_SIZE), literal, strlen(literal));
    bytes[NPY_HEAD_SIZE - 1] = '\n';
    memcpy(bytes + NPY_HEAD_SIZE, raster->values, size);
    mark_write(MARK_NPY, bytes, NPY_HEAD_SIZE + size);
    *file = (Bytes){bytes, NPY_HEAD_SIZE + size};
    return true;
}

// A file that is saved without the answer's headers still tells its scale.
static bool note_scale(Bytes *file, Scale scale, Arena *arena) {
    Writer writer = {.arena = arena};
    report_scale(&writer, scale);
    return !writer.failed && png_annotate(file, "Rasterd-Scale", writer.text, arena);
}

bool raster_encode(const Raster *raster, const Output *output, const TaskContext *work, Bytes *file,
                   Scale *scale) {
    *scale = (Scale){};
    Format format = output_format_of(output, raster->pass);
    if (format == FORMAT_NPY)
        return npy_encode(raster, work->arena, file);
    Image image = {raster->width, raster->height, raster->channels, raster->values};
    if (raster->pass->coding != CODING_PICTURE && !image_of_plane(raster, work, &image, scale))
        return false;
    if (format != FORMAT_PNG)
        return (format == FORMAT_JPEG ? jpeg_encode : webp_encode)(&image, output->quality, work, file);
    return png_encode(&image, work, file) && (scale->scale == 0 || note_scale(file, *scale, work->arena));
}
