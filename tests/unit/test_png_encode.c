#include "tests/support/check.h"

#include "renderer/base/vec.h"
#include "renderer/image/deflate.h"
#include "renderer/image/png_encode.h"
#include "tests/support/scarcity.h"

#include <png.h>
#include <sys/mman.h>

typedef enum Content { NOISE, FLAT, COLUMNS, ROWS, SHADED, CONTENT_COUNT } Content;

static uint8_t content_byte(Content content, unsigned x, unsigned y, int channel, Random *random) {
    switch (content) {
    case NOISE:
        return random_bits(random);
    case COLUMNS:
        return x * x * 7 + channel;
    case ROWS:
        return y * y * 7 + channel;
    case SHADED:
        return 128 + 100 * sin(0.03 * x + channel) * cos(0.02 * y) + random_between(random, 0, 2);
    default:
        return 0;
    }
}

static Image make_image(int width, int height, int channels, Content content, Arena *arena) {
    Image image = {width, height, channels, arena_alloc(arena, (size_t)width * height, channels)};
    require(image.pixels);
    Random random = {width};
    for (int i = 0; i < width * height * channels; i++)
        image.pixels[i] =
            content_byte(content, i / channels % width, i / channels / width, i % channels, &random);
    return image;
}

static Bytes encode(const Image *image, const TaskContext *work) {
    Bytes file;
    require(png_encode(image, work, &file));
    return file;
}

// libpng checks the CRCs and the Adler-32 too.
static void assert_reads_back(const Image *image, Bytes file, Arena *arena) {
    png_image read = {.version = PNG_IMAGE_VERSION};
    require(png_image_begin_read_from_memory(&read, file.data, file.size));
    assert_int_equal(read.width, image->width);
    assert_int_equal(read.height, image->height);
    assert_int_equal(read.format, image->channels == 4 ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB);
    size_t size = (size_t)image->width * image->height * image->channels;
    uint8_t *pixels = ARENA_ARRAY(arena, uint8_t, size);
    require(png_image_finish_read(&read, NULL, pixels, 0, NULL));
    assert_string_equal(read.message, "");
    assert_memory_equal(pixels, image->pixels, size);
    assert_memory_equal(file.data + file.size - 12, "\0\0\0\0IEND\xAE\x42\x60\x82", 12);
}

TEST(libpng_reads_back_every_size_and_content) {
    static const int sizes[][2] = {{1, 1}, {1, 300}, {9, 2}, {11, 5}, {12, 7}, {333, 270}, {50000, 3}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (int channels = 3; channels <= 4; channels++)
            for (Content content = 0; content < CONTENT_COUNT; content++) {
                Image image = make_image(sizes[i][0], sizes[i][1], channels, content, work->arena);
                assert_reads_back(&image, encode(&image, work), work->arena);
            }
}

TEST(bytes_do_not_depend_on_threads_or_instruction_set) {
    for (Content content = 0; content < CONTENT_COUNT; content++) {
        Image image = make_image(517, 400, 3 + content % 2, content, work->arena);
        Bytes expected = encode(&image, work);
        for (Isa isa = 0; isa < ISA_COUNT && isa_available(isa); isa++) {
            Bytes file = encode(&image, &(TaskContext){work->arena, threads_for_test(work->arena, 3), isa});
            assert_int_equal(file.size, expected.size);
            assert_memory_equal(file.data, expected.data, file.size);
        }
    }
}

TEST(files_are_nearly_as_small_as_libpngs) {
    Image image = make_image(512, 256, 4, SHADED, work->arena);
    png_image written = {
        .version = PNG_IMAGE_VERSION, .width = 512, .height = 256, .format = PNG_FORMAT_RGBA};
    png_alloc_size_t size = 0;
    require(png_image_write_get_memory_size(written, size, 0, image.pixels, 0, NULL));
    assert_in_range(encode(&image, work).size, 1, 1.3 * size);
}

TEST(a_stopped_or_starved_encoder_gives_up) {
    Image image = make_image(300, 300, 3, SHADED, work->arena);
    Bytes file;
    assert_false(png_encode(
        &image, &(TaskContext){work->arena, threads_stopping_after(work->arena, 1), work->isa}, &file));
    bool encoded = false;
    for (int blocks = 1; !encoded; blocks++) {
        TaskContext starved = context_with_arena(work, arena_refusing_after(work->arena, blocks));
        encoded = png_encode(&image, &starved, &file);
        if (encoded)
            assert_reads_back(&image, file, work->arena);
        arena_destroy(starved.arena);
    }
}

// What ISA-L can let in is a 13-bit hash of the address's bits from 16 on. It shows where a piece's first
// bytes come again.
TEST(bytes_do_not_depend_on_where_the_scratch_lies) {
    enum { PLACES = 1 << 13, APART = 1 << 16, SIZE = 400 };
    uint8_t piece[SIZE], first[2 * SIZE + 1024], later[sizeof first];
    Random random = {5};
    for (int i = 0; i < SIZE; i++)
        piece[i] = i >= 43 && i < 60 ? piece[i - 40] : random_bits(&random) % 64;
    size_t span = (size_t)PLACES * APART + sizeof(Deflater), size = 0;
    char *places =
        mmap(NULL, span, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(places != MAP_FAILED);
    for (size_t i = 0; i < PLACES; i++) {
        size_t now = deflate_piece((Deflater *)(places + i * APART), (Bytes){piece, SIZE}, true, work,
                                   i ? later : first);
        size = i ? size : now;
        assert_true(now > 0 && now == size && (i == 0 || memcmp(first, later, size) == 0));
        madvise(places + i * APART, APART, MADV_DONTNEED);
    }
    munmap(places, span);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libpng_reads_back_every_size_and_content),
        cmocka_unit_test(bytes_do_not_depend_on_threads_or_instruction_set),
        cmocka_unit_test(bytes_do_not_depend_on_where_the_scratch_lies),
        cmocka_unit_test(files_are_nearly_as_small_as_libpngs),
        cmocka_unit_test(a_stopped_or_starved_encoder_gives_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
