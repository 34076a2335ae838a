// Each stripe of rows is deflated on its own and ends on a byte boundary, so the stripes laid end to end are
// one zlib stream. Each is an IDAT chunk too, which lets its CRC be computed in parallel with the others'.
#include "renderer/image/png_encode.h"

#include "renderer/image/deflate.h"
#include "renderer/image/mark.h"
#include "renderer/image/png_filter.h"
#include "renderer/image/png_memory.h"

enum {
    STRIPE_BYTES = 128 << 10, // before deflating; a stripe stays in the cache
    CHUNK_FRAME = 12,         // length, type and CRC
    HEAD_SIZE = 8 + CHUNK_FRAME + 13,
    ADLER_SIZE = 4,
};

typedef struct Stripe {
    uint8_t *deflated;
    size_t size, filtered_size;
    uint32_t adler; // of the filtered bytes
    size_t offset;  // of its chunk in the file
} Stripe;

typedef struct Scratch {
    Deflater deflater;
    uint8_t buffers[]; // a stripe as filtered, then as deflated
} Scratch;

typedef struct Encoder {
    const Image *image;
    TaskContext work; // in the scratch arena
    size_t row_size, stripe_rows, stripe_count;
    Stripe *stripes;
    Scratch **scratches; // one for each worker, made when it first takes a stripe
    uint8_t *file;
} Encoder;

static void deflate_stripe(void *context, size_t index, unsigned worker) {
    static const uint8_t ZLIB_HEADER[] = {0x78, 0x01}; // a window of 32 KiB, and the fastest level
    Encoder *encoder = context;
    size_t full_size = encoder->stripe_rows * encoder->row_size;
    if (!encoder->scratches[worker])
        encoder->scratches[worker] =
            arena_alloc(encoder->work.arena, 1,
                        sizeof(Scratch) + full_size + sizeof ZLIB_HEADER + deflated_bound(full_size));
    Scratch *scratch = encoder->scratches[worker];
    if (!scratch)
        return;

    Span rows = chunk_span(index, encoder->image->height, encoder->stripe_rows);
    Stripe *stripe = &encoder->stripes[index];
    uint8_t *filtered = scratch->buffers, *deflated = filtered + full_size;
    KERNEL_FOR(encoder->work.isa, png_filter)(encoder->image, rows, filtered);
    stripe->filtered_size = (rows.end - rows.begin) * encoder->row_size;
    stripe->adler = isal_adler32(1, filtered, stripe->filtered_size);

    size_t head = index == 0 ? sizeof ZLIB_HEADER : 0;
    size_t size = deflate_piece(&scratch->deflater, (Bytes){filtered, stripe->filtered_size},
                                index + 1 == encoder->stripe_count, &encoder->work,
                                mempcpy(deflated, ZLIB_HEADER, head));
    stripe->size = head + size;
    stripe->deflated = size ? arena_copy(encoder->work.arena, deflated, stripe->size, 1) : NULL;
}

// The Adler-32 of all stripes from that of each (RFC 1950, section 8.2).
static uint32_t joined_adler(const Encoder *encoder) {
    enum { MODULUS = 65521 };
    uint64_t bytes = 1, sums = 0;
    for (size_t i = 0; i < encoder->stripe_count; i++) {
        const Stripe *stripe = &encoder->stripes[i];
        uint64_t carried = bytes + MODULUS - 1;
        sums = (sums + (stripe->adler >> 16) + carried * stripe->filtered_size) % MODULUS;
        bytes = (carried + (stripe->adler & 0xFFFF)) % MODULUS;
    }
    return sums << 16 | bytes;
}

static void append(png_structp png, png_bytep bytes, size_t size) {
    uint8_t **end = png_get_io_ptr(png);
    *end = mempcpy(*end, bytes, size);
}

static void write_head(png_structp png, const Image *image) {
    static const uint8_t types[] = {[PNG_GREY16] = PNG_COLOR_TYPE_GRAY,
                                    [3] = PNG_COLOR_TYPE_RGB,
                                    [4] = PNG_COLOR_TYPE_RGBA,
                                    [PNG_RGB16] = PNG_COLOR_TYPE_RGB};
    bool wide = image->channels == PNG_GREY16 || image->channels == PNG_RGB16;
    uint8_t header[13] = {[8] = wide ? 16 : 8, [9] = types[image->channels]};
    png_save_uint_32(header, image->width);
    png_save_uint_32(header + 4, image->height);
    png_write_sig(png);
    png_write_chunk(png, (png_const_bytep) "IHDR", header, sizeof header);
}

// libpng raises no error here: the chunks are small, and their room is there.
static void write_stripe(void *context, size_t index, unsigned) {
    const Encoder *encoder = context;
    const Stripe *stripe = &encoder->stripes[index];
    png_structp png = png_create_write_struct_2(PNG_LIBPNG_VER_STRING, NULL, NULL, png_warning_ignore,
                                                PNG_MEMORY_FROM(encoder->work.arena));
    if (!png)
        return;
    uint8_t *end = encoder->file + (index == 0 ? 0 : stripe->offset);
    png_set_write_fn(png, &end, append, NULL);
    if (index == 0)
        write_head(png, encoder->image);
    png_write_chunk(png, (png_const_bytep) "IDAT", stripe->deflated, stripe->size);
    if (index + 1 == encoder->stripe_count) {
        uint8_t adler[ADLER_SIZE];
        png_save_uint_32(adler, joined_adler(encoder));
        png_write_chunk(png, (png_const_bytep) "IDAT", adler, sizeof adler);
        end += MARK_PNG_SIZE;
        png_write_chunk(png, (png_const_bytep) "IEND", NULL, 0);
    }
}

static bool encode(Encoder *encoder, Arena *arena, Bytes *file) {
    const TaskContext *work = &encoder->work;
    encoder->stripes = ARENA_ZEROED(work->arena, Stripe, encoder->stripe_count);
    encoder->scratches = ARENA_ZEROED(work->arena, Scratch *, get_thread_count(work));
    if (arena_failed(work->arena) || !parallel_for(work, encoder->stripe_count, deflate_stripe, encoder))
        return false;

    size_t size = HEAD_SIZE;
    for (size_t i = 0; i < encoder->stripe_count; i++) {
        if (!encoder->stripes[i].deflated)
            return false;
        encoder->stripes[i].offset = size;
        size += CHUNK_FRAME + encoder->stripes[i].size;
    }
    size += CHUNK_FRAME + ADLER_SIZE + MARK_PNG_SIZE + CHUNK_FRAME;
    encoder->file = ARENA_ARRAY(arena, uint8_t, size);
    *file = (Bytes){encoder->file, size};
    if (!encoder->file || !parallel_for(work, encoder->stripe_count, write_stripe, encoder))
        return false;
    mark_write(MARK_PNG, encoder->file, size);
    return true;
}

bool png_encode(const Image *image, const TaskContext *work, Bytes *file) {
    Encoder encoder = {.image = image,
                       .work = context_with_arena(work, arena_create_beside(work->arena)),
                       .row_size = filtered_row_size(image->width, image->channels)};
    encoder.stripe_rows = chunk_count(STRIPE_BYTES, encoder.row_size);
    encoder.stripe_count = chunk_count(image->height, encoder.stripe_rows);
    bool encoded = encoder.work.arena && encode(&encoder, work->arena, file);
    arena_destroy(encoder.work.arena);
    return encoded;
}
