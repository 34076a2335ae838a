#include "tests/support/models.h"

// A tetrahedron of volume 1/6, facing outwards.
static const float CORNERS[4][9] = {{0, 0, 0, 0, 1, 0, 1, 0, 0},
                                    {0, 0, 0, 1, 0, 0, 0, 0, 1},
                                    {0, 0, 0, 0, 0, 1, 0, 1, 0},
                                    {1, 0, 0, 0, 1, 0, 0, 0, 1}};

static Draft binary(const TaskContext *work, const char *title, uint32_t promised,
                    const uint16_t attributes[4]) {
    Draft file = {.arena = work->arena};
    draft_print(&file, "%-80s", title);
    draft_add(&file, &promised, sizeof promised);
    for (int i = 0; i < 4; i++) {
        draft_add(&file, (float[]){NAN, 7, 0}, 3 * sizeof(float));
        draft_add(&file, CORNERS[i], sizeof CORNERS[i]);
        draft_add(&file, attributes ? &attributes[i] : &(uint16_t){0}, sizeof(uint16_t));
    }
    return file;
}

// `facet` is a format for nine doubles.
static void add_facets(Draft *file, const char *facet, int first, int end, double offset) {
    for (int i = first; i < end; i++) {
        double c[9];
        for (int j = 0; j < 9; j++)
            c[j] = CORNERS[i][j] + offset;
        draft_print(file, facet, c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8]);
    }
}

#define FACET(normal)                                                                                        \
    "facet normal " normal                                                                                   \
    "\n outer loop\n  vertex %f %f %f\n  vertex %e %e %e\n  vertex %.3f %.3f %.3f\n endloop\nendfacet\n"

static Draft ascii(const TaskContext *work, const char *head, const char *facet, const char *tail) {
    Draft file = {.arena = work->arena};
    draft_print(&file, "%s", head);
    add_facets(&file, facet, 0, 4, 0);
    draft_print(&file, "%s", tail);
    return file;
}

static const Imported *load_draft(const TaskContext *work, Draft file) {
    return load_bytes(work, draft_bytes(&file));
}

static const Model *assert_tetrahedron(const TaskContext *work, Draft file) {
    const Model *model = model_of(load_draft(work, file));
    assert_string_equal(model->format, "stl");
    assert_int_equal(model_extent(model).primitives[MESH_TRIANGLES], 4);
    assert_near(model_extent(model).volume, 1.0 / 6, 1e-9);
    require(model->z_up && model->parts->material->double_sided && !model->parts->mesh->normals);
    return model;
}

