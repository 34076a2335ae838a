#include "api/import/common/text.h"
#include "tests/support/models.h"

#include <stdlib.h>
#include <strings.h>

#define TRIANGLE "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"

TEST(other_formats_are_named) {
    const char *cases[][2] = {
        {"ISO-10303-21;\nHEADER;", "STEP"},
        {"Kaydara FBX Binary  ", "FBX"},
        {"; FBX 7.4.0 project file", "FBX"},
        {"\xEF\xBB\xBF<?xml version=\"1.0\"?>\n<COLLADA>", "COLLADA"},
        {"BLENDER-v300", "Blender"},
        {"#usda 1.0", "USD"},
        {"\x89PNG\r\n", "PNG image"},
        {"\n <!doctype html><title>404</title>", "HTML"},
        {"version https://git-lfs.github.com/spec/v1", "Git LFS"},
        {"# Blender\nnewmtl a\nKd 1 1 1\n", "MTL"},
        {"solid advice\nis hard to come by", "plain text"},
        {"", "empty"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_problem(load_text(work, cases[i][0]), PROBLEM_UNSUPPORTED, cases[i][1]);
    assert_problem(load_bytes(work, (Bytes){(const uint8_t *)"MM\x08\0\0\0\2\0", 8}), PROBLEM_UNSUPPORTED,
                   "3DS");
}

TEST(noise_is_not_taken_for_a_model) {
    Random random = {1};
    uint32_t noise[256];
    for (int round = 0; round < 500; round++) {
        for (size_t i = 0; i < COUNT_OF(noise); i++)
            noise[i] = random_bits(&random);
        assert_problem(load_bytes(work, (Bytes){(const uint8_t *)noise, sizeof noise}), PROBLEM_UNSUPPORTED,
                       "looks like");
    }
}

TEST(the_model_is_picked_among_its_files) {
    const Imported *imported =
        LOAD_FILES(work, text_file("readme.txt", "Print at 0.2 mm, and enjoy it very much indeed"),
                   text_file("a.obj", TRIANGLE), text_file("b.obj", TRIANGLE "f 3 2 1"),
                   text_file("._c.obj", TRIANGLE TRIANGLE TRIANGLE),
                   text_file("d.stl", "solid with a name that makes it the largest\nendsolid"));
    assert_int_equal(model_extent(model_of(imported)).primitives[MESH_TRIANGLES], 2);
    assert_warned(imported, "several-models", "2 models; the largest, b.obj");
    assert_problem(LOAD_FILES(work, text_file("long.txt", "nothing but some long notes"),
                              text_file("part.stp", "ISO-10303-21;")),
                   PROBLEM_UNSUPPORTED, "part.stp looks like a STEP file");
    assert_problem(load_files(work, NULL, 0), PROBLEM_UNSUPPORTED, "no files");
}

TEST(references_find_the_nearest_file) {
    const NamedFile items[] = {text_file("wood.png", ""), text_file("a/maps/wood.png", ""),
                               text_file("b/maps/wood.png", ""), text_file("b/maps/Wood.png", ""),
                               text_file("b/plywood.jpg", "")};
    const struct {
        const char *from, *reference;
        int found;
    } cases[] = {{"m.obj", "wood.png", 0},
                 {"b/m.obj", "./maps\\Wood.png", 3},
                 {"b/m.obj", "../a//maps/wood.png", 1},
                 {"b/m.obj", "/wood.png", 0},
                 {"b/m.obj", "D:\\old\\MAPS\\WOOD.PNG", 2},
                 {"b/m.obj", "wood.jpg", -1},
                 {"b/m.obj", "", -1},
                 {"", "../..", -1}};
    Files files = {.items = items, .count = COUNT_OF(items)};
    require(files_build_index(&files, NULL, work));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const NamedFile *file = files_find(&files, cases[i].from, cases[i].reference);
        assert_int_equal(file ? file - items : -1, cases[i].found);
    }
}

TEST(references_match_by_bytes_then_normal_form_then_case) {
    const NamedFile items[] = {text_file("TU\u0308R.png", ""),     text_file("tu\u0308r.png", ""),
                               text_file("t\u00FCr.png", ""),      text_file("\u1112\u1161\u11AB.png", ""),
                               text_file("\u00C9t\u00E9.png", ""), text_file("\u00E9t\u00E9.png", ""),
                               text_file("\xE9/\u0416.png", ""),   text_file("gr\xFCn.png", "")};
    const struct {
        const char *reference;
        int expected_index;
    } cases[] = {{"tu\u0308r.png", 1}, {"t\u00FCr.png", 2},        {"T\u00DCR.png", 0},
                 {"\uD55C.png", 3},    {"e\u0301te\u0301.png", 5}, {"C:\\J\xF6rg\\\u0436.PNG", 6},
                 {"GR\xFCN.png", 7},   {"gr\u00FCn.png", -1},      {"t\xFCr.png", -1},
                 {"tur.png", -1}};
    Files files = {.items = items, .count = COUNT_OF(items)};
    require(files_build_index(&files, NULL, work));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const NamedFile *file = files_find(&files, "m.obj", cases[i].reference);
        assert_int_equal(file ? file - items : -1, cases[i].expected_index);
    }
}

