#include "renderer/image/jpeg_encode.h"
#include "tests/support/check.h"

#include <turbojpeg.h>

enum {
    WIDTH = 37,
    HEIGHT = 64 * 9 + 5,
    SIZE = 3 * WIDTH * HEIGHT
}; // more stripes than there are restart markers

static const uint8_t *decoded(Bytes file, Arena *arena) {
    uint8_t *pixels = ARENA_ZEROED(arena, uint8_t, SIZE);
    tjhandle decoder = tjInitDecompress();
    assert_int_equal(tjDecompress2(decoder, file.data, file.size, pixels, WIDTH, 0, HEIGHT, TJPF_RGB, 0), 0);
    tjDestroy(decoder);
    return pixels;
}

TEST(stripes_decode_to_the_pixels_of_a_picture_coded_whole) {
    Image image = {WIDTH, HEIGHT, 3, ARENA_ARRAY(work->arena, uint8_t, SIZE)};
    Random random = {1};
    for (size_t i = 0; i < SIZE; i++)
        image.pixels[i] = i / 400 + random_bits(&random) % 64;
    TaskContext threaded = {work->arena, threads_for_test(work->arena, 3), work->isa};
    for (int quality = 60; quality <= 90; quality += 30) {
        Bytes ours;
        require(jpeg_encode(&image, quality, &threaded, &ours));
        uint8_t *whole = NULL;
        unsigned long size = 0;
        tjhandle encoder = tjInitCompress();
        assert_int_equal(tjCompress2(encoder, image.pixels, WIDTH, 0, HEIGHT, TJPF_RGB, &whole, &size,
                                     quality < 90 ? TJSAMP_420 : TJSAMP_444, quality, TJFLAG_ACCURATEDCT),
                         0);
        assert_memory_equal(decoded(ours, work->arena), decoded((Bytes){whole, size}, work->arena), SIZE);
        tjFree(whole), tjDestroy(encoder);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stripes_decode_to_the_pixels_of_a_picture_coded_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