TEST(binary_is_read_whatever_its_title) {
    const char *titles[] = {"",        "solid part", "solid a\nfacet normal 0 0 1\n", "{\"asset\"", "OFF",
                            "v 1 2 3", "ply"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        require(assert_tetrahedron(work, binary(work, titles[i], 4, NULL))->neutral);
}

TEST(binary_may_have_trailing_bytes_or_no_count) {
    Draft file = binary(work, "solid", 4, NULL);
    draft_print(&file, "%200s\n", "endsolid");
    assert_tetrahedron(work, file);
    assert_tetrahedron(work, binary(work, "streamed", 0, NULL));
}

TEST(a_cut_off_file_gives_both_counts) {
    Draft file = binary(work, "solid", 1000, NULL);
    assert_problem(load_draft(work, file), PROBLEM_INVALID, "declares 1000 triangles, but it holds 4");
    file.size = 100;
    assert_problem(load_draft(work, file), PROBLEM_INVALID, "declares 1000 triangles, but it holds 0");
    file = ascii(work, "solid\n", FACET("0 0 1"), "");
    for (file.size -= 11; file.data[file.size - 1] != '1' || file.data[file.size] != '\n'; file.size--)
        assert_problem(load_draft(work, file), PROBLEM_INVALID, "begins 4 triangles, but holds 3");
}

TEST(ascii_is_read_as_people_save_it) {
    assert_tetrahedron(work, ascii(work, "SOLID A\r\n",
                                   "FACET NORMAL 0 0 0\r\nOUTER LOOP\r\nVERTEX %G %G %G\r\nVERTEX %E %E "
                                   "%E\r\nVERTEX %+f %+f %+f\r\nENDLOOP\r\nENDFACET\r\n",
                                   "ENDSOLID A\r\n"));
    assert_tetrahedron(work, ascii(work, "solid\ta\r",
                                   "\tfacet\tnormal\t0\t0\t0\r\touter\tloop\r\r\t\tvertex\t%g\t%g\t%"
                                   "g\rvertex %g %g %g \rvertex %g %g %g\rendloop\rendfacet\r",
                                   ""));
    const char *heads[] = {"\xEF\xBB\xBFsolid a\n", "solid W\xFCrfel\n",    "solid \x83\x65\x83\x5C\n",
                           "\n\nsolid\n",           "solid vertex 1 2 3\n", ""};
    for (size_t i = 0; i < COUNT_OF(heads); i++)
        assert_tetrahedron(work, ascii(work, heads[i], FACET("0 0 1"), i % 2 ? "endsolid" : ""));
}

TEST(each_solid_is_a_named_part) {
    Draft file = {.arena = work->arena};
    for (int i = 0; i < 4; i += 2) {
        draft_print(&file, "solid part%d\n", i);
        add_facets(&file, FACET("0 0 1"), i, i + 2, 0);
        draft_print(&file, "endsolid\n");
    }
    const Model *model = assert_tetrahedron(work, file);
    require(model->part_count == 2 && model->parts[1].mesh->primitive_count == 2);
    assert_string_equal(model->parts[0].name, "part0");
    assert_string_equal(model->parts[1].name, "part2");
}

TEST(the_normals_in_the_file_do_not_matter) {
    const char *facets[] = {FACET("0 0 0"), FACET("-1 0 0"), FACET("nan nan nan"),
                            FACET("-1.#IND00 1.#QNAN0 inf"), FACET("")};
    for (size_t i = 0; i < COUNT_OF(facets); i++)
        assert_tetrahedron(work, ascii(work, "solid\n", facets[i], "endsolid\n"));
}

static void assert_colors(const TaskContext *work, const char *title, const uint16_t attributes[4],
                          const uint32_t colors[4]) {
    const Model *model = assert_tetrahedron(work, binary(work, title, 4, attributes));
    require(!model->neutral);
    for (size_t corner = 0; corner < 12; corner++)
        assert_int_equal(part_color(model->parts, corner), colors[corner / 3]);
}

TEST(facet_colours_follow_both_conventions) {
    assert_colors(work, "VisCAM", (uint16_t[]){0x801F, 0x83E0, 0xFC00, 0x8000},
                  (uint32_t[]){0x0000FF, 0x00FF00, 0xFF0000, 0});
    const char *magics = "COLOR=\x11\x22\x33\xFF";
    assert_colors(work, magics, (uint16_t[]){0x001F, 0x03E0, 0x7C00, 0x8000},
                  (uint32_t[]){0xFF0000, 0x00FF00, 0x0000FF, 0x112233});
    assert_colors(work, magics, (uint16_t[]){0x801F, 0x801F, 0xFC00, 0xFC00},
                  (uint32_t[]){0xFF0000, 0xFF0000, 0x0000FF, 0x0000FF});
    assert_colors(work, magics, (uint16_t[4]){0}, (uint32_t[]){0x112233, 0x112233, 0x112233, 0x112233});
}

TEST(filler_is_not_a_colour) {
    const uint16_t fillers[] = {0x2020, 0xCCCC, 0xFFFF, 0x0001};
    for (const uint16_t *f = fillers; f < fillers + COUNT_OF(fillers); f++)
        require(assert_tetrahedron(work, binary(work, "", 4, (uint16_t[]){*f, *f, *f, *f}))->neutral);
}

TEST(facets_that_are_not_finite_are_left_out) {
    const Imported *imported =
        load_draft(work, ascii(work, "solid\nfacet\nvertex 0 0 nan\nvertex 9 9 9\nvertex 1e99 0 0\nendloop\n",
                               FACET("0 0 1"), ""));
    assert_near(model_extent(model_of(imported)).bounds.max.x, 1, 0);
    assert_warned(imported, "non-finite-coordinates", "1 of");
}

TEST(faults_name_their_line) {
    assert_problem(
        load_draft(work, ascii(work, "solid\r\nfacet\r\n\r\nvertex 0 zero 0\r\n", FACET("0 0 1"), "")),
        PROBLEM_INVALID, "line 4 of the model: \"vertex 0 zero 0\"");
    assert_problem(load_draft(work, ascii(work, "solid\nfacet\nvertex 0 0 0\nendloop\n", FACET("0 0 1"), "")),
                   PROBLEM_INVALID, "does not have three vertices, at line 5");
}

TEST(far_coordinates_keep_their_detail) {
    Draft file = {.arena = work->arena};
    add_facets(&file, "facet normal 0 0 0\nvertex %f %f %f\nvertex %f %f %f\nvertex %f %f %f\nendloop\n", 0,
               4, 1e7 + 0.123);
    Extent extent = model_extent(model_of(load_draft(work, file)));
    assert_near(extent.bounds.min.y, 1e7 + 0.123, 1e-6);
    assert_near(extent.area, 1.5 + sqrt(3) / 2, 1e-6);
}

static Vec3 hill(int x, int y) {
    return (Vec3){x, y, round(300 * sin(x * 0.1) * cos(y * 0.13)) / 100 + (x > 50) * 9};
}

TEST(a_large_file_keeps_its_order_on_any_threads) {
    enum { SIDE = 135 };
    Draft file = {.arena = work->arena};
    for (int i = 0; i < 2 * SIDE * SIDE; i++) {
        int x = i / 2 % SIDE, y = i / 2 / SIDE;
        Vec3 a = hill(x, y), b = hill(x + 1, y + i % 2), c = hill(x + 1 - i % 2, y + 1);
        draft_print(&file, FACET("0 0 1"), a.x, a.y, a.z, b.x, b.y, b.z, c.x, c.y, c.z);
    }
    const ModelPart *part = model_of(load_draft(work, file))->parts;
    assert_int_equal(part->mesh->primitive_count, 2 * SIDE * SIDE);
    require(part->mesh->vertex_count < 1.2 * SIDE * SIDE);
    for (size_t i = 0; i < part->mesh->primitive_count; i++)
        assert_near(vec3_length(vec3_sub(part_corner(part, 3 * i), hill(i / 2 % SIDE, i / 2 / SIDE))), 0,
                    1e-5);
    assert_same_everywhere(work, draft_bytes(&file));
}

enum { SHUFFLED_SIDE = 129, SHUFFLED_COUNT = 2 * SHUFFLED_SIDE * SHUFFLED_SIDE, NOT_FINITE_FACET = 77 };

static Vec3 shuffled_corner(size_t facet, int corner) {
    int i = (int)(facet * 7919 % SHUFFLED_COUNT), x = i / 2 % SHUFFLED_SIDE, y = i / 2 / SHUFFLED_SIDE;
    if (facet == NOT_FINITE_FACET)
        return (Vec3){NAN, INFINITY, 0};
    return (Vec3[]){hill(x, y), hill(x + 1, y + i % 2), hill(x + 1 - i % 2, y + 1)}[corner];
}

TEST(a_shuffled_file_shares_its_vertices_and_keeps_its_numbers) {
    Draft files[2] = {{.arena = work->arena}, {.arena = work->arena}};
    draft_add(&files[0], (uint32_t[21]){[20] = SHUFFLED_COUNT}, 84);
    for (size_t i = 0; i < SHUFFLED_COUNT; i++) {
        float record[13] = {}, *c = record + 3;
        for (size_t k = 0; k < 3; k++)
            vec3_store(c + 3 * k, shuffled_corner(i, (int)k));
        draft_add(&files[0], record, 50);
        draft_print(&files[1], FACET("0 0 1"), c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8]);
    }
    for (size_t f = 0; f < COUNT_OF(files); f++) {
        const ModelPart *part = model_of(load_draft(work, files[f]))->parts;
        assert_int_equal(part->mesh->primitive_count, SHUFFLED_COUNT - 1);
        require(part->mesh->vertex_count < 0.7 * SHUFFLED_COUNT && part->mesh->given_order);
        bool *seen = ARENA_ZEROED(work->arena, bool, SHUFFLED_COUNT);
        for (size_t i = 0; i < part->mesh->primitive_count; i++) {
            size_t facet = part->mesh->given_order[i];
            require(facet < SHUFFLED_COUNT && !seen[facet]);
            seen[facet] = true;
            for (int k = 0; k < 3; k++)
                assert_near(vec3_length(vec3_sub(part_corner(part, 3 * i + k), shuffled_corner(facet, k))), 0,
                            1e-4);
        }
    }
    assert_same_everywhere(work, draft_bytes(&files[0]));
}

