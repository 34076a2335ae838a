#include "tests/support/models.h"

#define SQUARE "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
#define MAPPED_SQUARE SQUARE "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 0.75\nf 1/1 2/2 3/3 4/4\n"

static const uint8_t RED[] = {255, 0, 0, 255};

static Extent extent_of(const TaskContext *work, const char *text) {
    return model_extent(model_of(load_text(work, text)));
}

static const Imported *load_with_mtl(const TaskContext *work, const char *statements) {
    return LOAD_FILES(
        work, text_file("a.obj", "mtllib a.mtl\nusemtl m\n" MAPPED_SQUARE),
        text_file("a.mtl", arena_printf(work->arena, "newmtl m\n%s\nnewmtl other\nKd 0 1 0\n", statements)),
        png_file(work, "wood.png", RED, 1), png_file(work, "old oak.png", RED, 1));
}

static const Material *material_with(const TaskContext *work, const char *statements) {
    const Imported *imported = load_with_mtl(work, statements);
    assert_int_equal(imported->warnings.count, 0);
    return model_of(imported)->parts->material;
}

TEST(negative_indices_count_back_from_where_they_stand) {
    const Model *model =
        model_of(load_text(work, SQUARE "f -4 -3 -2\nv 5 0 0\nv 7 0 0\nv 7 2 0\nf -3 -2 -1\n"));
    assert_near(model_extent(model).area, 2.5, 0);
    require(model->neutral && !model->z_up && model->parts->material->double_sided);
}

TEST(concave_faces_keep_their_outline) {
    assert_near(extent_of(work, "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nf 1 2 3 4 5 6\n").area,
                3, 0);
    assert_near(extent_of(work, "v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 3 0\nf 1 2 3 4\n").area, 4, 0);
}

TEST(text_is_read_as_people_save_it) {
    const char *files[] = {
        "\xEF\xBB\xBFv 0 0 0\r\nv 1 0 0\r\nv 1 1 0\r\n\r\nf 1 2 3\r\n",
        "# from C:\\models\\\nV\t0\t0\t0\r  v 1. 0 0 1\rv 1e0 +1 -0 # last\rF 1 2 3 # 4",
        "v 0 0 \\\n 0\nv 1,0 0,0 0\nv 1 1 0\nf 1 \\\r\n2\\\n 3\n",
        "f 1/1/1 2//7 3/9\nv 0 0 0\nv 1 0 0\nv 1 1 0\nf 1 2\nf\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_near(extent_of(work, files[i]).area, 0.5, 0);
}

TEST(vertex_colours_run_to_1_or_to_255) {
    const char *files[] = {"v 0 0 0 1 0 0\nv 1 0 0 0 0.2 0\nv 1 1 0 0 0 0.004\nf 1 2 3",
                           "v 0 0 0 255 0 0\nv 1 0 0 0 51 0\nv 1 1 0 0 0 1\nf 1 2 3"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const Model *model = model_of(load_text(work, files[i]));
        require(!model->neutral);
        for (size_t corner = 0; corner < 3; corner++)
            assert_int_equal(part_color(model->parts, corner),
                             ((uint32_t[]){0xFF0000, 0x003300, 0x000001})[corner]);
    }
}

TEST(lines_points_and_bare_vertices_are_drawn) {
    Extent extent = extent_of(work, SQUARE "l 1 2 3 4\nl 1\np 1 2\nf 1 2 3");
    assert_memory_equal(extent.primitives, ((size_t[]){1, 3, 2}), sizeof extent.primitives);
    assert_int_equal(extent_of(work, SQUARE).primitives[MESH_POINTS], 4);
}

TEST(normals_are_kept_made_where_missing_and_decide_the_front) {
    const ModelPart *part =
        model_of(load_text(work, SQUARE "vn 0 3 -4\nvn nan 0 0\nf 1//1 2//1 3//1\nf 1 3//2 4"))->parts;
    assert_near(part->mesh->normals[3 * part->mesh->indices[0] + 1], 0.6, 1e-6);
    assert_near(part_corner(part, 1).y, 1, 0);
    for (size_t corner = 3; corner < 6; corner++)
        assert_near(part->mesh->normals[3 * part->mesh->indices[corner] + 2], 1, 1e-6);
}

TEST(names_may_have_spaces_quotes_and_hashes) {
    const char *libraries[] = {"my file.mtl", "\"my file.mtl\"", "absent.mtl \"My File.MTL\"",
                               "my file.mtl # note"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        const char *obj = arena_printf(work->arena,
                                       SQUARE "usemtl \"dark red\"\nf 1 2 3\nusemtl Material #2 \nf 1 3 "
                                              "4\nusemtl dark red\nf 2 3 4\nmtllib %s\n",
                                       libraries[i]);
        const Imported *imported =
            LOAD_FILES(work, text_file("a.obj", obj),
                       text_file("my file.mtl", "newmtl Material #1\nKd 1 1 0\nnewmtl Material #2\nKd 0 0 "
                                                "1\r\n newmtl  dark red\n kd 0.4 0 0"));
        const Model *model = model_of(imported);
        require(model->part_count == 2 && imported->warnings.count == 0 && !model->neutral);
        assert_int_equal(model->parts[0].mesh->primitive_count, 2);
        assert_int_equal(part_color(&model->parts[0], 0), 0x660000);
        assert_int_equal(part_color(&model->parts[1], 0), 0x0000FF);
    }
}

TEST(textures_are_found_by_any_path) {
    const char *maps[] = {"textures\\Wood.PNG",
                          "C:\\Users\\me\\wood.png",
                          "../../wood.png",
                          "/home/me/wood.png",
                          "old oak.png",
                          "\"old oak.png\"",
                          "-bm 0.5 -blendu off -mm 0 1 old oak.png"};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        const Material *material =
            material_with(work, arena_printf(work->arena, "Kd 0 0 0\nmap_Kd %s", maps[i]));
        require(material->maps[MAP_COLOR].texture && material->color.g == 1);
    }
}

