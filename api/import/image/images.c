#include "api/import/image/images.h"

#include "api/import/common/converter.h"
#include "api/import/image/converted_images.h"
#include "api/import/image/headers.h"
#include "api/import/image/texture_job.h"
#include "renderer/base/vec.h"

typedef struct ImageFormat {
    const char *name; // NULL if the format is not read
    const char *description;
    const char *signature;
    const char *subtype;           // at byte 8; may be NULL
    bool (*recognize)(Bytes file); // a further condition; may be NULL
    Decoder *decode;               // reads only the header if `codec` is set
    ImageCodec codec;
} ImageFormat;

// TGA is last, because it has no signature.
static const ImageFormat FORMATS[] = {
    {"png", "a PNG image", "\x89PNG", .decode = decode_png},
    {"jpeg", "a JPEG image", "\xFF\xD8\xFF", .decode = decode_jpeg},
    {"webp", "a WebP image", "RIFF", "WEBP", .decode = decode_webp},
    {"hdr", "a Radiance HDR image", "#?RADIANCE", .decode = decode_radiance},
    {"hdr", "a Radiance HDR image", "#?RGBE", .decode = decode_radiance},
    {"dds", "a DDS image", "DDS |", .recognize = dds_recognize, .decode = decode_dds},
    {"bmp", "a BMP image", "BM", NULL, bmp_recognize, bmp_read_header, IMAGE_CODEC_BMP},
    {"gif", "a GIF image", "GIF87a", NULL, NULL, gif_read_header, IMAGE_CODEC_GIF},
    {"gif", "a GIF image", "GIF89a", NULL, NULL, gif_read_header, IMAGE_CODEC_GIF},
    {"tiff", "a TIFF image", "", NULL, tiff_recognize, tiff_read_header, IMAGE_CODEC_TIFF},
    {.description = "a Photoshop image", "8BPS"},
    {.description = "a GIMP image", "gimp xcf"},
    {.description = "an OpenEXR image", "v/1\x01"},
    {.description = "a KTX texture", "\xABKTX 11"},
    {.description = "a KTX2 texture", "\xABKTX 20"},
    {.description = "a Basis Universal texture", "sB\x13"},
    {.description = "an AVIF image", "", "avif"},
    {.description = "a HEIF image", "", "heic"},
    {.description = "a HEIF or AVIF image", "", "mif1"},
    {.description = "a JPEG XL image", "\xFF\x0A"},
    {.description = "a JPEG XL or JPEG 2000 image", "", "\r\n\x87\n"},
    {.description = "an SGI image", "\x01\xDA"},
    {.description = "a Maya IFF image", "FOR4"},
    {.description = "a Netpbm image", "P5\n"},
    {.description = "a Netpbm image", "P6\n"},
    {.description = "a QOI image", "qoif"},
    {.description = "a Git LFS pointer, not the file that it stands for", "version https://git-lfs"},
    {"tga", "a TGA image", "", NULL, tga_recognize, tga_read_header, IMAGE_CODEC_TGA},
};

static const ImageFormat *find_format(Bytes file) {
    for (const ImageFormat *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++)
        if (bytes_start_with(file, format->signature) &&
            (!format->subtype || bytes_start_with(bytes_from(file, 8), format->subtype)) &&
            (!format->recognize || format->recognize(file)))
            return format;
    return NULL;
}

const char *image_format(Bytes file) {
    const ImageFormat *format = find_format(file);
    return format ? format->name : NULL;
}

const char *image_describe_format(Bytes file) {
    const ImageFormat *format = find_format(file);
    return format ? format->description : NULL;
}

ImageCodec image_get_codec(Bytes file) {
    const ImageFormat *format = find_format(file);
    return format ? format->codec : IMAGE_CODEC_NONE;
}

static bool is_radiance(const Decoding *decoding) { return decoding->decode == decode_radiance; }

