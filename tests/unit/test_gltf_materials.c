// Materials, textures and variants.
#include "api/import/common/model_names.h"
#include "api/import/common/paint.h"
#include "tests/support/check.h"
#include "tests/support/gltf_file.h"

#include <png.h>
#include <webp/encode.h>

#define TEXTURES                                                                                             \
    "'images':[{'bufferView':1},{'bufferView':2},{'uri':'wood.png'},{'bufferView':0}],'samplers':[{'"        \
    "magFilter':9728,'minFilter':9987,'wrapS':33071,'wrapT':33648}],"                                        \
    "'textures':[{'source':0},{'source':0,'sampler':0},{'source':0,'extensions':{'EXT_texture_webp':{'"      \
    "source':1}}},{'source':2},{'source':3}]"

// Image 0 is a PNG and image 1 a WebP; the upload lacks image 2, and image 3 is none.
static GltfFile *textured_file(const TaskContext *work) {
    static const uint8_t pixels[2 * 2 * 3] = {255};
    GltfFile *file = gltf_file(work);
    add_triangle(file);
    uint8_t png[256], *webp;
    png_alloc_size_t size = sizeof png;
    png_image image = {.version = PNG_IMAGE_VERSION, .width = 2, .height = 2, .format = PNG_FORMAT_RGB};
    require(png_image_write_to_memory(&image, png, &size, 0, pixels, 0, NULL));
    add_view(file, png, size, "");
    size = WebPEncodeLosslessRGB(pixels, 4, 1, sizeof pixels, &webp);
    add_view(file, webp, size, "");
    WebPFree(webp);
    return file;
}

static const Material *import_material(GltfFile *file, const char *material) {
    return import_glb(
               file, arena_printf(file->work->arena,
                                  GLTF_MESH("{'material':0,'attributes':{'POSITION':0}}") "," TEXTURES
                                                                                          ",'materials':[%s]",
                                  material))
        ->parts->material;
}

static Vec3 vec3_of(Rgb color) { return (Vec3){color.r, color.g, color.b}; }

TEST(the_default_material_is_a_white_rough_metal) {
    const Material *material =
        import_glb(textured_file(work), GLTF_MESH("{'attributes':{'POSITION':0}}"))->parts->material;
    assert_vec3(vec3_of(material->color), 1, 1, 1);
    assert_vec3((Vec3){material->metallic, material->roughness, material->ior}, 1, 1, 1.5);
    assert_true(material->shading == SHADING_PBR && material->alpha_mode == ALPHA_OPAQUE &&
                !material->double_sided);
}

TEST(every_factor_reaches_its_field) {
    const Material *m = import_material(
        textured_file(work),
        "{'alphaMode':'MASK','alphaCutoff':0.3,'doubleSided':true,'emissiveFactor':[1,0.5,0],"
        "'normalTexture':{'index':0,'scale':-2},'occlusionTexture':{'index':0,'strength':0.7},"
        "'pbrMetallicRoughness':{'baseColorFactor':[0.1,0.2,1.01,0.4],'metallicFactor':0.6,'roughnessFactor':"
        "0.8},'extensions':{"
        "'KHR_materials_emissive_strength':{'emissiveStrength':8},'KHR_materials_ior':{'ior':2.4},"
        "'KHR_materials_specular':{'specularFactor':0.9,'specularColorFactor':[3,2,1]},"
        "'KHR_materials_clearcoat':{'clearcoatFactor':0.1,'clearcoatRoughnessFactor':0.2,'"
        "clearcoatNormalTexture':{'index':0,'scale':3}},"
        "'KHR_materials_sheen':{'sheenColorFactor':[0.3,0.2,0.1],'sheenRoughnessFactor':0.4},"
        "'KHR_materials_transmission':{'transmissionFactor':0.5},"
        "'KHR_materials_volume':{'thicknessFactor':6,'attenuationDistance':7,'attenuationColor':[0,0.5,1]},"
        "'KHR_materials_iridescence':{'iridescenceFactor':0.8,'iridescenceIor':1.9,'"
        "iridescenceThicknessMinimum':50},"
        "'KHR_materials_anisotropy':{'anisotropyStrength':0.25,'anisotropyRotation':-1}}}");
    assert_true(m->alpha_mode == ALPHA_MASK && m->double_sided);
    assert_vec3(vec3_of(m->color), 0.1, 0.2, 1);
    assert_vec3(vec3_of(m->emissive), 8, 4, 0);
    assert_vec3(vec3_of(m->specular_color), 3, 2, 1);
    assert_vec3(vec3_of(m->sheen_color), 0.3, 0.2, 0.1);
    assert_vec3(vec3_of(m->attenuation_color), 0, 0.5, 1);
    assert_vec3((Vec3){m->opacity, m->alpha_cutoff, m->normal_scale}, 0.4, 0.3, -2);
    assert_vec3((Vec3){m->metallic, m->roughness, m->occlusion_strength}, 0.6, 0.8, 0.7);
    assert_vec3((Vec3){m->ior, m->specular, m->sheen_roughness}, 2.4, 0.9, 0.4);
    assert_vec3((Vec3){m->clearcoat, m->clearcoat_roughness, m->clearcoat_normal_scale}, 0.1, 0.2, 3);
    assert_vec3((Vec3){m->transmission, m->thickness, m->attenuation_distance}, 0.5, 6, 7);
    assert_vec3((Vec3){m->iridescence, m->iridescence_ior, m->iridescence_thickness_min}, 0.8, 1.9, 50);
    assert_vec3((Vec3){m->iridescence_thickness_max, m->anisotropy, m->anisotropy_rotation}, 400, 0.25, -1);
}