TEST(map_options_move_the_texture) {
    const ModelPart *part =
        model_of(load_with_mtl(work, "map_Kd -s 2 4 -o 0.5 0.125 0 -clamp on wood.png"))->parts;
    const TextureMap *map = &part->material->maps[MAP_COLOR];
    const float *uv = part->mesh->uvs[0] + (size_t)2 * part->mesh->indices[5]; // (0, 0.75) in the file
    assert_near(map->transform[0][0] * uv[0] + map->transform[0][2], 0.5, 0);
    assert_near(map->transform[1][1] * uv[1] + map->transform[1][2], 1 - (4 * 0.75 + 0.125), 0);
    require(map->texture && map->transform[0][0] == 2 && map->wrap_v == WRAP_CLAMP);
}

TEST(a_bump_statement_names_heights_or_normals) {
    const uint8_t images[][4] = {{90, 90, 90, 255}, {128, 128, 255, 255}};
    for (int normals = 0; normals < 2; normals++) {
        const Imported *imported =
            LOAD_FILES(work, text_file("a.obj", "mtllib a.mtl\nusemtl m\n" MAPPED_SQUARE),
                       text_file("a.mtl", "newmtl m\nmap_Bump -bm 2 a.png"),
                       png_file(work, "a.png", images[normals], 1));
        const Material *material = model_of(imported)->parts->material;
        require(material->maps[normals ? MAP_NORMAL : MAP_BUMP].texture &&
                !material->maps[normals ? MAP_BUMP : MAP_NORMAL].texture);
        assert_near(normals ? material->normal_scale : material->bump_scale, normals ? 2 : 0.02, 1e-6);
    }
}

TEST(opacity_comes_from_d_or_else_from_tr) {
    const struct {
        const char *statements;
        float opacity;
    } cases[] = {
        {"d 0.25", 0.25f}, {"Tr 0.75", 0.25f}, {"d 0.5\nTr 0.9", 0.5f}, {"Tr 0.9\nd 0.5", 0.5f}, {"Tr 1", 1},
        {"Tr 0", 1},       {"d 0", 1},         {"d -halo 0.5", 0.5f}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Material *material = material_with(work, cases[i].statements);
        assert_near(material->opacity, cases[i].opacity, 0);
        assert_int_equal(material->alpha_mode, cases[i].opacity < 1 ? ALPHA_BLEND : ALPHA_OPAQUE);
    }
}

TEST(what_is_missing_is_named_in_a_warning) {
    const Imported *imported = load_text(work, "mtllib /etc/gone.mtl\nusemtl a\n" MAPPED_SQUARE);
    require(model_of(imported)->neutral && imported->warnings.count == 1);
    assert_warned(imported, "missing-material", "/etc/gone.mtl");
    imported = load_with_mtl(work, "Kd 1 0 0\nmap_Kd plywood.png");
    assert_int_equal(part_color(model_of(imported)->parts, 0), 0xFF0000);
    assert_warned(imported, "missing-texture", "plywood.png");
}

