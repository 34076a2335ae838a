// libpng knows nothing of animation, so the chunks are laid out here, as PNG's third edition has them.
#include "renderer/image/png_splice.h"

#include "renderer/image/mark.h"

#include <isa-l/crc.h>
#include <math.h>
#include <png.h>

enum {
    CHUNK_FRAME = 12,                 // length, type and CRC
    HEAD_SIZE = 8 + CHUNK_FRAME + 13, // the signature and IHDR
    WIDTH_AND_HEIGHT = 16,            // where the head has them
    FRAME_CONTROL_SIZE = 26,
};

// Its data is in two runs. Returns where the chunk ends.
static uint8_t *put_chunk(uint8_t *at, const char type[4], Bytes first, Bytes second) {
    png_save_uint_32(at, first.size + second.size);
    uint8_t *end =
        mempcpy(mempcpy(mempcpy(at + 4, type, 4), first.data, first.size), second.data, second.size);
    png_save_uint_32(end, crc32_gzip_refl(0, at + 4, end - (at + 4)));
    return end + 4;
}

bool png_annotate(Bytes *file, const char *keyword, const char *text, Arena *arena) {
    Bytes key = {(const uint8_t *)keyword, strlen(keyword) + 1},
          value = {(const uint8_t *)text, strlen(text)};
    size_t size = file->size + CHUNK_FRAME + key.size + value.size;
    uint8_t *copy = ARENA_ARRAY(arena, uint8_t, size);
    if (!copy)
        return false;
    uint8_t *at = put_chunk(mempcpy(copy, file->data, HEAD_SIZE), "tEXt", key, value);
    memcpy(at, file->data + HEAD_SIZE, file->size - HEAD_SIZE);
    mark_write(MARK_PNG, copy, size);
    *file = (Bytes){copy, size};
    return true;
}

// Takes the data of the next IDAT chunk. Returns false at a chunk of another type.
static bool take_data(Bytes *chunks, Bytes *data) {
    if (!bytes_start_with(bytes_from(*chunks, 4), "IDAT"))
        return false;
    *data = (Bytes){chunks->data + 8, png_get_uint_32(chunks->data)};
    *chunks = bytes_from(*chunks, CHUNK_FRAME + data->size);
    return true;
}

// The frame covers the canvas, and replaces what was there.
static uint8_t *put_frame_control(uint8_t *at, uint32_t sequence, Bytes frame, double fps) {
    uint8_t control[FRAME_CONTROL_SIZE] = {};
    png_save_uint_32(control, sequence);
    memcpy(control + 4, frame.data + WIDTH_AND_HEIGHT, 8);
    png_save_uint_16(control + 20, 100);
    png_save_uint_16(control + 22, lround(100 * fps));
    return put_chunk(at, "fcTL", (Bytes){control, sizeof control}, (Bytes){control, 0});
}

bool png_animate(const Bytes *frames, size_t count, double fps, const TaskContext *work, Bytes *file) {
    size_t bound = HEAD_SIZE + CHUNK_FRAME + 8 + MARK_PNG_SIZE + CHUNK_FRAME;
    for (size_t i = 0; i < count; i++) {
        bound += CHUNK_FRAME + FRAME_CONTROL_SIZE;
        for (Bytes chunks = bytes_from(frames[i], HEAD_SIZE), data; take_data(&chunks, &data);)
            bound += CHUNK_FRAME + 4 + data.size;
    }
    uint8_t *start = ARENA_ARRAY(work->arena, uint8_t, bound), numbers[8] = {};
    if (!start)
        return false;
    Bytes nothing = {numbers, 0};
    png_save_uint_32(numbers, count);
    uint8_t *at = put_chunk(mempcpy(start, frames->data, HEAD_SIZE), "acTL", (Bytes){numbers, 8}, nothing);
    for (uint32_t i = 0, sequence = 0; i < count && !is_cancelled(work); i++) {
        at = put_frame_control(at, sequence++, frames[i], fps);
        for (Bytes chunks = bytes_from(frames[i], HEAD_SIZE), data; take_data(&chunks, &data);) {
            if (i == 0) {
                at = put_chunk(at, "IDAT", data, nothing);
                continue;
            }
            png_save_uint_32(numbers, sequence++);
            at = put_chunk(at, "fdAT", (Bytes){numbers, 4}, data);
        }
    }
    *file = (Bytes){start, put_chunk(at + MARK_PNG_SIZE, "IEND", nothing, nothing) - start};
    mark_write(MARK_PNG, start, file->size);
    return !is_cancelled(work);
}