TEST(every_texture_reaches_its_slot) {
    static const struct {
        MapSlot slot;
        const char *extension, *key;
    } cases[] = {
        {MAP_SPECULAR, "specular", "specular"},
        {MAP_SPECULAR_COLOR, "specular", "specularColor"},
        {MAP_CLEARCOAT, "clearcoat", "clearcoat"},
        {MAP_CLEARCOAT_ROUGHNESS, "clearcoat", "clearcoatRoughness"},
        {MAP_CLEARCOAT_NORMAL, "clearcoat", "clearcoatNormal"},
        {MAP_SHEEN_COLOR, "sheen", "sheenColor"},
        {MAP_SHEEN_ROUGHNESS, "sheen", "sheenRoughness"},
        {MAP_TRANSMISSION, "transmission", "transmission"},
        {MAP_THICKNESS, "volume", "thickness"},
        {MAP_IRIDESCENCE, "iridescence", "iridescence"},
        {MAP_IRIDESCENCE_THICKNESS, "iridescence", "iridescenceThickness"},
        {MAP_ANISOTROPY, "anisotropy", "anisotropy"},
        {MAP_COLOR, "pbrSpecularGlossiness", "diffuse"},
        {MAP_SPECULAR_COLOR, "pbrSpecularGlossiness", "specularGlossiness"},
    };
    GltfFile *file = textured_file(work);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Material *material = import_material(
            file, arena_printf(work->arena,
                               "{'extensions':{'KHR_materials_%s':{'%sTexture':{'index':0},'clearcoatFactor':"
                               "1,'sheenColorFactor':[1,1,1],'transmissionFactor':1,'thicknessFactor':1,'"
                               "iridescenceFactor':1,'anisotropyStrength':1}%s}}",
                               cases[i].extension, cases[i].key,
                               cases[i].slot == MAP_THICKNESS
                                   ? ",'KHR_materials_transmission':{'transmissionFactor':1}"
                                   : ""));
        for (MapSlot slot = 0; slot < MAP_COUNT; slot++)
            assert_int_equal(material->maps[slot].texture != NULL, slot == cases[i].slot);
    }
}

TEST(specular_glossiness_and_unlit_replace_the_fallback) {
    GltfFile *file = textured_file(work);
    const Material *m =
        import_material(file, "{'pbrMetallicRoughness':{'baseColorFactor':[0,0,0,0]},'extensions':{'KHR_"
                              "materials_pbrSpecularGlossiness':{'diffuseFactor':[1,0.5,0,0.2],'"
                              "specularFactor':[0,0.1,0],'glossinessFactor':0.75}}}");
    assert_true(m->specular_glossiness);
    assert_vec3(vec3_of(m->color), 1, 0.5, 0);
    assert_vec3((Vec3){m->opacity, m->specular_color.g, m->roughness}, 0.2, 0.1, 0.25);
    m = import_material(
        file,
        "{'emissiveFactor':[1,1,1],'normalTexture':{'index':0},'extensions':{'KHR_materials_unlit':{}}}");
    assert_true(m->shading == SHADING_UNLIT && !m->maps[MAP_NORMAL].texture && rgb_peak(m->emissive) == 0);
}

