#include "tests/support/models.h"

#define XYZ "property float x\nproperty float y\nproperty float z\n"
#define RGB(type) "property " type " red\nproperty " type " green\nproperty " type " blue\n"
#define CORNERS "property list uchar int vertex_indices\n"
#define ASCII "ply\nformat ascii 1.0\n"

static void add_value(Draft *file, const char *format, const void *value, size_t size, double number) {
    if (strcmp(format, "ascii") == 0)
        draft_print(file, "%.17g ", number);
    for (size_t i = 0; strcmp(format, "ascii") != 0 && i < size; i++)
        draft_add(file, (const char *)value + (strstr(format, "big") ? size - 1 - i : i), 1);
}

#define ADD(Type, number) add_value(&file, format, &(Type){number}, sizeof(Type), number)

// A ribbon of quads far from the origin, in every kind of type, among things that are of no use.
static Bytes ribbon(const TaskContext *work, const char *format, const char *newline, int quads) {
    Draft file = {.arena = work->arena};
    const char *header =
        arena_printf(work->arena,
                     "ply\nformat %s 1.0\nmade by hand\nelement camera 1\nproperty list uchar float "
                     "view\nelement face %d\n"
                     "property uchar flags\nproperty list ushort uint vertex_index\nelement vertex "
                     "%d\nproperty float64 x\n"
                     "property short y\nproperty float z\nproperty int8 quality\nend_header\n",
                     format, quads, 2 * quads + 2);
    for (; *header; header++)
        draft_add(&file, *header == '\n' ? newline : header, *header == '\n' ? strlen(newline) : 1);
    const char *end = strcmp(format, "ascii") == 0 ? newline : "";
    ADD(uint8_t, 10);
    for (int i = 0; i < 10; i++)
        ADD(float, i);
    for (int i = 0; i < quads; i++) {
        draft_print(&file, "%s", end);
        ADD(uint8_t, 0), ADD(uint16_t, 4);
        ADD(uint32_t, 2 * i), ADD(uint32_t, 2 * i + 2), ADD(uint32_t, 2 * i + 3), ADD(uint32_t, 2 * i + 1);
    }
    for (int i = 0; i < 2 * quads + 2; i++) {
        int column = i / 2;
        draft_print(&file, "%s", end);
        ADD(double, 1e7 + column * 0.125), ADD(int16_t, i % 2 - 3), ADD(float, column % 2 / 64.0),
            ADD(int8_t, -1);
    }
    return draft_bytes(&file);
}

static const char *const FORMATS[] = {"ascii", "binary_little_endian", "binary_big_endian"};

TEST(all_encodings_and_line_ends_give_the_same_model) {
    for (size_t i = 0; i < 9; i++) {
        const Model *model = model_of(
            load_bytes(work, ribbon(work, FORMATS[i / 3], (const char *[]){"\n", "\r\n", "\r"}[i % 3], 5)));
        Extent extent = model_extent(model);
        require(model->neutral && extent.primitives[MESH_TRIANGLES] == 10 && extent.bounds.min.y == -3);
        assert_near(extent.bounds.max.x, 1e7 + 0.625, 0);
        assert_near(extent.area, 5 * hypot(0.125, 1 / 64.0), 1e-9);
    }
}

TEST(a_large_file_is_the_same_on_any_threads) {
    for (size_t i = 0; i < 2; i++) {
        Bytes file = ribbon(work, FORMATS[i], "\n", 20000);
        assert_near(model_extent(model_of(load_bytes(work, file))).area, 20000 * hypot(0.125, 1 / 64.0),
                    1e-6);
        assert_same_everywhere(work, file);
    }
}

static const Model *cloud_of(const TaskContext *work, const char *properties, const char *first,
                             const char *second) {
    return model_of(load_text(work, arena_printf(work->arena,
                                                 ASCII "element vertex 2\n" XYZ "%selement face 0\n" CORNERS
                                                       "end_header\n0 0 0 %s\n1 1 1 %s\n",
                                                 properties, first, second)));
}