TEST(damage_and_scarcity_are_survived) {
    Draft files[] = {binary(work, "COLOR=abcd", 4, (uint16_t[]){1, 2, 3, 4}),
                     ascii(work, "solid\n", FACET("0 0 1"), "")};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_survives_damage(work, draft_bytes(&files[i]));
        assert_survives_scarcity(work, &(NamedFile){"", draft_bytes(&files[i])}, 1);
    }
}

TEST(a_truncated_ascii_file_fails_or_warns_at_every_length) {
    Draft file = ascii(work, "solid a\n", FACET("0 0 1"), "endsolid a\nsolid b\n");
    size_t first_solid_size = file.size - strlen("solid b\n");
    add_facets(&file, FACET("0 0 1"), 0, 2, 5);
    draft_print(&file, "endsolid");
    assert_int_equal(load_draft(work, file)->warnings.count, 0);
    for (size_t size = 0; size < file.size; size++) {
        // Up to the next keyword, the first solid is a complete file.
        if (size >= first_solid_size - strlen(" a\n") && size < first_solid_size + strlen("solid"))
            continue;
        const Imported *imported = load_bytes(work, (Bytes){file.data, size});
        if (imported->read)
            assert_warned(imported, "truncated-file", "endsolid");
    }
}

TEST(facets_beyond_the_count_are_drawn_with_a_warning) {
    for (uint32_t declared_count = 0; declared_count < 4; declared_count++) {
        Draft file = binary(work, "", declared_count, NULL);
        for (int i = 0; i < (declared_count > 0 ? 2 : 1); i++) {
            assert_tetrahedron(work, file);
            assert_warned(load_draft(work, file), "wrong-count", "but it holds 4");
            draft_print(&file, "%-120s", "endsolid");
        }
    }
}