TEST(maps_have_their_sampler_transform_and_image) {
    const TextureMap *maps =
        import_material(textured_file(work),
                        "{'emissiveFactor':[1,1,1],'emissiveTexture':{'index':2},'pbrMetallicRoughness':{'"
                        "metallicRoughnessTexture':{'index':0},"
                        "'baseColorTexture':{'index':1,'extensions':{'KHR_texture_transform':{'texCoord':1,'"
                        "offset':[0.5,0.25],'scale':[2,3],'rotation':1.5707963268}}}}}")
            ->maps;
    const TextureMap *color = &maps[MAP_COLOR], *plain = &maps[MAP_METALLIC_ROUGHNESS];
    assert_ptr_equal(color->texture, plain->texture);
    assert_true(color->uv_set == 1 && color->filter == FILTER_TRILINEAR && color->nearest_magnification);
    assert_true(color->wrap_u == WRAP_CLAMP && color->wrap_v == WRAP_MIRROR && plain->wrap_u == WRAP_REPEAT);
    // With v pointing down, a counter-clockwise quarter turn takes u to -v.
    assert_floats(color->transform[0], VALUES(float, 0, 3, 0.5f));
    assert_floats(color->transform[1], VALUES(float, -2, 0, 0.25f));
    assert_floats(plain->transform[1], VALUES(float, 0, 1, 0));
    assert_int_equal(color->texture->color.levels[0].width, 2);
    assert_int_equal(maps[MAP_EMISSIVE].texture->color.levels[0].width, 4);
}

TEST(an_image_is_missed_only_if_it_is_used) {
    GltfFile *file = textured_file(work);
    import_material(file, "{'emissiveTexture':{'index':4},'extensions':{'KHR_materials_clearcoat':{'"
                          "clearcoatTexture':{'index':4}}}},{'normalTexture':{'index':3}}");
    assert_int_equal(file->warnings.count, 0);
    const Material *material =
        import_material(file, "{'normalTexture':{'index':3},'occlusionTexture':{'index':4}}");
    assert_null(material->maps[MAP_NORMAL].texture);
    require(file->warnings.count == 2);
    assert_string_equal(file->warnings.items[0].code, "missing-texture");
    assert_non_null(strstr(file->warnings.items[0].detail, "wood.png"));
    assert_non_null(strstr(file->warnings.items[1].detail, "image 3"));
}

TEST(a_variant_changes_the_materials_that_it_maps) {
    GltfFile *file = textured_file(work);
    const Model *model = import_glb(
        file,
        GLTF_MESH("{'attributes':{'POSITION':0},'extensions':{'KHR_materials_variants':{'mappings':[{'"
                  "material':0,'variants':[2,1]}]}}}") ",'materials':[{'alphaMode':'BLEND'}],'extensions':{'"
                                                       "KHR_materials_variants':{'variants':[{'name':'oak'},{"
                                                       "'name':'glass'},{'name':'ice'}]}}");
    const ModelPart *glass = pose_model(file, (Pose){.variant = "glass"})->parts;
    assert_int_equal(model->variants.count, 3);
    assert_int_equal(model->parts->material->alpha_mode, ALPHA_OPAQUE);
    assert_int_equal(glass->material->alpha_mode, ALPHA_BLEND);
    assert_ptr_equal(glass->mesh, model->parts->mesh);
    assert_ptr_equal(pose_model(file, (Pose){.variant = "oak"})->parts->material, model->parts->material);
}

TEST(an_unknown_extension_is_refused_if_required_and_else_noted) {
    GltfFile *file = gltf_file(work);
    assert_refused(file, "'extensionsRequired':['KHR_mesh_quantization','KHR_texture_basisu']",
                   "requires the extension KHR_texture_basisu");
    import_glb(file, "'extensionsUsed':['KHR_materials_sheen','ACME_fur']");
    require(file->warnings.count == 1);
    assert_non_null(strstr(file->warnings.items[0].detail, "ACME_fur"));
}