TEST(colours_are_read_in_any_type) {
    const char *cases[][3] = {
        {RGB("uchar"), "255 51 0", "0 0 1"},
        {RGB("float"), "1 0.2 0", "0 0 0.004"},
        {RGB("float"), "255 51 0", "0 0 1"},
        {RGB("ushort"), "65535 13107 0", "0 0 257"},
        {RGB("ushort"), "255 51 0", "0 0 1"},
        {RGB("short"), "255 51 0", "0 0 1"},
        {RGB("int"), "255 51 0", "0 0 1"},
        {RGB("uint"), "65535 13107 0", "0 0 257"},
        {RGB("uint"), "4294967295 858993459 0", "0 0 16843009"},
        {RGB("int64"), "255 51 0", "0 0 1"},
        {RGB("double"), "65535 13107 0", "0 0 257"},
        {RGB("float") "property float alpha\n", "255 51 0 1", "0 0 1 1"},
        {RGB("float") "property float alpha\n", "1 0.2 0 255", "0 0 0.004 255"},
        {RGB("ushort") "property ushort alpha\n", "65535 13107 0 255", "0 0 257 255"},
        {RGB("uchar") "property uchar alpha\n", "255 51 0 1", "0 0 1 1"},
        {"property uint rgba\n", "4294914816", "1"},
        {"property float rgb\n", "2.34363469e-38", "1.4e-45"},
        {RGB("uchar") "property uchar alpha\n", "255 51 0 0", "0 0 1 0"},
        {"property float f_dc_0\nproperty float f_dc_1\nproperty float f_dc_2\n", "1.8 -1.0635 -2",
         "-2 -2 -1.7586"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ModelPart *part = cloud_of(work, cases[i][0], cases[i][1], cases[i][2])->parts;
        require(part->mesh->mode == MESH_POINTS && part->material->alpha_mode == ALPHA_OPAQUE);
        assert_int_equal(part_color(part, 0), 0xFF3300);
        assert_int_equal(part_color(part, 1), 0x000001);
    }
    require(cloud_of(work, RGB("uchar"), "255 255 255", "255 255 255")->neutral);
    require(cloud_of(work, RGB("uchar"), "0 0 0", "0 0 0")->neutral);
    assert_int_equal(cloud_of(work, RGB("uchar") "property uchar alpha\n", "9 9 9 128", "9 9 9 255")
                         ->parts->material->alpha_mode,
                     ALPHA_BLEND);
}

TEST(faces_have_colours_and_textures_of_their_own) {
    NamedFile files[] = {
        text_file("a.ply", ASCII
                  "comment TextureFile gone.png\ncomment TextureFile  my map.png \nelement vertex 4\n" XYZ
                  "element face 3\n" CORNERS
                  "property list uchar float texcoord\nproperty int texnumber\n" RGB(
                      "uchar") "end_header\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n"
                               "3 0 1 2 6 0 0 1 0 1 0.25 1 9 9 9\n0 0 0 1 1 1\n3 0 2 3 0 0 255 0 0\n"),
        png_file(work, "my map.png", (uint8_t[]){1, 2, 3, 255}, 1)};
    const Imported *imported = load_files(work, files, 2);
    const ModelPart *parts = model_of(imported)->parts;
    require(imported->model.part_count == 2 && parts[1].material->maps[MAP_COLOR].texture);
    assert_warned(imported, "missing-texture", "gone.png");
    assert_int_equal(part_color(&parts[0], 2), 0xFF0000);
    assert_int_equal(part_color(&parts[1], 2), 0xFFFFFF);
    assert_near(parts[1].mesh->uvs[0][2 * parts[1].mesh->indices[2] + 1], 0.75, 0);
    assert_survives_damage(work, files[0].bytes);
    assert_survives_scarcity(work, files, 2);
}

TEST(edges_are_lines_and_points_that_are_not_finite_are_left_out) {
    const char *edges = ASCII "element vertex 3\n" XYZ "element edge 2\nproperty int vertex1\nproperty int "
                              "vertex2\nend_header\n0 0 0\n1 0 0\n1 1 0\n0 1\n1 2\n";
    assert_int_equal(model_extent(model_of(load_text(work, edges))).primitives[MESH_LINES], 2);
    assert_survives_damage(work, text_file("", edges).bytes);
    const char *cloud = ASCII "element vertex 3\n" XYZ "end_header\n0 0 0\nnan nan nan\n1 1 0\n";
    assert_int_equal(model_extent(model_of(load_text(work, cloud))).primitives[MESH_POINTS], 2);
}

TEST(faults_are_named) {
    const char *cases[][2] = {
        {ASCII "element vertex 4000000000\n" XYZ "end_header\n0 0 0\n",
         "declares 4000000000 of \"vertex\", but it holds 1"},
        {"ply\nformat binary_big_endian 1.0\nelement vertex 9\n" XYZ "end_header\n0123456789abc",
         "declares 9 of \"vertex\", but it holds 1"},
        {ASCII "element vertex 1\n" XYZ, "no end_header"},
        {"ply\nformat binary_big_endian 1.0\nelement vertex 1\nproperty long x\n", "line 4"},
        {ASCII "element vertex 1\n" XYZ "element face 1\n" CORNERS "end_header\n0 0 0\n0.5 0 0\n", "line 11"},
        {ASCII "element vertex 1\n" XYZ "end_header\n0 0\n", "lacks a number"},
        {ASCII "element vertex 1\n" XYZ "element face 1\n" CORNERS "end_header\n0 0 0\n3 0 0 1\n",
         "not the index of a vertex of the PLY, at line 11"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_problem(load_text(work, cases[i][0]), PROBLEM_INVALID, cases[i][1]);
}

TEST(damage_is_survived) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        assert_survives_damage(work, ribbon(work, FORMATS[i], "\n", 3));
}

// Three unit squares in a row, facing +Z: one in a strip, then after a break and in a new list the others.
TEST(strips_become_triangles_that_all_face_one_way) {
    const char *const formats[] = {"ascii", "binary_little_endian", "binary_big_endian"};
    const int corners[] = {9, 1, 0, 3, 2, -1, 3, 2, 5, 4, 6, 5, 5, 5, 4, 7, 6};
    for (size_t f = 0; f < COUNT_OF(formats); f++) {
        const char *format = formats[f], *end = f == 0 ? "\n" : "";
        Draft file = {.arena = work->arena};
        draft_print(&file,
                    "ply\nformat %s 1.0\nelement vertex 8\n" XYZ "element face 0\n" CORNERS
                    "element tristrips 2\nproperty list int int vertex_indices\nend_header\n",
                    format);
        for (int i = 0; i < 8; i++) {
            ADD(float, i >> 1), ADD(float, i & 1), ADD(float, 1);
            draft_print(&file, "%s", end);
        }
        for (size_t i = 0; i < COUNT_OF(corners); i++) {
            ADD(int32_t, corners[i]);
            draft_print(&file, "%s", i == 9 ? end : "");
        }
        Extent extent = model_extent(model_of(load_bytes(work, draft_bytes(&file))));
        assert_int_equal(extent.primitives[MESH_TRIANGLES], 6);
        assert_near(extent.area, 3, 1e-9);
        assert_near(extent.volume, 1, 1e-9); // of the pyramid from the origin
        assert_survives_damage(work, draft_bytes(&file));
    }
}

// Starts a file in `format` with the given header lines.
static Draft start_file(const TaskContext *work, const char *format, const char *header) {
    Draft file = {.arena = work->arena};
    draft_print(&file, "ply\nformat %s 1.0\n%send_header\n", format, header);
    return file;
}

static void end_row(Draft *file, const char *format) {
    draft_print(file, "%s", strcmp(format, "ascii") == 0 ? "\n" : "");
}

TEST(extended_types_are_read_or_skipped) {
    for (size_t f = 0; f < COUNT_OF(FORMATS); f++) {
        const char *format = FORMATS[f];
        Draft file =
            start_file(work, format,
                       "element vertex 3\nproperty uint64 time\nproperty int64 x\nproperty float16 y\n"
                       "property bool flag\nproperty list uchar int64 views\nproperty float z\n"
                       "element face 1\nproperty list uint64 int64 vertex_indices\n");
        const uint16_t half_bits[] = {0xC100, 0x0001, 0x7BFF};
        const double half_values[] = {-2.5, 0x1p-24, 65504};
        for (int i = 0; i < 3; i++) {
            ADD(uint64_t, 1ULL << 63), ADD(int64_t, -7 * i);
            add_value(&file, format, &half_bits[i], sizeof(uint16_t), half_values[i]);
            ADD(uint8_t, 1), ADD(uint8_t, 1), ADD(int64_t, -1), ADD(float, i);
            end_row(&file, format);
        }
        ADD(uint64_t, 3), ADD(int64_t, 0), ADD(int64_t, 1), ADD(int64_t, 2);
        const ModelPart *part = model_of(load_bytes(work, draft_bytes(&file)))->parts;
        for (int i = 0; i < 3; i++)
            assert_near(vec3_length(vec3_sub(part_corner(part, i), (Vec3){-7 * i, half_values[i], i})), 0, 0);
        assert_survives_damage(work, draft_bytes(&file));
    }
    assert_int_equal(cloud_of(work, "property string label\n", "tree", "car")->parts->mesh->primitive_count,
                     2);
}

TEST(binary_colours_may_be_signed_or_packed_in_a_float) {
    const char *format = "binary_little_endian";
    Draft file = start_file(work, format, "element vertex 1\n" XYZ RGB("char"));
    ADD(float, 0), ADD(float, 0), ADD(float, 0), ADD(uint8_t, 0xC8), ADD(uint8_t, 0x80), ADD(uint8_t, 0x10);
    assert_int_equal(part_color(model_of(load_bytes(work, draft_bytes(&file)))->parts, 0), 0xC88010);
    file = start_file(work, format, "element vertex 1\n" XYZ "property float rgb\n");
    ADD(float, 0), ADD(float, 0), ADD(float, 0), ADD(uint32_t, 0xFF902010); // a signalling NaN
    assert_int_equal(part_color(model_of(load_bytes(work, draft_bytes(&file)))->parts, 0), 0x902010);
}

TEST(the_colour_range_is_that_of_the_whole_element) {
    enum { POINT_COUNT = 20000 };
    Draft file = start_file(work, "ascii", "element vertex 20000\n" XYZ RGB("int"));
    for (int i = 0; i < POINT_COUNT; i++)
        draft_print(&file, "%d %d 0 %d 0 0\n", i % 100, i / 100, i == POINT_COUNT - 1 ? 65535 : 255);
    const Mesh *mesh = model_of(load_bytes(work, draft_bytes(&file)))->parts->mesh;
    assert_near(mesh->colors[0], srgb_decode(1 / 255.0), 1e-7);
    assert_near(mesh->colors[(size_t)4 * (POINT_COUNT - 1)], 1, 1e-6);
}

TEST(face_colours_replace_a_uniform_vertex_colour) {
    const ModelPart *part =
        model_of(load_text(work, ASCII "element vertex 3\n" XYZ RGB("uchar") "element face 2\n" CORNERS RGB(
                                     "uchar") "end_header\n0 0 0 192 192 192\n1 0 0 192 192 192\n"
                                              "0 1 0 192 192 192\n3 0 1 2 255 0 0\n3 2 1 0 0 0 255\n"))
            ->parts;
    require(part_color(part, 0) == 0xFF0000 && part_color(part, 3) == 0x0000FF);
}

TEST(faces_may_take_their_colour_from_a_material) {
    const char *text =
        ASCII "element vertex 3\n" XYZ "element face 3\n" CORNERS
              "property int material_index\nelement material 2\nproperty float ambient_red\nproperty float "
              "diffuse_red\n"
              "property float diffuse_green\nproperty float diffuse_blue\nend_header\n0 0 0\n1 0 0\n0 1 0\n"
              "3 0 1 2 1\n3 0 1 2 0\n3 0 1 2 -1\n1 0 0.2 0\n0 0 0 1\n";
    const ModelPart *part = model_of(load_text(work, text))->parts;
    require(part_color(part, 0) == 0x0000FF && part_color(part, 3) == 0x003300);
    assert_int_equal(part_color(part, 6), 0xB6BFC9);
    assert_survives_damage(work, bytes_of(text));
}

#define EDGE_ENDS "property int vertex1\nproperty int vertex2\n"

TEST(edges_have_their_own_colours_and_loose_ones_are_drawn_beside_faces) {
    const char *text =
        ASCII "element vertex 4\n" XYZ
              "element edge 3\n" EDGE_ENDS RGB("uchar") "element face 1\n" CORNERS
                                                        "end_header\n0 0 0\n1 0 0\n0 1 0\n0 0 9\n"
                                                        "0 1 255 0 0\n0 3 0 200 0\n0 77 0 0 255\n3 0 1 2\n";
    const Model *model = model_of(load_text(work, text));
    require(model->part_count == 2 && model->parts[1].mesh->primitive_count == 1);
    require(part_corner(&model->parts[1], 1).z == 9 && part_color(&model->parts[1], 1) == 0x00C800);
    assert_survives_damage(work, bytes_of(text));
    assert_survives_scarcity(work, &(NamedFile){"", bytes_of(text)}, 1);
}

TEST(a_cloud_with_only_zero_normals_has_none) {
    const char *normals = "property float nx\nproperty float ny\nproperty float nz\n";
    require(!cloud_of(work, normals, "0 0 0", "0 0 0")->parts->mesh->normals);
    require(cloud_of(work, normals, "0 0 0", "0 0 1")->parts->mesh->normals);
}

TEST(comments_may_stand_between_ascii_rows) {
    const Imported *imported = load_text(
        work, ASCII "element vertex 3\n" XYZ "element face 1\n" CORNERS
                    "end_header\n\n0 0 0\ncomment 1 2 3\n2 0 0\n# 4 5 6\n0 1 0\nCOMMENT\n3 0 1 2\nthe end\n");
    assert_near(model_extent(model_of(imported)).area, 1, 0);
    assert_int_equal(imported->warnings.count, 0);
}

TEST(rows_beyond_the_last_count_are_drawn_with_a_warning) {
    for (size_t f = 0; f < COUNT_OF(FORMATS); f++) {
        const char *format = FORMATS[f];
        Draft file = start_file(work, format, "element vertex 3\n" XYZ "element face 1\n" CORNERS);
        for (int i = 0; i < 3; i++)
            ADD(float, i == 1), ADD(float, i == 2), ADD(float, 0), end_row(&file, format);
        for (int i = 0; i < 3; i++) {
            ADD(uint8_t, 3), ADD(int32_t, 1), ADD(int32_t, 2), ADD(int32_t, 0), end_row(&file, format);
            const Imported *imported = load_bytes(work, draft_bytes(&file));
            assert_int_equal(model_of(imported)->parts->mesh->primitive_count, i + 1);
            assert_int_equal(imported->warnings.count, i > 0);
        }
        assert_warned(load_bytes(work, draft_bytes(&file)), "wrong-count", "1 of \"face\", but it holds 3");
        assert_survives_damage(work, draft_bytes(&file));
        ADD(uint8_t, 200), ADD(int32_t, 1);
        assert_warned(load_bytes(work, draft_bytes(&file)), "trailing-data", "not drawn");
    }
}

TEST(elements_that_are_not_drawn_warn) {
    assert_warned(
        load_text(work, ASCII "element vertex 1\n" XYZ "element vertex 1\n" XYZ "end_header\n0 0 0\n1 1 1\n"),
        "unsupported-geometry", "several elements named \"vertex\"");
    assert_warned(load_text(work, ASCII "element vertex 1\n" XYZ "element edge 1\n" CORNERS
                                        "end_header\n0 0 0\n2 0 0\n"),
                  "unsupported-geometry", "no vertex1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_encodings_and_line_ends_give_the_same_model),
        cmocka_unit_test(a_large_file_is_the_same_on_any_threads),
        cmocka_unit_test(colours_are_read_in_any_type),
        cmocka_unit_test(faces_have_colours_and_textures_of_their_own),
        cmocka_unit_test(edges_are_lines_and_points_that_are_not_finite_are_left_out),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(damage_is_survived),
        cmocka_unit_test(strips_become_triangles_that_all_face_one_way),
        cmocka_unit_test(extended_types_are_read_or_skipped),
        cmocka_unit_test(binary_colours_may_be_signed_or_packed_in_a_float),
        cmocka_unit_test(the_colour_range_is_that_of_the_whole_element),
        cmocka_unit_test(face_colours_replace_a_uniform_vertex_colour),
        cmocka_unit_test(faces_may_take_their_colour_from_a_material),
        cmocka_unit_test(edges_have_their_own_colours_and_loose_ones_are_drawn_beside_faces),
        cmocka_unit_test(a_cloud_with_only_zero_normals_has_none),
        cmocka_unit_test(comments_may_stand_between_ascii_rows),
        cmocka_unit_test(rows_beyond_the_last_count_are_drawn_with_a_warning),
        cmocka_unit_test(elements_that_are_not_drawn_warn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
