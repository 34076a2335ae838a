// The conventions of MTL exporters, and UDIM textures.
#include "tests/support/models.h"

#define SQUARE "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
#define UNIT_UVS "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
#define FACE "f 1/1 2/2 3/3 4/4\n"
#define BLENDER "# Blender 4.2.0 MTL File: 'None'\n# www.blender.org\n\n"

static const uint8_t RED[] = {255, 0, 0, 255}, GREEN[] = {0, 255, 0, 255};

static const Imported *load_material(const TaskContext *work, const char *header, const char *statements) {
    NamedFile truncated = png_file(work, "truncated.png", RED, 1);
    truncated.bytes.size -= 20;
    return LOAD_FILES(work, text_file("a.obj", "mtllib a.mtl\nusemtl m\n" SQUARE UNIT_UVS FACE),
                      text_file("a.mtl", arena_printf(work->arena, "%snewmtl m\n%s\n", header, statements)),
                      png_file(work, "red.png", RED, 1), truncated,
                      png_file(work, "leaf.png", (uint8_t[]){0, 255, 0, 128}, 1),
                      png_file(work, "rough.png", (uint8_t[]){50, 50, 50, 255, 100, 100, 100, 255}, 2),
                      png_file(work, "metal.png", (uint8_t[]){200, 200, 200, 255}, 1));
}

static const Material *get_material(const TaskContext *work, const char *header, const char *statements) {
    return model_of(load_material(work, header, statements))->parts->material;
}