TEST(a_material_may_use_any_two_uv_sets) {
    GltfFile *file = textured_file(work);
    for (int set = 0; set < 4; set++)
        add_floats(file, "VEC2", set, 0, set, 0, set, 0);
    const int cases[][3] = {{2, 0, 0}, {3, 2, 2}, {1, 3, 1}, {1, 1, 1}, {0, 1, 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *members = arena_printf(
            work->arena,
            GLTF_MESH("{'material':0,'attributes':{'POSITION':0,'TEXCOORD_0':1,'TEXCOORD_1':2,"
                      "'TEXCOORD_2':3,'TEXCOORD_3':4}}") "," TEXTURES
                                                         ",'materials':[{'pbrMetallicRoughness':{'"
                                                         "baseColorTexture':{'index':0,'texCoord':%d}},"
                                                         "'normalTexture':{'index':0,'texCoord':%d},'"
                                                         "occlusionTexture':{'index':0,'texCoord':%d}}]",
            cases[i][0], cases[i][1], cases[i][2]);
        const ModelPart *part = import_glb(file, members)->parts;
        const MapSlot slots[] = {MAP_COLOR, MAP_NORMAL, MAP_OCCLUSION};
        bool has_three = i + 1 == COUNT_OF(cases);
        for (int s = 0; s < 3 - has_three; s++) {
            const TextureMap *map = &part->material->maps[slots[s]];
            require(map->texture && part->mesh->uvs[map->uv_set][0] == cases[i][s]);
        }
        assert_int_equal(file->warnings.count, has_three);
    }
}

TEST(an_invisible_node_hides_all_below_it_but_cameras) {
    const Model *model =
        import_glb(textured_file(work),
                   "'extensionsRequired':['KHR_node_visibility'],'cameras':[{}],"
                   "'meshes':[{'primitives':[{'attributes':{'POSITION':0}}]}],'nodes':["
                   "{'mesh':0,'children':[1],'extensions':{'KHR_node_visibility':{'visible':false}}},"
                   "{'mesh':0,'camera':0,'extensions':{'KHR_node_visibility':{'visible':true}}},"
                   "{'mesh':0,'extensions':{'KHR_node_visibility':{}}}]");
    require(model->part_count == 1 && model->parts->node == 2 && model->camera_count == 1);
}

TEST(a_factor_whose_map_is_lost_is_zero) {
    const struct {
        int texture;
        float expected;
    } cases[] = {{0, 1}, {3, 0}, {4, 0}}; // readable, missing, and not an image
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int texture = cases[i].texture;
        const Material *material =
            import_material(textured_file(work),
                            arena_printf(work->arena,
                                         "{'emissiveFactor':[1,1,1],'emissiveTexture':{'index':%d},"
                                         "'pbrMetallicRoughness':{'metallicRoughnessTexture':{'index':%d}},"
                                         "'extensions':{'KHR_materials_transmission':{'transmissionFactor':1,"
                                         "'transmissionTexture':{'index':%d}}}}",
                                         texture, texture, texture));
        require(material->emissive.r == cases[i].expected);
        require(material->metallic == cases[i].expected);
        require(material->transmission == cases[i].expected);
    }
}

TEST(unlit_lines_without_a_material_are_neutral) {
    GltfFile *file = textured_file(work);
    const Model *plain = import_glb(file, GLTF_MESH("{'mode':3,'attributes':{'POSITION':0}}"));
    require(material_has_neutral_color(plain->parts->material));
    const Model *colored = import_glb(file, GLTF_MESH("{'mode':3,'attributes':{'POSITION':0,'COLOR_0':0}}"));
    require(colored->parts->material->color.r == 1);
}

TEST(the_model_keeps_the_hierarchy_and_the_names) {
    const Model *model =
        import_glb(textured_file(work),
                   "'materials':[{'name':'oak'}],"
                   "'meshes':[{'name':'leg','primitives':[{'material':0,'attributes':{'POSITION':0}}]}],"
                   "'nodes':[{'mesh':0},{'name':'empty'},{'name':'table','children':[0,1,3]},{'mesh':0}]");
    require(model->node_count == 4 && model->nodes[0].parent == 2 && model->nodes[2].parent == NO_PARENT);
    require(model->unit == UNIT_METER);
    NameList parts, materials;
    require(model_list_part_names(model, work->arena, &parts) && parts.count == 2);
    require(model_list_material_names(model, work->arena, &materials) && materials.count == 1);
    assert_string_equal(parts.names[0], "table");
    assert_string_equal(parts.names[1], "leg");
    assert_string_equal(materials.names[0], "oak");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_material_is_a_white_rough_metal),
        cmocka_unit_test(every_factor_reaches_its_field),
        cmocka_unit_test(every_texture_reaches_its_slot),
        cmocka_unit_test(specular_glossiness_and_unlit_replace_the_fallback),
        cmocka_unit_test(maps_have_their_sampler_transform_and_image),
        cmocka_unit_test(a_material_may_use_any_two_uv_sets),
        cmocka_unit_test(an_invisible_node_hides_all_below_it_but_cameras),
        cmocka_unit_test(an_image_is_missed_only_if_it_is_used),
        cmocka_unit_test(a_variant_changes_the_materials_that_it_maps),
        cmocka_unit_test(an_unknown_extension_is_refused_if_required_and_else_noted),
        cmocka_unit_test(a_factor_whose_map_is_lost_is_zero),
        cmocka_unit_test(unlit_lines_without_a_material_are_neutral),
        cmocka_unit_test(the_model_keeps_the_hierarchy_and_the_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
