#include "renderer/texture/texture.h"
#include "tests/support/threemf_file.h"

TEST(colours_come_from_the_object_the_triangle_or_its_corners) {
    const struct {
        const char *text;
        uint32_t first, last;
    } cases[] = {
        {MODEL(COLORS TRIANGLE("id='1' pid='7' pindex='0'", ""), ITEM), 0xFF0000, 0xFF0000},
        {MODEL(COLORS TRIANGLE("id='1' pid='7' pindex='0'", "p1='1'"), ITEM), 0x0000FF, 0x0000FF},
        {MODEL(COLORS TRIANGLE("id='1'", "pid='8' p1='0' p2='0' p3='1'"), ITEM), 0x00FF00, 0x102030},
        {MODEL(COLORS "<m:compositematerials id='9' matid='7' matindices='0 1'><m:composite values='0.1 "
                      "0.4'/></m:compositematerials>" TRIANGLE("id='1' pid='9' pindex='0'", ""),
               ITEM),
         0x3300CC, 0x3300CC},
        // Half and half in linear light.
        {MODEL(COLORS
               "<m:multiproperties id='9' pids='7 8'><m:multi pindices='0'/></m:multiproperties>" TRIANGLE(
                   "id='1' pid='9' pindex='0'", ""),
               ITEM),
         0xBBBC00, 0xBBBC00},
        // A multiplying layer covers a base material, and is not multiplied by it.
        {MODEL(COLORS "<m:multiproperties id='9' pids='7 8' blendmethods='multiply'><m:multi pindices='0 "
                      "1'/></m:multiproperties>" TRIANGLE("id='1' pid='9' pindex='0'", ""),
               ITEM),
         0x102030, 0x102030},
        {MODEL(COLORS "<m:multiproperties id='9' pids='8 8' blendmethods='multiply'><m:multi pindices='0 "
                      "1'/></m:multiproperties>" TRIANGLE("id='1' pid='9' pindex='0'", ""),
               ITEM),
         0x002000, 0x002000},
        // An object may have the id of a property group.
        {MODEL(COLORS TRIANGLE("id='7' pid='7' pindex='1'", ""), "<item objectid='7'/>"), 0x0000FF, 0x0000FF},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Model *model = model_of(load_text(work, cases[i].text));
        require(!model->neutral && model->parts->material->alpha_mode == ALPHA_OPAQUE);
        assert_int_equal(part_color(model->parts, 0), cases[i].first);
        assert_int_equal(part_color(model->parts, 2), cases[i].last);
    }
    assert_warned(load_text(work, MODEL(COLORS TRIANGLE("id='1' pid='7' pindex='2'", ""), ITEM)),
                  "missing-material", "colours");
}

TEST(base_materials_keep_their_names) {
    const Model *model = model_of(
        load_text(work, MODEL(COLORS TRIANGLE("id='1' pid='7' pindex='0'", "")
                                  TRIANGLE("id='2'", "pid='7' p1='1'") TRIANGLE("id='3'", "pid='7' p1='0'"),
                              ITEM "<item objectid='2'/><item objectid='3'/>")));
    require(model->part_count == 3 && !model->parts[1].material_name &&
            model->parts[0].material == model->parts[2].material);
    assert_string_equal(model->parts[0].material_name, "PLA");
}

#define DISPLAYED(properties)                                                                                \
    MODEL_START("unit='centimeter'")                                                                         \
    MODEL_BODY(properties                                                                                    \
               "<basematerials id='7' displaypropertiesid='3'><base "                                        \
               "displaycolor='#FF0000'/></basematerials>" TRIANGLE("id='1' pid='7' pindex='0'", ""),         \
               ITEM)

