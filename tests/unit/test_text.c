// The small tools of the JSON layer: UTF-8, the writer, suggestions and the memo.
#include "tests/support/check.h"

#include "api/base/text.h"
#include "api/json/problem_json.h"
#include "api/json/writer.h"
#include "renderer/base/memo.h"

#include <iconv.h>
#include <stdlib.h>

static size_t valid_by_iconv(iconv_t to_utf16, Bytes text) {
    char out[4 * PROBLEM_JSON_MAX], *in_next = (char *)text.data, *out_next = out;
    size_t in_left = text.size, out_left = sizeof out;
    iconv(to_utf16, &in_next, &in_left, &out_next, &out_left);
    return text.size - in_left;
}

// Mostly bytes at the borders of UTF-8's ranges.
static void fill_with_doubtful_text(Random *random, char *text, size_t size) {
    static const char bytes[] =
        "aaaaaaaa\"\\\n\x01\x7F\x80\x80\x8F\x90\x9F\xA0\xBF\xBF\xC1\xC2\xE0\xED\xEF\xF0\xF4\xF5";
    for (size_t i = 0; i < size; i++)
        text[i] = bytes[random_bits(random) % (sizeof bytes - 1)];
}

TEST(utf8_ends_where_iconv_stops) {
    iconv_t to_utf16 = iconv_open("UTF-16LE", "UTF-8");
    Random random = {1};
    for (int round = 0; round < 100000; round++) {
        char text[25] = "plain ascii first, then ";
        size_t ascii = random_bits(&random) % 18;
        fill_with_doubtful_text(&random, text + ascii, 6);
        Bytes bytes = {(const uint8_t *)text, ascii + 1 + random_bits(&random) % 6};
        assert_int_equal(utf8_valid_size(bytes), valid_by_iconv(to_utf16, bytes));
    }
    iconv_close(to_utf16);
}

TEST(a_problem_is_whole_and_valid_whatever_it_quotes) {
    iconv_t to_utf16 = iconv_open("UTF-16LE", "UTF-8");
    Random random = {2};
    for (int round = 0; round < 50; round++) {
        char text[2000] = {}, json[PROBLEM_JSON_MAX];
        if (round)
            fill_with_doubtful_text(&random, text, random_bits(&random) % sizeof text);
        else
            memset(text, 1, sizeof text - 1);
        size_t size = problem_json(json, 422, text, text, text);
        assert_int_equal(valid_by_iconv(to_utf16, (Bytes){(const uint8_t *)json, size}), size);
        assert_string_equal(json + size - 3, "\"}\n");
        assert_ptr_equal(strpbrk(json, "\x01\n"), json + size - 1);
    }
    iconv_close(to_utf16);
}

TEST(numbers_read_back_exactly_and_stay_short) {
    Random random = {3};
    for (int round = 0; round < 5000; round++) {
        // A neighbour of a short decimal is what a printer that compares loosely gets wrong.
        double number = round % 2 ? nextafter(round / 100.0, INFINITY)
                                  : ldexp(random_between(&random, -1, 1) / 3, round % 600 - 300);
        Writer writer = {.arena = work->arena};
        write_number(&writer, number);
        assert_true(strtod(writer.text, NULL) == number);
    }
    Writer writer = {.arena = work->arena};
    write_vec3(&writer, (Vec3){0.1, 30, NAN});
    assert_string_equal(writer.text, "[0.1, 30, null]");
}

static const char *nearest_to(const char *typed) {
    static const char *const known[] = {"up", "fov", "far", "position", "color", "color_texture"};
    Suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        suggestion_offer(&suggestion, known[i]);
    return suggestion.nearest ? suggestion.nearest : "";
}

TEST(a_suggestion_is_near_or_there_is_none) {
    assert_string_equal(nearest_to("FOV"), "fov");
    assert_string_equal(nearest_to("fvo"), "fov");
    assert_string_equal(nearest_to("postion"), "position");
    assert_string_equal(nearest_to("texture"), "color_texture");
    assert_string_equal(nearest_to("baseColor"), "color");
    assert_string_equal(nearest_to("zoom"), "");
    assert_string_equal(nearest_to(""), "");
}

TEST(a_memo_keeps_keys_apart) {
    static const char zeros[64] = {};
    Memo memo = {.arena = work->arena};
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < 20000; i++) {
            // Some keys differ in their length alone.
            size_t key[] = {1, i};
            const void **slot =
                i < sizeof zeros ? memo_slot(&memo, zeros, i) : memo_slot(&memo, key, sizeof key);
            require(slot);
            assert_true(pass ? *(const size_t *)*slot == i : *slot == NULL);
            *slot = arena_copy(work->arena, &i, 1, sizeof i);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf8_ends_where_iconv_stops),
        cmocka_unit_test(a_problem_is_whole_and_valid_whatever_it_quotes),
        cmocka_unit_test(numbers_read_back_exactly_and_stay_short),
        cmocka_unit_test(a_suggestion_is_near_or_there_is_none),
        cmocka_unit_test(a_memo_keeps_keys_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
