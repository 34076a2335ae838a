#include "renderer/base/vec.h"
#include "renderer/image/jpeg_encode.h"
#include "renderer/image/mark.h"
#include "renderer/image/png_encode.h"
#include "renderer/image/webp_encode.h"
#include "tests/support/check.h"

#include <stdlib.h>

constexpr int SIDE = 5;

// The copy has no slack, so that the address sanitizer sees a read past its end.
static bool verify_copy(Bytes file, size_t flipped_offset) {
    uint8_t *copy = malloc(MAX(file.size, 1));
    require(copy);
    memcpy(copy, file.data, file.size);
    if (flipped_offset < file.size)
        copy[flipped_offset] ^= 1 << flipped_offset % 8;
    bool is_marked = mark_verify((Bytes){copy, file.size});
    free(copy);
    return is_marked;
}

TEST(any_flipped_bit_or_truncation_invalidates_the_mark) {
    uint8_t pixels[3 * SIDE * SIDE];
    Random random = {1};
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = random_bits(&random);
    Image image = {SIDE, SIDE, 3, pixels};
    Bytes files[3];
    require(png_encode(&image, work, &files[0]) && jpeg_encode(&image, 90, work, &files[1]) &&
            webp_encode(&image, 90, work, &files[2]));
    for (const Bytes *file = files; file < files + COUNT_OF(files); file++) {
        assert_true(verify_copy(*file, SIZE_MAX));
        for (size_t offset = 0; offset < file->size; offset++) {
            assert_false(verify_copy(*file, offset));
            assert_false(verify_copy((Bytes){file->data, offset}, SIZE_MAX));
        }
    }
}

TEST(random_bytes_after_a_signature_have_no_mark) {
    static const char *const SIGNATURES[] = {"\x89PNG", "\xFF\xD8", "RIFF", "\x93NUMPY", "PK\3\4"};
    Random random = {2};
    uint8_t file[200];
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++)
        for (size_t size = 0; size <= sizeof file; size++) {
            for (size_t offset = 0; offset < sizeof file; offset++)
                file[offset] =
                    offset < strlen(SIGNATURES[i]) ? (uint8_t)SIGNATURES[i][offset] : random_bits(&random);
            assert_false(verify_copy((Bytes){file, size}, SIZE_MAX));
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_flipped_bit_or_truncation_invalidates_the_mark),
                                       cmocka_unit_test(random_bytes_after_a_signature_have_no_mark)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