// Components are single letters, so component i is at index 2 * i.
static const char *create_random_path(Random *random, Arena *arena) {
    size_t length = 1 + 2 * (random_bits(random) % 4);
    char *path = ARENA_ZEROED(arena, char, length + 1);
    for (size_t i = 0; i < length; i++)
        path[i] = "abcA/"[i % 2 ? 4 : random_bits(random) % 4];
    return path;
}

// Orders matches as docs/model-files.md does. 0 is no match.
static size_t score_match(const char *name, const char *from, const char *path) {
    size_t name_length = strlen(name), path_length = strlen(path), suffix_count = 0, prefix_count = 0;
    while (2 * suffix_count < MIN(name_length, path_length) &&
           strncasecmp(name + name_length - 1 - 2 * suffix_count, path + path_length - 1 - 2 * suffix_count,
                       1) == 0)
        suffix_count++;
    while (2 * prefix_count + 2 < strlen(from) && strncasecmp(name, from, 2 * prefix_count + 2) == 0)
        prefix_count++;
    return strcmp(name, path) == 0 ? 1000 : suffix_count ? 10 * suffix_count + prefix_count : 0;
}

TEST(the_index_agrees_with_a_linear_search) {
    Random random = {3};
    for (int round = 0; round < 100; round++) {
        NamedFile items[30];
        Files files = {.items = items, .count = 1 + random_bits(&random) % COUNT_OF(items)};
        for (size_t i = 0; i < files.count; i++)
            items[i] = text_file(create_random_path(&random, work->arena), "");
        require(files_build_index(&files, NULL, work));
        for (int query = 0; query < 50; query++) {
            const char *from = create_random_path(&random, work->arena),
                       *path = create_random_path(&random, work->arena);
            const NamedFile *expected = NULL;
            for (size_t i = 0; i < files.count; i++)
                if (score_match(items[i].name, from, path) >
                    (expected ? score_match(expected->name, from, path) : 0))
                    expected = &items[i];
            assert_ptr_equal(files_find(&files, from, arena_printf(work->arena, "/%s", path)), expected);
        }
    }
}

TEST(an_error_names_the_file_and_its_format) {
    const char *damaged = TRIANGLE "f 1 2 9\n";
    assert_problem(LOAD_FILES(work, text_file("notes.txt", "notes"), text_file("parts/lamp.obj", damaged)),
                   PROBLEM_INVALID, "parts/lamp.obj: ");
    assert_problem(load_text(work, damaged), PROBLEM_INVALID, "OBJ");
}

TEST(numbers_agree_with_the_c_library) {
    static const char *const formats[] = {"%.6f", "%.17g", "%E", "%+.30f", "%.0f", "%#.0f", "%025.3f"};
    Random random = {2};
    for (int i = 0; i < 20000; i++) {
        double number = random_between(&random, -1, 1) * pow(10, random_between(&random, -40, 40)), value;
        const char *written = arena_printf(work->arena, formats[i % COUNT_OF(formats)], number);
        Text text = text_of_string(written);
        require(text_number(&text, &value) && text.at == text.end);
        assert_near(value, strtod(written, NULL), fabs(value) * 1e-15);
    }
    const char *others[] = {"", "-", ".", "e5", "1e", "1.2.3", "12mm", "1,2,3", "1, 2", "0x10"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        Text text = text_of_string(others[i]);
        require(!text_number(&text, &(double){0}));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_formats_are_named),
        cmocka_unit_test(noise_is_not_taken_for_a_model),
        cmocka_unit_test(the_model_is_picked_among_its_files),
        cmocka_unit_test(references_find_the_nearest_file),
        cmocka_unit_test(references_match_by_bytes_then_normal_form_then_case),
        cmocka_unit_test(the_index_agrees_with_a_linear_search),
        cmocka_unit_test(an_error_names_the_file_and_its_format),
        cmocka_unit_test(numbers_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