// The decoder's scratch arena has the source of `work->arena`, or the heap if that is NULL.
static bool run_decoder(Decoding *decoding, const TaskContext *work) {
    SCOPED_ARENA scratch = work->arena ? arena_create_beside(work->arena) : arena_create(NULL);
    decoding->work = context_with_arena(work, scratch);
    return scratch ? decoding->decode(decoding) : problem_interrupted(decoding->problem);
}

static uint64_t get_max_side(const Limits *limits) { return MIN(limits->texture_side, MIPMAP_MAX_SIDE); }

bool image_is_too_large(const Decoding *decoding, const Limits *limits) {
    return (uint64_t)MAX(decoding->width, decoding->height) > get_max_side(limits);
}

bool image_read_header(Decoding *decoding, const Limits *limits, const TaskContext *work) {
    const ImageFormat *format = find_format(decoding->file);
    if (!format || !format->name) {
        problem_set(decoding->problem, PROBLEM_UNSUPPORTED,
                    "this is %s; rasterd reads PNG, JPEG, WebP, TGA, BMP, TIFF, GIF, DDS and Radiance HDR",
                    format                ? format->description
                    : decoding->file.size ? "no known image format"
                                          : "an empty file");
        return false;
    }
    decoding->decode = format->decode;
    if (!run_decoder(decoding, work))
        return false;
    if (format->codec && !converter_check_installed(format->description, limits, decoding->problem))
        return false;
    if (image_is_too_large(decoding, limits))
        return problem_set(decoding->problem, PROBLEM_INVALID,
                           "the image is %d by %d pixels, and the limit is %d a side (--max-texture-size)",
                           decoding->width, decoding->height, (int)get_max_side(limits));
    const char *title = strchr(format->description, ' ') + 1;
    if (decoding->width < 1 || decoding->height < 1)
        return problem_set(decoding->problem, PROBLEM_INVALID, "the %s is damaged: it has no pixels", title);
    return decoding->file.size >= decoding->min_file_size ||
           problem_set(decoding->problem, PROBLEM_INVALID, "the %s is damaged: it is cut off", title);
}

bool image_measure(Bytes file, const Limits *limits, int *width, int *height, Problem *problem) {
    Decoding decoding = {.file = file, .problem = problem};
    bool is_valid = image_read_header(&decoding, limits, &(TaskContext){});
    *width = decoding.width, *height = decoding.height;
    return is_valid;
}

// Fills the pixels of `count` images whose headers were read. Sets the problem of each that fails.
static void decode_images(Decoding *const *images, size_t count, const Limits *limits,
                          const TaskContext *work) {
    Decoding *converted[IMAGE_BATCH_MAX_COUNT] = {};
    size_t converted_count = 0;
    for (size_t i = 0; i < count; i++)
        if (image_get_codec(images[i]->file))
            converted[converted_count++] = images[i];
        else
            run_decoder(images[i], work);
    convert_images(converted, converted_count, limits, work);
}

// In-place conversion of decoded rows

enum { ROWS_PER_TASK = 32 };

typedef struct Conversion {
    const Decoding *decoding;
    void (*convert_row)(const struct Conversion *conversion, uint32_t *row);
    float linear[256]; // for each sRGB byte
} Conversion;

static void convert_rows(void *context, size_t index, unsigned) {
    const Conversion *conversion = context;
    Span rows = chunk_span(index, conversion->decoding->height, ROWS_PER_TASK);
    for (size_t y = rows.begin; y < rows.end; y++)
        conversion->convert_row(conversion, decoding_row(conversion->decoding, y));
}

static bool convert_pixels(Conversion *conversion, const TaskContext *work) {
    size_t tasks = chunk_count(conversion->decoding->height, ROWS_PER_TASK);
    return parallel_for(work, tasks, convert_rows, conversion) ||
           problem_interrupted(conversion->decoding->problem);
}

