#include "renderer/image/mark.h"

#include "renderer/base/vec.h"

#include <isa-l/crc.h>
#include <png.h>
#include <stdio.h>

constexpr size_t PNG_IEND_SIZE = 12;
constexpr size_t NPY_MARK_SIZE = 33;
constexpr size_t NPY_NEWLINE_OFFSET = 127;
constexpr size_t ZIP_END_SIZE = 22;
constexpr size_t ZIP_DIRECTORY_SIZE_OFFSET = 12;
constexpr size_t ZIP64_END_SIZE = 56;
constexpr size_t ZIP64_LOCATOR_SIZE = 20;

static void encode_text(uint32_t checksum, uint8_t *mark) {
    char text[MARK_TEXT_SIZE + 1];
    snprintf(text, sizeof text, MARK_TEXT_PREFIX "%08x", checksum);
    memcpy(mark, text, MARK_TEXT_SIZE);
}

// The letter cases of the type mean ancillary, private and unsafe to copy.
static void encode_png_chunk(uint32_t checksum, uint8_t *mark) {
    static const uint8_t HEADER[] = {0, 0, 0, MARK_TEXT_SIZE, 'r', 's', 'T', 'D'};
    encode_text(checksum, mempcpy(mark, HEADER, sizeof HEADER));
    png_save_uint_32(mark + MARK_PNG_SIZE - 4, crc32_gzip_refl(0, mark + 4, 4 + MARK_TEXT_SIZE));
}

static void encode_jpeg_comment(uint32_t checksum, uint8_t *mark) {
    static const uint8_t HEADER[] = {0xFF, 0xFE, 0, 2 + MARK_TEXT_SIZE};
    encode_text(checksum, mempcpy(mark, HEADER, sizeof HEADER));
}

static void encode_riff_chunk(uint32_t checksum, uint8_t *mark) {
    static const uint8_t HEADER[] = {'R', 'S', 'T', 'D', MARK_TEXT_SIZE, 0, 0, 0};
    encode_text(checksum, mempcpy(mark, HEADER, sizeof HEADER));
}

// NumPy rejects additional keys, and other readers reject comments and trailing bytes, but they all skip
// white space. A tab starts the mark, and then stands for each set bit.
static void encode_npy_padding(uint32_t checksum, uint8_t *mark) {
    mark[0] = '\t';
    for (int bit = 0; bit < 32; bit++)
        mark[1 + bit] = checksum >> bit & 1 ? '\t' : ' ';
}

typedef struct MarkLayout {
    const char *signature;
    size_t size;
    size_t offset;       // from the start of the file, or 0 if `trailer_size` gives the position
    size_t trailer_size; // bytes after the mark
    void (*encode)(uint32_t checksum, uint8_t *mark);
} MarkLayout;

static const MarkLayout LAYOUTS[] = {
    [MARK_PNG] = {"\x89PNG", MARK_PNG_SIZE, .trailer_size = PNG_IEND_SIZE, .encode = encode_png_chunk},
    [MARK_JPEG] = {"\xFF\xD8", MARK_JPEG_SIZE, .offset = MARK_JPEG_OFFSET, .encode = encode_jpeg_comment},
    [MARK_WEBP] = {"RIFF", MARK_WEBP_SIZE, .encode = encode_riff_chunk},
    [MARK_NPY] = {"\x93NUMPY", NPY_MARK_SIZE, .offset = NPY_NEWLINE_OFFSET - NPY_MARK_SIZE,
                  .encode = encode_npy_padding},
    [MARK_ZIP] = {"PK\3\4", MARK_ZIP_SIZE, .encode = encode_text},
};

static size_t get_mark_offset(const MarkLayout *layout, size_t file_size) {
    return layout->offset ? layout->offset : file_size - layout->trailer_size - layout->size;
}

// Returns the offset of the central directory in `archive`, which ends where its comment begins.
static size_t find_zip_directory(Bytes archive) {
    if (archive.size < ZIP_END_SIZE + ZIP64_LOCATOR_SIZE)
        return 0;
    const uint8_t *end_record = archive.data + archive.size - ZIP_END_SIZE;
    uint32_t directory_size;
    memcpy(&directory_size, end_record + ZIP_DIRECTORY_SIZE_OFFSET, sizeof directory_size);
    bool is_zip64 = memcmp(end_record - ZIP64_LOCATOR_SIZE, "PK\6\7", 4) == 0;
    size_t size = directory_size + ZIP_END_SIZE + (is_zip64 ? ZIP64_END_SIZE + ZIP64_LOCATOR_SIZE : 0);
    return archive.size - MIN(size, archive.size);
}

static void encode_mark(MarkFormat format, Bytes file, uint8_t *mark) {
    const MarkLayout *layout = &LAYOUTS[format];
    Bytes before = {file.data, get_mark_offset(layout, file.size)};
    Bytes after = bytes_from(file, before.size + layout->size);
    if (format == MARK_ZIP)
        before = bytes_from(before, find_zip_directory(before));
    layout->encode(crc32_gzip_refl(crc32_gzip_refl(0, before.data, before.size), after.data, after.size),
                   mark);
}

void mark_write(MarkFormat format, uint8_t *file, size_t size) {
    encode_mark(format, (Bytes){file, size}, file + get_mark_offset(&LAYOUTS[format], size));
}

bool mark_verify(Bytes file) {
    for (MarkFormat format = 0; format < COUNT_OF(LAYOUTS); format++) {
        const MarkLayout *layout = &LAYOUTS[format];
        if (!bytes_start_with(file, layout->signature) ||
            file.size < layout->offset + layout->size + layout->trailer_size)
            continue;
        uint8_t expected[NPY_MARK_SIZE]; // the longest mark
        encode_mark(format, file, expected);
        return memcmp(file.data + get_mark_offset(layout, file.size), expected, layout->size) == 0;
    }
    return false;
}
