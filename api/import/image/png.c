// libpng reads every header, and the pixels of any file. The usual texture (8-bit RGB or RGBA, not
// interlaced) takes a short cut through ISA-L and our own unfiltering, which is several times as fast.
// Should the short cut find anything amiss, libpng has the last word.
#include "api/import/image/decoder.h"

#include "renderer/base/vec.h"
#include "renderer/image/png_filter.h"
#include "renderer/image/png_memory.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

enum {
    CHUNK_HEAD = 8, // length and type
    CHUNK_CRC = 4,
    BAND_BYTES = 256 << 10, // inflated at a time
    SLICE_BYTES = 64 << 10, // read between two looks for a stop, since empty blocks fill no band
    DEFLATE_BEST_RATIO = 1032,
};

// The short cut

typedef struct Inflater {
    struct inflate_state state;
    Bytes data;   // what is left of the current chunk
    Bytes chunks; // those after it
    const TaskContext *work;
} Inflater;

static bool next_data_chunk(Inflater *inflater) {
    Bytes chunk = inflater->chunks;
    if (chunk.size < CHUNK_HEAD + CHUNK_CRC || !bytes_start_with(bytes_from(chunk, 4), "IDAT"))
        return false;
    size_t size = png_get_uint_32(chunk.data);
    if (size > chunk.size - CHUNK_HEAD - CHUNK_CRC ||
        crc32_gzip_refl(0, chunk.data + 4, 4 + size) != png_get_uint_32(chunk.data + CHUNK_HEAD + size))
        return false;
    inflater->data = (Bytes){chunk.data + CHUNK_HEAD, size};
    inflater->chunks = bytes_from(chunk, CHUNK_HEAD + size + CHUNK_CRC);
    return true;
}

static bool next_slice(Inflater *inflater) {
    if (inflater->data.size == 0 && !next_data_chunk(inflater))
        return false;
    inflater->state.next_in = (uint8_t *)inflater->data.data;
    inflater->state.avail_in = MIN(inflater->data.size, SLICE_BYTES);
    inflater->data = bytes_from(inflater->data, SLICE_BYTES);
    return true;
}

static bool inflate_band(Inflater *inflater, uint8_t *band, size_t size) {
    struct inflate_state *state = &inflater->state;
    state->next_out = band, state->avail_out = size;
    while (!is_cancelled(inflater->work) && isal_inflate(state) == ISAL_DECOMP_OK) {
        if (state->avail_out == 0)
            return true;
        if (state->avail_in > 0 || !next_slice(inflater))
            break;
    }
    return false;
}

// One band is unfiltered while the next is inflated.
typedef struct Relay {
    const Decoding *decoding;
    Inflater *inflater;
    int channels;
    size_t row_size, band_rows, step;
    uint8_t *bands[2];
    const uint32_t *above;
    bool inflated, unfiltered; // so far
} Relay;

static bool unfilter_band(Relay *relay, const uint8_t *band, Span rows) {
    const Decoding *decoding = relay->decoding;
    PngUnfilter *unfilter = KERNEL_FOR(decoding->work.isa, png_unfilter);
    for (size_t y = rows.begin; y < rows.end; y++, band += relay->row_size) {
        uint32_t *row = decoding_row(decoding, y);
        if (!unfilter(band, decoding->width, relay->channels, relay->above, row))
            return false;
        relay->above = row;
    }
    return true;
}

static void run_stage(void *context, size_t stage, unsigned) {
    Relay *relay = context;
    size_t band = relay->step - stage, height = relay->decoding->height;
    if (relay->step < stage || band * relay->band_rows >= height)
        return;
    Span rows = chunk_span(band, height, relay->band_rows);
    if (stage == 0)
        relay->inflated =
            inflate_band(relay->inflater, relay->bands[band % 2], (rows.end - rows.begin) * relay->row_size);
    else
        relay->unfiltered = unfilter_band(relay, relay->bands[band % 2], rows);
}