TEST(display_properties_become_material_parameters) {
    const Material *metal =
        model_of(
            load_text(work, DISPLAYED("<m:pbmetallicdisplayproperties id='3'><m:pbmetallic metallicness='1' "
                                      "roughness='0.25'/></m:pbmetallicdisplayproperties>")))
            ->parts->material;
    require(metal->metallic == 1 && metal->roughness == 0.25f && metal->color.r == 1 && metal->color.g == 0);

    const Material *plastic =
        model_of(load_text(work, DISPLAYED("<m:pbspeculardisplayproperties id='3'><m:pbspecular "
                                           "glossiness='0.25'/></m:pbspeculardisplayproperties>")))
            ->parts->material;
    require(plastic->specular_glossiness && plastic->roughness == 0.75f);
    assert_near(plastic->specular_color.g, 0.04, 1e-3);

    NamedFile file =
        text_file("", DISPLAYED("<m:translucentdisplayproperties id='3'><m:translucent attenuation='0 50 "
                                "200' refractiveindex='1.5 1.5 1.5'/></m:translucentdisplayproperties>"));
    const Material *glass = model_of(load_files(work, &file, 1))->parts->material;
    require(glass->transmission == 1 && glass->ior == 1.5f && glass->attenuation_color.r == 1);
    // Beer-Lambert over 1 cm.
    assert_near(powf(glass->attenuation_color.g, 1 / glass->attenuation_distance), exp(-0.5), 1e-6);
    assert_near(powf(glass->attenuation_color.b, 1 / glass->attenuation_distance), exp(-2), 1e-6);
    assert_survives_scarcity(work, &file, 1);

    assert_warned(load_text(work, DISPLAYED("<m:pbmetallictexturedisplayproperties id='3'/>")),
                  "unsupported-extension", "display properties");
}

// Texture 5 (a.png) has the attributes under test, and texture 3 (b.png) repeats. Groups 6 and 4 give the
// triangle u from -2 to 3 in them.
static const char TEXTURED_MODEL[] = MODEL(
    COLORS
    "<m:texture2d id='5' path='/3D/a%%20.png' %s/><m:texture2d id='3' path='/3D/b.png' filter='nearest'/>"
    "<m:texture2dgroup id='6' texid='5'><m:tex2coord u='-2' v='0.25'/><m:tex2coord u='3' "
    "v='0.25'/></m:texture2dgroup>"
    "<m:texture2dgroup id='4' texid='3'><m:tex2coord u='-2' v='0.25'/><m:tex2coord u='3' "
    "v='0.25'/></m:texture2dgroup>"
    "<m:multiproperties id='9' pids='%s'><m:multi pindices='0 0'/><m:multi pindices='%d "
    "1'/></m:multiproperties>" TRIANGLE("id='1'", "pid='9' p1='0' p2='1' p3='0'"),
    ITEM);

// Returns the texel of the colour map at (u, 0.75) as 0xRRGGBB.
static uint32_t sample_color_map(const Material *material, double u) {
    const TextureMap *map = &material->maps[MAP_COLOR];
    require(map->texture);
    const Mipmap *mipmap = &map->texture->color;
    u = map->transform[0][0] * u + map->transform[0][2];
    u = map->wrap_u == WRAP_REPEAT ? u - floor(u) : map->wrap_u == WRAP_MIRROR ? fabs(remainder(u, 2)) : u;
    int width = mipmap->levels[0].width;
    uint32_t texel = mipmap_row(mipmap, 0, 0)[(int)fmin(fmax(u * width, 0), width - 1)], color = 0;
    for (int channel = 0; channel < 3; channel++)
        color = color << 8 | lroundf(255 * srgb_encode(pow((texel >> 10 * channel & 1023) / 1023.0, 2)));
    return color;
}