TEST(faults_name_their_line) {
    const char *faces[] = {"f 1 2 5", "f 0 1 2", "f 1 2 -5", "f 1 2 three", "f 1 2 99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(faces); i++)
        assert_problem(load_text(work, arena_printf(work->arena, SQUARE "%s", faces[i])), PROBLEM_INVALID,
                       "line 5");
    assert_problem(load_text(work, SQUARE "v 1 2"), PROBLEM_INVALID, "three numbers, at line 5");
}

TEST(far_coordinates_keep_their_detail) {
    Extent extent =
        extent_of(work, "v 0 0 0\nv 10000000.001 0 5\nv 10000000.004 0 5\nv 10000000.004 0.002 5\nf 2 3 4");
    assert_near(extent.area, 3e-6, 1e-11);
    assert_near(extent.bounds.min.x, 10000000.001, 1e-8);
}

TEST(chunks_know_what_came_before_them) {
    enum { QUADS = 20000 };
    Draft file = {.arena = work->arena};
    draft_print(&file, "v 0 0 1\nv 0 1 1\n");
    for (int i = 1; i <= QUADS; i++)
        draft_print(&file, "v %d 0 %f\nv %d 1 %f\nvt 0 %d\nf -4/-1 \\\r\n -2/-1 -1/-1 \\\n -3/-1\n", i,
                    cos(i / 9.0), i, cos(i / 9.0), i);
    const ModelPart *part = model_of(load_bytes(work, draft_bytes(&file)))->parts;
    assert_int_equal(part->mesh->primitive_count, 2 * QUADS);
    for (size_t i = 0; i < QUADS; i++)
        require(part_corner(part, 6 * i).x == i &&
                part->mesh->uvs[0][2 * part->mesh->indices[6 * i] + 1] == -(float)i);
    assert_same_everywhere(work, draft_bytes(&file));
}

TEST(damage_and_scarcity_are_survived) {
    NamedFile obj = text_file("a.obj", "mtllib a.mtl\nv 2 2 2 1 0 1\nvn 0 0 1\n" MAPPED_SQUARE
                                       "usemtl m\nf 1//1 2 3 -2/2/1 -1\nl 1 2 3\np 4\n");
    assert_survives_damage(work, obj.bytes);
    assert_survives_scarcity(
        work,
        (NamedFile[]){obj, text_file("a.mtl", "newmtl m\nmap_Kd a.png"), png_file(work, "a.png", RED, 1)}, 3);
}

TEST(vertex_colours_apply_only_to_the_objects_that_have_them) {
    const Model *model = model_of(
        LOAD_FILES(work,
                   text_file("a.obj", "mtllib a.mtl\nusemtl m\no plain\n" SQUARE "f 1 2 3\no painted\n"
                                      "v 0 0 1 1 0 0\nv 1 0 1 1 0 0\nv 1 1 1 1 0 0\nf 5 6 7\n"),
                   text_file("a.mtl", "newmtl m\nKd 0 0 1")));
    require(part_color(&model->parts[0], 0) == 0x0000FF && part_color(&model->parts[1], 0) == 0xFF0000);
}

TEST(polypaint_colours_the_vertices_of_its_subtool) {
    const char *files[] = {
        SQUARE "#MRGB ffffffff00102030\n#MRGB ffA0b0C0 ff010203\n# End of MRGB block\nf 2 3 4\n",
        "#MRGB ffffffff00102030ffA0b0C0ff010203ff999999\n" SQUARE "f 2 3 4\n",
        SQUARE "g unpainted\n" SQUARE "#MRGB ffffffff00102030ffA0b0C0ff010203\nf 6 7 8\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const ModelPart *part = model_of(load_text(work, files[i]))->parts;
        require(part_color(part, 0) == 0x102030 && part_color(part, 1) == 0xA0B0C0);
        require(part_color(part, 2) == 0x010203 && part->material->alpha_mode == ALPHA_OPAQUE);
        assert_survives_damage(work, bytes_of(files[i]));
    }
}

TEST(unused_vertices_are_outside_the_bounds) {
    const Imported *imported = load_text(work, "v 900 0 0\n" SQUARE "v 0 -900 0\nf 2 3 4 5\n");
    Box bounds = model_of(imported)->parts->mesh->bounds;
    require(bounds.max.x == 1 && bounds.min.y == 0 && imported->warnings.count == 0);
}

TEST(signs_of_truncation_warn) {
    const char *cases[][2] = {
        {SQUARE, "4 vertices and no faces"},
        {"mtllib a.mtl\n" SQUARE "vt 0 0\nusemtl a\n", "no faces"},
        {SQUARE "f 1 2 3 4\no next\n" SQUARE, "its last 4 vertices"},
        {SQUARE SQUARE "f 1 2 3 4\nf 3 4 5\n", "its last 3 vertices"},
        {SQUARE "f 1 2 3\nf 1 3", "last face is incomplete"},
        {SQUARE "f 1/1/1 3/1/1 4/1", "last face is incomplete"},
        {SQUARE "f 1//1 3//1 4//", "last face is incomplete"},
        {"####\n# Vertices: 4\n# Faces: 2\n" SQUARE "f 1 2 4\n", "declares 2 faces, but it has 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_warned(load_text(work, cases[i][0]), "truncated-file", cases[i][1]);
    const char *complete_files[] = {SQUARE "f 1 2 3 4", SQUARE "f 1/1 2/1 3/1 # 4", "# Faces: 0\n" SQUARE,
                                    "# Faces: 2\n" SQUARE "f 1 2 3 4\n", SQUARE "p 1 2 3 4"};
    for (size_t i = 0; i < COUNT_OF(complete_files); i++)
        assert_int_equal(load_text(work, complete_files[i])->warnings.count, 0);
}

#define FREE_FORM "cstype bezier\ndeg 1 1\nsurf 0 1 0 1 1 2 4 3\nparm u 0 1\nparm v 0 1\nend\n"

TEST(free_form_geometry_warns_or_fails) {
    assert_warned(load_text(work, SQUARE FREE_FORM "f 1 2 3\n"), "unsupported-geometry", "1 free-form");
    assert_problem(LOAD_FILES(work, text_file("hull.obj", SQUARE FREE_FORM)), PROBLEM_INVALID,
                   "hull.obj has only free-form");
    assert_warned(load_text(work, SQUARE "f 1 2 3\ncall other.obj\n"), "unsupported-geometry", "call");
}

TEST(the_unit_comes_from_a_header_comment) {
    const struct {
        const char *header;
        LengthUnit unit;
    } cases[] = {{"# This file uses centimeters as units for non-parametric coordinates.\n", UNIT_CENTIMETER},
                 {"# Alias OBJ Model File\n# File units = inches\n", UNIT_INCH},
                 {"# File units = cubits\n", UNIT_UNKNOWN}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(
            model_of(load_text(work, arena_printf(work->arena, "%s" MAPPED_SQUARE, cases[i].header)))->unit,
            cases[i].unit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(negative_indices_count_back_from_where_they_stand),
        cmocka_unit_test(concave_faces_keep_their_outline),
        cmocka_unit_test(text_is_read_as_people_save_it),
        cmocka_unit_test(vertex_colours_run_to_1_or_to_255),
        cmocka_unit_test(lines_points_and_bare_vertices_are_drawn),
        cmocka_unit_test(normals_are_kept_made_where_missing_and_decide_the_front),
        cmocka_unit_test(names_may_have_spaces_quotes_and_hashes),
        cmocka_unit_test(textures_are_found_by_any_path),
        cmocka_unit_test(map_options_move_the_texture),
        cmocka_unit_test(a_bump_statement_names_heights_or_normals),
        cmocka_unit_test(opacity_comes_from_d_or_else_from_tr),
        cmocka_unit_test(what_is_missing_is_named_in_a_warning),
        cmocka_unit_test(faults_name_their_line),
        cmocka_unit_test(far_coordinates_keep_their_detail),
        cmocka_unit_test(chunks_know_what_came_before_them),
        cmocka_unit_test(damage_and_scarcity_are_survived),
        cmocka_unit_test(vertex_colours_apply_only_to_the_objects_that_have_them),
        cmocka_unit_test(polypaint_colours_the_vertices_of_its_subtool),
        cmocka_unit_test(unused_vertices_are_outside_the_bounds),
        cmocka_unit_test(signs_of_truncation_warn),
        cmocka_unit_test(free_form_geometry_warns_or_fails),
        cmocka_unit_test(the_unit_comes_from_a_header_comment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
