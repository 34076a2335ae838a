// Through libjpeg's own interface, since TurboJPEG's cannot be stopped. Each stripe of rows is coded as a
// picture of its own with the same tables, which makes it just what one restart interval of the whole would
// be.
#include "renderer/image/jpeg_encode.h"

#include "renderer/image/mark.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

// From here up, colour is stored for every pixel: halving it would smear the sharp edges of a rendering.
enum { FULL_CHROMA_QUALITY = 90 };
enum { STRIPE_ROWS = 64 }; // whole blocks, with or without that
enum { MARKER_SIZE = 2, START_OF_FRAME = 0xC0, START_OF_SCAN = 0xDA, HEIGHT_AT = 5 };

typedef struct Encoder {
    struct jpeg_compress_struct jpeg; // first, so that a pointer to it is one to the encoder
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    jmp_buf failure;
    const TaskContext *work;
    uint8_t *file;
    size_t capacity;
} Encoder;

static _Noreturn void give_up(j_common_ptr jpeg) { longjmp(((Encoder *)jpeg)->failure, 1); }

static boolean make_room(j_compress_ptr jpeg) {
    Encoder *encoder = (Encoder *)jpeg;
    size_t used = encoder->capacity, guess = (size_t)jpeg->image_width * jpeg->image_height / 8 + 1024;
    encoder->file = arena_grow(encoder->work->arena, encoder->file, &encoder->capacity, used + guess, 1);
    if (!encoder->file)
        give_up((j_common_ptr)jpeg);
    encoder->destination.next_output_byte = encoder->file + used;
    encoder->destination.free_in_buffer = encoder->capacity - used;
    return TRUE;
}

static void begin_file(j_compress_ptr jpeg) { make_room(jpeg); }
static void end_file(j_compress_ptr jpeg) { (void)jpeg; }

static bool write_file(Encoder *encoder, const Image *image, int quality) {
    j_compress_ptr jpeg = &encoder->jpeg;
    if (setjmp(encoder->failure))
        return false;
    jpeg_create_compress(jpeg);
    jpeg->dest = &encoder->destination;
    jpeg->image_width = image->width, jpeg->image_height = image->height;
    jpeg->input_components = image->channels;
    jpeg->in_color_space = image->channels == 4 ? JCS_EXT_RGBX : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    if (quality >= FULL_CHROMA_QUALITY)
        jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    jpeg->restart_in_rows = STRIPE_ROWS / (DCTSIZE * jpeg->comp_info[0].v_samp_factor);
    jpeg_start_compress(jpeg, TRUE);
    while (jpeg->next_scanline < jpeg->image_height) {
        if (is_cancelled(encoder->work))
            return false;
        JSAMPROW row = image->pixels + (size_t)jpeg->next_scanline * image->width * image->channels;
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
    return true;
}

static bool encode_alone(const Image *image, int quality, const TaskContext *work, Bytes *file) {
    Encoder encoder = {.work = work,
                       .destination = {.init_destination = begin_file,
                                       .empty_output_buffer = make_room,
                                       .term_destination = end_file}};
    encoder.jpeg.err = jpeg_std_error(&encoder.errors);
    encoder.errors.error_exit = give_up;
    bool written = write_file(&encoder, image, quality);
    jpeg_destroy_compress(&encoder.jpeg);
    *file = (Bytes){encoder.file, encoder.capacity - encoder.destination.free_in_buffer};
    return written;
}

typedef struct Stripes {
    const Image *image;
    int quality;
    TaskContext work; // in a scratch arena
    Bytes *files;
} Stripes;

static void encode_stripe(void *context, size_t index, unsigned) {
    const Stripes *stripes = context;
    Image stripe = *stripes->image;
    Span rows = chunk_span(index, stripe.height, STRIPE_ROWS);
    stripe.pixels += rows.begin * stripe.width * stripe.channels,
        stripe.height = (int)(rows.end - rows.begin);
    if (!encode_alone(&stripe, stripes->quality, &stripes->work, &stripes->files[index]))
        arena_fail(stripes->work.arena);
}

static size_t segment_size(const uint8_t *segment) { return MARKER_SIZE + (segment[2] << 8 | segment[3]); }

static size_t find_segment(const uint8_t *file, uint8_t marker) {
    size_t at = MARKER_SIZE;
    while (file[at + 1] != marker)
        at += segment_size(file + at);
    return at;
}

// The first head serves all, and each end marker but the last becomes a restart marker.
static bool join_stripes(const Bytes *stripes, size_t count, int height, Arena *arena, Bytes *file) {
    size_t scan = find_segment(stripes->data, START_OF_SCAN),
           head = scan + segment_size(stripes->data + scan), size = head + MARK_JPEG_SIZE;
    for (size_t i = 0; i < count; i++)
        size += stripes[i].size - head;
    uint8_t *data = arena_alloc(arena, size, 1);
    if (!data)
        return false;
    memcpy(data, stripes->data, MARK_JPEG_OFFSET);
    uint8_t *end = mempcpy(data + MARK_JPEG_OFFSET + MARK_JPEG_SIZE, stripes->data + MARK_JPEG_OFFSET,
                           head - MARK_JPEG_OFFSET);
    uint8_t *frame = data + MARK_JPEG_SIZE + find_segment(stripes->data, START_OF_FRAME);
    frame[HEIGHT_AT] = height >> 8, frame[HEIGHT_AT + 1] = height & 0xFF;
    for (size_t i = 0; i < count; i++) {
        end = mempcpy(end, stripes[i].data + head, stripes[i].size - head);
        end[-1] = i + 1 < count ? JPEG_RST0 + i % 8 : JPEG_EOI;
    }
    mark_write(MARK_JPEG, data, size);
    *file = (Bytes){data, size};
    return true;
}

bool jpeg_encode(const Image *image, int quality, const TaskContext *work, Bytes *file) {
    size_t count = chunk_count(image->height, STRIPE_ROWS);
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    Stripes stripes = {image, quality, context_with_arena(work, scratch),
                       scratch ? ARENA_ARRAY(scratch, Bytes, count) : NULL};
    return stripes.files && parallel_for(&stripes.work, count, encode_stripe, &stripes) &&
           join_stripes(stripes.files, count, image->height, work->arena, file);
}