static bool read_rows_quickly(const Decoding *decoding, Bytes chunks, int channels) {
    const TaskContext *work = &decoding->work;
    Inflater *inflater = ARENA_ARRAY(work->arena, Inflater, 1);
    Relay relay = {decoding,
                   inflater,
                   channels,
                   filtered_row_size(decoding->width, channels),
                   .above = ARENA_ZEROED(work->arena, uint32_t, decoding->width),
                   .inflated = true,
                   .unfiltered = true};
    relay.band_rows = MIN(chunk_count(BAND_BYTES, relay.row_size), (size_t)decoding->height);
    for (size_t i = 0; i < COUNT_OF(relay.bands); i++)
        relay.bands[i] =
            ARENA_ZEROED(work->arena, uint8_t, relay.band_rows *relay.row_size + UNFILTER_OVERREAD);
    if (!inflater || arena_failed(work->arena))
        return false;
    isal_inflate_init(&inflater->state);
    inflater->state.crc_flag = ISAL_ZLIB;
    inflater->data = (Bytes){}, inflater->chunks = chunks, inflater->work = work;
    bool going = next_slice(inflater);
    for (; going && relay.step <= chunk_count(decoding->height, relay.band_rows); relay.step++)
        going = parallel_for(work, 2, run_stage, &relay) && relay.inflated && relay.unfiltered;
    return going;
}

// Through libpng

typedef struct Reader {
    Decoding *decoding;
    size_t position;
} Reader;

static void fail(png_structp png, png_const_charp message) {
    const Decoding *decoding = png_get_error_ptr(png);
    if (is_cancelled(&decoding->work) || arena_failed(decoding->work.arena))
        problem_interrupted(decoding->problem);
    else
        decoding_damaged(decoding, "PNG", message);
    png_longjmp(png, 1);
}

static void read_bytes(png_structp png, png_bytep to, size_t size) {
    Reader *reader = png_get_io_ptr(png);
    Bytes rest = bytes_from(reader->decoding->file, reader->position);
    if (size > rest.size || is_cancelled(&reader->decoding->work))
        png_error(png, "it is cut off");
    memcpy(to, rest.data, size);
    reader->position += size;
}

static void read_rows(png_structp png, png_infop info, const Decoding *decoding) {
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xFF, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < decoding->height; y++) {
            if (is_cancelled(&decoding->work))
                png_error(png, "stopped");
            png_read_row(png, (png_bytep)decoding_row(decoding, y), NULL);
        }
}

static void read_file(png_structp png, png_infop info, Reader *reader) {
    Decoding *decoding = reader->decoding;
    png_set_read_fn(png, reader, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX,
                        PNG_UINT_31_MAX); // the caller has its own, with a better message
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); // skips text, gamma and profiles
    png_read_info(png, info);

    bool keyed = png_get_valid(png, info, PNG_INFO_tRNS);
    int type = png_get_color_type(png, info);
    decoding->width = png_get_image_width(png, info);
    decoding->height = png_get_image_height(png, info);
    decoding->has_alpha = keyed || (type & PNG_COLOR_MASK_ALPHA);
    decoding->min_file_size = png_get_rowbytes(png, info) / (double)DEFLATE_BEST_RATIO * decoding->height;
    if (!decoding->pixels)
        return;

    bool usual = (type == PNG_COLOR_TYPE_RGB || type == PNG_COLOR_TYPE_RGBA) && !keyed &&
                 png_get_bit_depth(png, info) == 8 && png_get_interlace_type(png, info) == PNG_INTERLACE_NONE;
    Bytes chunks = bytes_from(decoding->file, reader->position - CHUNK_HEAD);
    if (!usual || !read_rows_quickly(decoding, chunks, png_get_channels(png, info)))
        read_rows(png, info, decoding);
}

bool decode_png(Decoding *decoding) {
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, decoding, fail, png_warning_ignore,
                                               PNG_MEMORY_FROM(decoding->work.arena));
    png_infop info = png_create_info_struct(png);
    if (!info)
        return problem_interrupted(decoding->problem);
    if (setjmp(png_jmpbuf(png)))
        return false;
    read_file(png, info, &(Reader){.decoding = decoding});
    return true;
}
