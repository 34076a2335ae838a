#include "api/import/common/data_uri.h"

#include "tests/support/check.h"

// The vectors of RFC 4648.
TEST(decodes_every_length_of_padding) {
    const char *const encoded[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=\n", "Zm9vYmFy"};
    for (size_t size = 0; size <= 6; size++) {
        Bytes bytes;
        require(data_uri_decode(arena_printf(work->arena, "DATA:a/b;x=y;Base64,%s", encoded[size]), work,
                                &bytes));
        assert_int_equal(bytes.size, size);
        assert_memory_equal(bytes.data, "foobar", size);
    }
}

TEST(a_long_one_is_decoded_in_pieces) {
    enum { QUADS = 150000 };
    char *uri = ARENA_ZEROED(work->arena, char, 4 * QUADS + 32), *end = stpcpy(uri, "data:;base64,");
    for (size_t i = 0; i < QUADS; i++)
        end = stpcpy(end, i % 7 ? "Zm9v" : "YmFy");
    Bytes bytes;
    require(data_uri_decode(uri, work, &bytes) && bytes.size == (size_t)3 * QUADS);
    for (size_t i = 0; i < QUADS; i++)
        require(memcmp(bytes.data + 3 * i, i % 7 ? "foo" : "bar", 3) == 0);
    end[-100] = '?';
    assert_false(data_uri_decode(uri, work, &bytes));
}

TEST(refuses_what_is_not_base64) {
    const char *const texts[] = {
        "", "a.bin", "data:", "data:,Zm9v", "data:;base64,Zm9vY", "data:;base64,Zm?v"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_false(data_uri_decode(texts[i], work, &(Bytes){}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decodes_every_length_of_padding),
        cmocka_unit_test(a_long_one_is_decoded_in_pieces),
        cmocka_unit_test(refuses_what_is_not_base64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
