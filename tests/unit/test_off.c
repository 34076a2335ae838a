#include "tests/support/models.h"

#define SQUARE_VERTICES "0 0 0\n2 0 0\n2 3 0\n0 3 0\n"

TEST(every_spelling_of_the_header_gives_the_same_square) {
    const char *files[] = {
        "OFF\n4 1 0\n" SQUARE_VERTICES "4 0 1 2 3\n",
        "OFF\n4\n1\n4\n" SQUARE_VERTICES "4 0 1 2 3",
        "OFF4 1 0\n" SQUARE_VERTICES "4 0 1 2 3",
        "OFF 4 1\n" SQUARE_VERTICES "4 0 1 2 3\n0 1\n1 2\n",
        "\xEF\xBB\xBF# a square\r\n\r\nOFF # keyword\r\n# counts\r\n4 1 4\r\n" SQUARE_VERTICES
        "#\n4 0 1 2 3 # end",
        "nOFF\n3\n4 2 0\n" SQUARE_VERTICES "3 0 1 2 7\n3 0 2 3 7\n",
        "4OFF\n4 1 0\n0 0 0 1\n4 0 0 2\n1 1.5 0 0.5\n0 3 0 1\n4 0 1 2 3\n",
        "NOFF\n4 1 0\n0 0 0 0 0 1\n2 0 0 0 0 1\n2 3 0 0 0 1\n0 3 0 0 0 1\n4 0 1 2 3\n",
        "OFF\n4 1 0\n0 0 0 0 0 1\n2 0 0 0.6 0 0.8\n2 3 0 -0.6 0 0.8\n0 3 0 0 0 1\n4 0 1 2 3\n",
        "COFF\n4 1 0\n0 0 0 0 0 0 0\n2 0 0 0 0 0 0\n2 3 0 0 0 0 0\n0 3 0 0 0 0 0\n4 0 1 2 3\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const Imported *imported = load_text(work, files[i]);
        Extent extent = model_extent(model_of(imported));
        assert_string_equal(imported->model.format, "off");
        require(extent.primitives[MESH_TRIANGLES] == 2 && fabs(extent.area - 6) < 1e-6);
        require(imported->model.neutral && imported->warnings.count == 0);
    }
}

TEST(colors_are_read_as_written) {
    const struct {
        const char *keyword, *vertex_suffix, *face_suffix;
        uint32_t expected;
        bool is_translucent;
    } cases[] = {
        {"COFF", "160 70 30 255", "", 0xA0461E, false},
        {"COFF", "160 70 30", "", 0xA0461E, false},
        {"COFF", "160 70 30 1", "", 0xA0461E, false},
        {"COFF", "160 70 30 0", "", 0xA0461E, false},
        {"COFF", "160 70 30 128", "", 0xA0461E, true},
        {"COFF", "1.0 0.2 0.4 1.0", "", 0xFF3366, false},
        {"OFF", "1.0 0.2 0.4", "", 0xFF3366, false},
        {"CNOFF", "0 0 1 1 0 0", "", 0xFF0000, false},
        {"STCNOFF", "0 0 1 0 255 0 255 0.5 0.5", "", 0x00FF00, false},
        {"OFF", "", "220 30 31", 0xDC1E1F, false},
        {"OFF", "", "0.2 0.4 1 0.5", 0x3366FF, true},
        {"COFF", "255 0 0", "0 0 255", 0x0000FF, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *suffix = cases[i].vertex_suffix;
        const ModelPart *part =
            model_of(load_text(work, arena_printf(
                                         work->arena, "%s\n3 1 0\n0 0 0 %s\n1 0 0 %s\n0 1 0 %s\n3 0 1 2 %s\n",
                                         cases[i].keyword, suffix, suffix, suffix, cases[i].face_suffix)))
                ->parts;
        assert_int_equal(part_color(part, 0), cases[i].expected);
        assert_int_equal(part->material->alpha_mode == ALPHA_BLEND, cases[i].is_translucent);
    }
}

TEST(faces_of_one_and_two_corners_are_points_and_lines) {
    Extent mixed = model_extent(
        model_of(load_text(work, "OFF\n4 4 0\n" SQUARE_VERTICES "1 3\n2 0 1\n3 0 1 2\n2 1 2\n")));
    require(mixed.primitives[MESH_TRIANGLES] == 1 && mixed.primitives[MESH_LINES] == 2 &&
            mixed.primitives[MESH_POINTS] == 1);
    Extent cloud = model_extent(model_of(load_text(work, "OFF\n4 0 0\n" SQUARE_VERTICES)));
    assert_int_equal(cloud.primitives[MESH_POINTS], 4);
}

TEST(an_incomplete_file_does_not_pass_as_whole) {
    const char *cases[][2] = {
        {"OFF\n4 2 0\n" SQUARE_VERTICES "3 0 1 2\n", "truncated after 1 of its 2 faces"},
        {"OFF\n5 0 0\n" SQUARE_VERTICES, "truncated after 4 of its 5 vertices"},
        {"OFF\n4000000000 1 0\n" SQUARE_VERTICES, "declares 4000000000 vertices"},
        {"OFF\n4 1 0\n" SQUARE_VERTICES "4 0 1 2", "fewer vertex indices"},
        {"OFF\n4 1 0\n" SQUARE_VERTICES "3 0 1 4\n", "out of range, at line 7"},
        {"OFF\n4 1 0\n0 0\n" SQUARE_VERTICES, "lacks a coordinate"},
        {"OFF\n", "counts"},
        {"OFF\n0 0 0\n", "no geometry"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_problem(load_text(work, cases[i][0]), PROBLEM_INVALID, cases[i][1]);
    assert_problem(load_text(work, "OFF BINARY\n\1\2"), PROBLEM_UNSUPPORTED, "binary OFF");
    assert_problem(load_text(work, "OFFICE 4 1 0\n"), PROBLEM_UNSUPPORTED, "plain text");
    assert_warned(load_text(work, "OFF\n4 2 0\n" SQUARE_VERTICES "3 0 1 9\n3 0 2 3\n"), "invalid-indices",
                  "1 of");
    assert_warned(load_text(work, "OFF\n4 1 0\n" SQUARE_VERTICES "3 0 1 2\n3 0 2 3\n"), "extra-data",
                  "1 faces");
}

TEST(damage_and_allocation_failures_are_handled) {
    NamedFile file =
        text_file("a.off", "STCNOFF\n4 4 0\n0 0 0 0 0 1 9 9 0 0 0\n2 0 0 0 0 1 9 0 9 1 0\n2 3 0\n0 3 0\n"
                           "3 0 1 2\n4 0 1 2 3 255 0 0\n2 0 1\n1 3\n");
    assert_survives_damage(work, file.bytes);
    assert_survives_scarcity(work, &file, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_the_header_gives_the_same_square),
        cmocka_unit_test(colors_are_read_as_written),
        cmocka_unit_test(faces_of_one_and_two_corners_are_points_and_lines),
        cmocka_unit_test(an_incomplete_file_does_not_pass_as_whole),
        cmocka_unit_test(damage_and_allocation_failures_are_handled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