// Iterates from the right, because three floats replace four bytes in place.
static void expand_to_floats(const Conversion *conversion, uint32_t *row) {
    bool rgbe = is_radiance(conversion->decoding);
    for (size_t x = conversion->decoding->width; x--;) {
        uint32_t pixel = row[x];
        for (int channel = 0; channel < 3; channel++) {
            uint8_t byte = pixel >> 8 * channel;
            float value = rgbe ? radiance_value(byte, pixel >> 24) : conversion->linear[byte];
            memcpy(&row[3 * x + channel], &value, sizeof value);
        }
    }
}

static void clip_rgbe_to_srgb(const Conversion *conversion, uint32_t *row) {
    uint8_t *pixel = (uint8_t *)row;
    for (int x = 0; x < conversion->decoding->width; x++, pixel += 4) {
        for (int channel = 0; channel < 3; channel++)
            pixel[channel] = lrintf(255 * srgb_encode(fminf(radiance_value(pixel[channel], pixel[3]), 1)));
        pixel[3] = 255;
    }
}

bool image_decode_hdr(Bytes file, const Limits *limits, const TaskContext *work, HdrImage *image,
                      Problem *problem) {
    Decoding decoding = {.file = file, .problem = problem, .is_color = true};
    if (!image_read_header(&decoding, limits, work))
        return false;
    decoding.stride = (size_t)3 * decoding.width;
    void *pixels = ARENA_ARRAY(work->arena, float, decoding.stride *decoding.height);
    if (!pixels)
        return problem_interrupted(problem);
    decoding.pixels = pixels;
    *image = (HdrImage){decoding.width, decoding.height, pixels};

    Conversion conversion = {.decoding = &decoding, .convert_row = expand_to_floats};
    for (int byte = 0; byte < 256; byte++)
        conversion.linear[byte] = srgb_decode(byte / 255.0);
    decode_images(&(Decoding *){&decoding}, 1, limits, work);
    return !problem->kind && convert_pixels(&conversion, work);
}

// Returns whether `job` has pixels to decode. The alpha of an opaque image needs none.
static bool begin_texture(TextureJob *job, Arena *arena) {
    Decoding *decoding = &job->decoding;
    if (decoding->problem->kind || (job->uses == TEXTURE_ALPHA && !decoding->has_alpha))
        return false;
    const Mipmap *bytes = texture_begin(job->texture, decoding->width, decoding->height, arena);
    if (!bytes)
        return problem_interrupted(decoding->problem);
    decoding->pixels = mipmap_row(bytes, 0, 0);
    decoding->stride = bytes->levels[0].stride;
    decoding->is_color = job->uses & TEXTURE_COLOR;
    return true;
}

static bool finish_texture(const TextureJob *job, const TaskContext *work) {
    const Decoding *decoding = &job->decoding;
    if (decoding->problem->kind || !decoding->pixels)
        return false;
    Conversion clipping = {.decoding = decoding, .convert_row = clip_rgbe_to_srgb};
    if (is_radiance(decoding) && !convert_pixels(&clipping, work))
        return false;
    return texture_finish(job->texture, job->uses, decoding->has_alpha, work) ||
           problem_interrupted(decoding->problem);
}

void texture_jobs_run(TextureJob *const *jobs, size_t count, const Limits *limits, const TaskContext *work) {
    Decoding *images[IMAGE_BATCH_MAX_COUNT] = {};
    size_t image_count = 0;
    for (size_t i = 0; i < count; i++)
        if (begin_texture(jobs[i], work->arena))
            images[image_count++] = &jobs[i]->decoding;
    decode_images(images, image_count, limits, work);
    for (size_t i = 0; i < count; i++)
        if (!finish_texture(jobs[i], work))
            *jobs[i]->texture = (Texture){};
}

bool image_decode_texture(Bytes file, unsigned uses, const Limits *limits, const TaskContext *work,
                          Texture *texture, Problem *problem) {
    TextureJob job = {{.file = file, .problem = problem}, uses, texture};
    *texture = (Texture){};
    if (image_read_header(&job.decoding, limits, work))
        texture_jobs_run(&(TextureJob *){&job}, 1, limits, work);
    return !problem->kind;
}