TEST(each_layer_follows_its_tile_style) {
    enum { RED = 0xFF0000, GREEN = 0x00FF00, BLUE = 0x0000FF, BLACK = 0, WHITE = 0xFFFFFF };
    static const double COORDINATES[] = {-1.25, -0.25, 0.25, 0.75, 1.25, 2.75};
    const struct {
        const char *attributes, *layers;
        uint32_t expected[COUNT_OF(COORDINATES)];
    } cases[] = {
        {"", "6", {BLUE, BLUE, GREEN, BLUE, GREEN, BLUE}},
        {"filter='nearest' tilestyleu='mirror'", "6", {BLUE, GREEN, GREEN, BLUE, BLUE, BLUE}},
        {"tilestyleu='none'", "6", {GREEN, GREEN, GREEN, BLUE, BLUE, BLUE}},
        {"tilestyleu='clamp'", "7 6", {GREEN, GREEN, GREEN, BLUE, BLUE, BLUE}},
        {"tilestyleu='mirror'", "7 6", {BLUE, GREEN, GREEN, BLUE, BLUE, BLUE}},
        {"tilestyleu='none'", "7 6", {RED, RED, GREEN, BLUE, RED, RED}},
        {"tilestyleu='none' filter='nearest'", "4 6", {WHITE, WHITE, GREEN, BLUE, BLACK, WHITE}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = arena_printf(work->arena, TEXTURED_MODEL, cases[i].attributes, cases[i].layers,
                                        cases[i].layers[0] != '7');
        NamedFile files[] = {text_file(ROOT_PART, text),
                             png_file(work, "3D/a .png", (uint8_t[]){0, 255, 0, 255, 0, 0, 255, 255}, 2),
                             png_file(work, "3D/b.png", (uint8_t[]){0, 0, 0, 255, 255, 255, 255, 255}, 2)};
        const Imported *imported = load_files(work, files, COUNT_OF(files));
        const ModelPart *part = model_of(imported)->parts;
        require(imported->warnings.count == 0 && part->mesh->uvs[0][1] == 0.75f);
        for (size_t k = 0; k < COUNT_OF(COORDINATES); k++)
            if (sample_color_map(part->material, COORDINATES[k]) != cases[i].expected[k])
                fail_msg("case %zu is %06X at u = %g", i, sample_color_map(part->material, COORDINATES[k]),
                         COORDINATES[k]);
        assert_survives_scarcity(work, files, COUNT_OF(files));
    }
    assert_survives_damage(work, bytes_of(arena_printf(work->arena, TEXTURED_MODEL, "", "7 6", 0)));
}

TEST(texels_interpolate_in_srgb_and_layers_blend_in_linear_light) {
    const struct {
        const char *layers;
        uint8_t texels[8];
        double expected_green; // at u = 0.5
    } cases[] = {{"6", {0, 0, 0, 255, 0, 255, 0, 255}, 255 * 0.5},
                 {"7 6", {0, 255, 0, 0, 0, 255, 0, 255}, 255 * srgb_encode(0.5)}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = arena_printf(work->arena, TEXTURED_MODEL, "", cases[i].layers, i == 0);
        const Material *material = model_of(LOAD_FILES(work, text_file(ROOT_PART, text),
                                                       png_file(work, "3D/a .png", cases[i].texels, 2)))
                                       ->parts->material;
        uint32_t left = sample_color_map(material, 0.499), right = sample_color_map(material, 0.501);
        assert_near(((left >> 8 & 0xFF) + (right >> 8 & 0xFF)) / 2.0, cases[i].expected_green, 1);
    }
}

TEST(a_colour_gradient_under_a_texture_is_reported) {
    const char *text = arena_printf(work->arena, TEXTURED_MODEL, "", "8 6", 1);
    const Imported *imported = load_text(work, text);
    assert_warned(imported, "simplified-layers", "simplified");
    assert_warned(imported, "missing-texture", ".png");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colours_come_from_the_object_the_triangle_or_its_corners),
        cmocka_unit_test(base_materials_keep_their_names),
        cmocka_unit_test(display_properties_become_material_parameters),
        cmocka_unit_test(each_layer_follows_its_tile_style),
        cmocka_unit_test(texels_interpolate_in_srgb_and_layers_blend_in_linear_light),
        cmocka_unit_test(a_colour_gradient_under_a_texture_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