TEST(colours_are_srgb_except_from_blender) {
    const struct {
        const char *header, *statements;
        double green;
    } cases[] = {{"", "Kd 0 0.5 0", 0.214041},
                 {"", "Kd 255 127.5 0", 0.214041},
                 {"# Blender3D MTL File: old.blend\n", "Kd 0.5", 0.214041},
                 {BLENDER, "Kd 0 0.5 0", 0.5},
                 {"\xEF\xBB\xBF# Blender MTL File: 'a.blend'\r\n", "Kd 0 0.5 0", 0.5}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_near(get_material(work, cases[i].header, cases[i].statements)->color.g, cases[i].green, 1e-5);
    assert_near(get_material(work, BLENDER, "Ke 0 0.5 0")->emissive.g, 0.5, 0);
    assert_near(get_material(work, "", "Ke 17 12 4")->emissive.g, 12, 0);
}

TEST(blender_roughness_and_metallic_are_recovered) {
    const Material *material = get_material(work, BLENDER, "Ns 640\nKa 0.75 0.75 0.75\nillum 3");
    assert_near(material->roughness, 0.2, 1e-6);
    assert_near(material->metallic, 0.75, 0);
    assert_near(get_material(work, BLENDER, "Ka 1 1 1\nillum 2")->metallic, 0, 0);
    assert_near(get_material(work, "", "Ka 1 1 1\nillum 3")->metallic, 0, 0);
    assert_near(get_material(work, "", "Ns 30")->roughness, 0.5, 1e-6);
    material = get_material(work, BLENDER, "Ns 640\nPr 0.5\nPc 0.25\nPcr 0.125\nPs 1");
    require(material->roughness == 0.5 && material->clearcoat == 0.25 &&
            material->clearcoat_roughness == 0.125);
    assert_near(material->sheen_color.r, 1, 0);
}

TEST(roughness_and_metallic_maps_share_one_texture) {
    const struct {
        const char *header, *statements;
        double roughness[2], metallic;
    } cases[] = {{"", "Pr 0.1\nmap_Pr rough.png\nmap_Pm metal.png", {50, 100}, 200},
                 {BLENDER, "map_Ns rough.png\nmap_refl metal.png", {50, 100}, 200},
                 {"", "map_Pr rough.png", {50, 100}, 0},
                 {"", "map_Pr rough.png\nPm 1", {50, 100}, 255},
                 {"", "Pr 0.2\nmap_Pm metal.png\nmap_Ns rough.png", {51, 51}, 200}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Material *material = get_material(work, cases[i].header, cases[i].statements);
        const Mipmap *data = &material->maps[MAP_METALLIC_ROUGHNESS].texture->data;
        for (int x = 0; x < (int)data->levels->width; x++) {
            uint32_t texel = mipmap_row(data, 0, 0)[x];
            assert_near(material->roughness * (texel >> 8 & 255), cases[i].roughness[x], 1e-4);
            assert_near(material->metallic * (texel >> 16 & 255), cases[i].metallic, 1e-4);
        }
    }
}

TEST(maya_writes_its_opacity_as_tf) {
    assert_near(get_material(work, "", "illum 4\nTf 0.25 0.25 0.25")->opacity, 0.25, 0);
    const char *opaque_cases[] = {"illum 4\nTf 1 1 1", "illum 4\nTf 0 0 0", "illum 2\nTf 0.5",
                                  "illum 4\nTf 0.5\nd 1"};
    for (size_t i = 0; i < COUNT_OF(opaque_cases); i++)
        assert_int_equal(get_material(work, "", opaque_cases[i])->alpha_mode, ALPHA_OPAQUE);
}

TEST(an_opacity_map_that_is_the_colour_image_means_its_alpha) {
    assert_int_equal(get_material(work, "", "map_Kd red.png\nmap_d red.png")->alpha_mode, ALPHA_OPAQUE);
    const Material *material = get_material(work, "", "d 0\nmap_Kd leaf.png\nmap_d leaf.png");
    require(material->alpha_mode == ALPHA_BLEND && material->opacity == 1 &&
            !material->maps[MAP_OPACITY].texture);
    assert_int_equal(*mipmap_row(&material->maps[MAP_COLOR].texture->data, 0, 0) >> 24, 128);
    assert_int_equal(get_material(work, "", "map_Kd leaf.png")->alpha_mode, ALPHA_OPAQUE);
    assert_int_equal(get_material(work, "# Exported from SketchUp\n", "map_Kd leaf.png")->alpha_mode,
                     ALPHA_BLEND);
}

TEST(an_unusable_image_neither_glows_nor_hides_the_colour) {
    const char *names[] = {"missing.png", "truncated.png"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Imported *imported = load_material(
            work, "",
            arena_printf(work->arena, "Kd 0 0 1\nKe 1 1 1\nmap_Kd %s\nmap_Ke %s", names[i], names[i]));
        const ModelPart *part = model_of(imported)->parts;
        require(rgb_peak(part->material->emissive) == 0 && part_color(part, 0) == 0x0000FF);
        assert_warned(imported, i == 0 ? "missing-texture" : "unreadable-texture", names[i]);
    }
    require(rgb_peak(get_material(work, "", "Kd 0 0 0\nmap_Kd missing.png")->color) > 0.5);
}

TEST(the_library_may_be_renamed_or_unnamed_and_its_only_material_unused) {
    const char *starts[] = {"mtllib old name.mtl\nusemtl m\n", "usemtl m\n", "mtllib scan.mtl\n"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const Imported *imported = LOAD_FILES(
            work, text_file("a/scan.obj", arena_printf(work->arena, "%s" SQUARE UNIT_UVS FACE, starts[i])),
            text_file("a/scan.mtl", "newmtl m\nmap_Kd red.png"), png_file(work, "red.png", RED, 1));
        require(model_of(imported)->parts->material->maps[MAP_COLOR].texture &&
                imported->warnings.count == 0);
    }
}

static const Imported *load_tiles(const TaskContext *work, const char *pattern, const char *uvs,
                                  const char *red_name, const char *green_name) {
    return LOAD_FILES(
        work, text_file("a.obj", arena_printf(work->arena, "mtllib a.mtl\nusemtl m\n" SQUARE "%s" FACE, uvs)),
        text_file("a.mtl", arena_printf(work->arena, "newmtl m\nmap_Kd %s", pattern)),
        png_file(work, red_name, RED, 1), png_file(work, green_name, GREEN, 1));
}

static double get_part_area(const ModelPart *part) {
    return model_extent(&(Model){.parts = (ModelPart *)part, .part_count = 1}).area;
}

// Checks that the map of `part` is only sampled within its image.
static void assert_within_image(const ModelPart *part) {
    const TextureMap *map = &part->material->maps[MAP_COLOR];
    for (size_t corner = 0; corner < (size_t)3 * part->mesh->primitive_count; corner++)
        for (size_t axis = 0; axis < 2; axis++) {
            float coordinate = part->mesh->uvs[0][(size_t)2 * part->mesh->indices[corner] + axis];
            assert_near(map->transform[axis][axis] * coordinate + map->transform[axis][2], 0.5, 0.502);
        }
}

TEST(a_face_is_divided_among_its_udim_tiles) {
    // A quarter of the square is in the first tile, and the rest in the next one along u or v.
    const char *along_u = "vt 0.75 0\nvt 1.75 0\nvt 1.75 1\nvt 0.75 1\n";
    const char *along_v = "vt 1 0.75\nvt 2 0.75\nvt 2 1.75\nvt 1 1.75\n";
    const char *cases[][4] = {{"t.<UDIM>.png", along_u, "t.1001.png", "t.1002.png"},
                              {"maps\\t_<udim>.png", along_v, "t_1002.png", "t_1012.png"},
                              {"t_<UVTILE>.png", along_v, "t_u2_v1.png", "t_u2_v2.png"},
                              {"t.1001.png", along_u, "t.1001.png", "t.1002.png"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Imported *imported = load_tiles(work, cases[i][0], cases[i][1], cases[i][2], cases[i][3]);
        const Model *model = model_of(imported);
        require(model->part_count == 2 && imported->warnings.count == 0);
        for (const ModelPart *part = model->parts; part < model->parts + 2; part++) {
            bool is_red = texture_mean_color(part->material->maps[MAP_COLOR].texture).r > 0.5;
            assert_near(get_part_area(part), is_red ? 0.25 : 0.75, 1e-6);
            assert_string_equal(part->material_name, "m");
            assert_within_image(part);
        }
    }
}

TEST(a_missing_tile_warns_and_a_lone_1001_repeats) {
    const char *uvs = "vt 0 0\nvt 3 0\nvt 3 1\nvt 0 1\n";
    assert_warned(load_tiles(work, "t.<UDIM>.png", uvs, "t.1001.png", "t.1002.png"), "missing-texture",
                  "t.1003.png");
    const Model *model = model_of(load_tiles(work, "t.1001.png", uvs, "t.1001.png", "other.png"));
    require(model->part_count == 1 && model->parts->mesh->primitive_count == 2);
    assert_int_equal(model->parts->material->maps[MAP_COLOR].wrap_u, WRAP_REPEAT);
}

TEST(udim_pieces_cover_any_face_exactly) {
    Random random = {17};
    for (int i = 0; i < 50; i++) {
        const char *uvs = "";
        for (int corner = 0; corner < 4; corner++)
            uvs = arena_printf(work->arena, "%svt %f %f\n", uvs, random_between(&random, 0, 4),
                               random_between(&random, 0, 4));
        const Model *model = model_of(load_tiles(work, "t.<UDIM>.png", uvs, "t.1001.png", "t.1002.png"));
        assert_near(model_extent(model).area, 1, 1e-5);
        for (size_t part = 0; part < model->part_count; part++)
            assert_within_image(&model->parts[part]);
    }
}

TEST(damaged_files_give_a_sound_model_or_an_error) {
    const char *texts[] = {
        "mtllib a.mtl\no a\nusemtl m\ns 1\n" SQUARE "vt 0 0\nvt 2.5 0\nvt 2.5 1e1\nvt -1.0 1\n" FACE
        "l 1/1 2/2\n",
        BLENDER
        "newmtl m\nNs 1e2\nKe 2.0 1 1\nd 0.5\nmap_Kd -s 2 2 <UDIM>.png\nmap_Ns 1001.png\nrefl 1002.png\n"};
    const char replacements[] = "0123456789e-./ \n#\"\\<";
    Random random = {5};
    for (int i = 0; i < 500; i++) {
        SCOPED_CONTEXT scratch = context_create_scratch(work);
        NamedFile files[] = {text_file("a.obj", texts[0]), text_file("a.mtl", texts[1]),
                             png_file(&scratch, "1001.png", RED, 1),
                             png_file(&scratch, "1002.png", GREEN, 1)};
        Bytes *bytes = &files[i % 2].bytes;
        uint8_t *copy = arena_copy(scratch.arena, bytes->data, bytes->size, 1);
        require(copy);
        for (int edit = 0; edit < 3; edit++)
            copy[random_bits(&random) % bytes->size] =
                replacements[random_bits(&random) % sizeof replacements];
        bytes->data = copy;
        const Imported *imported = load_files(&scratch, files, COUNT_OF(files));
        require(imported->problem.kind != PROBLEM_INTERRUPTED);
    }
}

TEST(allocation_failure_is_survived) {
    NamedFile files[] = {
        text_file("a.obj", "mtllib a.mtl\nusemtl m\ns 1\n" SQUARE "vt 0 0\nvt 2 0\nvt 2 1\nvt 0 1\n" FACE),
        text_file("a.mtl", "newmtl m\nmap_Kd <UDIM>.png\nmap_Pr 1001.png\nmap_Pm 1002.png"),
        png_file(work, "1001.png", RED, 1), png_file(work, "1002.png", GREEN, 1)};
    assert_survives_scarcity(work, files, COUNT_OF(files));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colours_are_srgb_except_from_blender),
        cmocka_unit_test(blender_roughness_and_metallic_are_recovered),
        cmocka_unit_test(roughness_and_metallic_maps_share_one_texture),
        cmocka_unit_test(maya_writes_its_opacity_as_tf),
        cmocka_unit_test(an_opacity_map_that_is_the_colour_image_means_its_alpha),
        cmocka_unit_test(an_unusable_image_neither_glows_nor_hides_the_colour),
        cmocka_unit_test(the_library_may_be_renamed_or_unnamed_and_its_only_material_unused),
        cmocka_unit_test(a_face_is_divided_among_its_udim_tiles),
        cmocka_unit_test(a_missing_tile_warns_and_a_lone_1001_repeats),
        cmocka_unit_test(udim_pieces_cover_any_face_exactly),
        cmocka_unit_test(damaged_files_give_a_sound_model_or_an_error),
        cmocka_unit_test(allocation_failure_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