TEST(trailing_bytes_warn_unless_they_are_padding_or_text) {
    uint8_t zeros[500] = {}, text[500], noise[500];
    Random random = {1};
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = random_bits(&random), text[i] = 'A';
    const uint8_t *tails[] = {zeros, text, noise};
    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        Draft file = binary(work, "", 4, NULL);
        draft_add(&file, tails[i], sizeof noise);
        assert_tetrahedron(work, file);
        assert_int_equal(load_draft(work, file)->warnings.count, tails[i] == noise);
        if (tails[i] == noise)
            assert_warned(load_draft(work, file), "trailing-data", "500 bytes");
    }
}

TEST(solids_keep_their_facets_across_chunks) {
    enum { SOLID_COUNT = 1500 };
    Draft file = {.arena = work->arena};
    for (int i = 0; i < SOLID_COUNT; i++) {
        draft_print(&file, "solid empty\nendsolid\nSOLID \"body %d\"\n", i);
        add_facets(&file, FACET("0 0 1"), 0, 1 + i % 4, 2 * i);
        draft_print(&file, "END SOLID\n");
    }
    const Imported *imported = load_draft(work, file);
    require(model_of(imported)->part_count == SOLID_COUNT && imported->warnings.count == 0);
    for (int i = 0; i < SOLID_COUNT; i++) {
        const ModelPart *part = &imported->model.parts[i];
        assert_string_equal(part->name, arena_printf(work->arena, "body %d", i));
        require(part->mesh->primitive_count == 1u + i % 4 && part->mesh->vertex_count <= 12);
        assert_near(part_corner(part, 0).x, 2 * i, 0);
    }
}

TEST(errors_name_the_file) {
    Draft file = binary(work, "", 9, NULL);
    assert_problem(LOAD_FILES(work, {"gear.stl", draft_bytes(&file)}), PROBLEM_INVALID,
                   "gear.stl is a truncated binary STL");
    file = ascii(work, "solid\nfacet\nvertex 0 0\n", FACET("0 0 1"), "");
    assert_problem(LOAD_FILES(work, {"gear.stl", draft_bytes(&file)}), PROBLEM_INVALID, "line 3 of gear.stl");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binary_is_read_whatever_its_title),
        cmocka_unit_test(binary_may_have_trailing_bytes_or_no_count),
        cmocka_unit_test(a_cut_off_file_gives_both_counts),
        cmocka_unit_test(ascii_is_read_as_people_save_it),
        cmocka_unit_test(each_solid_is_a_named_part),
        cmocka_unit_test(the_normals_in_the_file_do_not_matter),
        cmocka_unit_test(facet_colours_follow_both_conventions),
        cmocka_unit_test(filler_is_not_a_colour),
        cmocka_unit_test(facets_that_are_not_finite_are_left_out),
        cmocka_unit_test(faults_name_their_line),
        cmocka_unit_test(far_coordinates_keep_their_detail),
        cmocka_unit_test(a_large_file_keeps_its_order_on_any_threads),
        cmocka_unit_test(a_shuffled_file_shares_its_vertices_and_keeps_its_numbers),
        cmocka_unit_test(damage_and_scarcity_are_survived),
        cmocka_unit_test(a_truncated_ascii_file_fails_or_warns_at_every_length),
        cmocka_unit_test(facets_beyond_the_count_are_drawn_with_a_warning),
        cmocka_unit_test(trailing_bytes_warn_unless_they_are_padding_or_text),
        cmocka_unit_test(solids_keep_their_facets_across_chunks),
        cmocka_unit_test(errors_name_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
