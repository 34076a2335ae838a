// The projects of PrusaSlicer, Bambu Studio, OrcaSlicer and Cura.
#include "tests/support/threemf_file.h"

enum { RED = 0xFF0000, GREEN = 0x00FF00, BLUE = 0x0000FF, NEUTRAL = 0xB6BFC9 };

#define PRUSA_CONFIG(content) text_file("Metadata/Slic3r_PE_model.config", "<config>" content "</config>")
#define PRUSA_PROFILE(content) text_file("Metadata/Slic3r_PE.config", content)
#define BAMBU_CONFIG(content) text_file("Metadata/model_settings.config", "<config>" content "</config>")
#define BAMBU_PROFILE                                                                                        \
    text_file("Metadata/project_settings.config",                                                            \
              "{\"extruder_colour\": [\"#018001\"], \"filament_colour\": [\"#FF0000\", \"#00FF00FF\", "      \
              "\"#0000FF\"],"                                                                                \
              "\"printable_area\": [\"0x0\", \"100x0\", \"100x100\", \"0x100\"]}")
#define METADATA(key, value) "<metadata key='" key "' value='" value "'/>"
#define VOLUME(first, last, content) "<volume firstid='" #first "' lastid='" #last "'>" content "</volume>"
#define ITEM_AT(id, x, y, attributes)                                                                        \
    "<item objectid='" #id "' transform='1 0 0 0 1 0 0 0 1 " #x " " #y " 0' " attributes "/>"
#define COMPONENT(id, scale) "<component objectid='" #id "' transform='" #scale " 0 0 0 1 0 0 0 1 0 0 0'/>"
#define ASSEMBLY(id, components) "<object id='" #id "'><components>" components "</components></object>"

static double get_area_of_color(const Model *model, uint32_t color) {
    double area = 0;
    for (ModelPart *part = model->parts; part < model->parts + model->part_count; part++)
        area +=
            part_color(part, 0) == color ? model_extent(&(Model){.parts = part, .part_count = 1}).area : 0;
    return area;
}

// Triangles 0 to 3 have the areas 1, 2, 4 and 8.
#define FAN                                                                                                  \
    "<object id='1'><mesh><vertices><vertex x='0' y='2' z='0'/><vertex x='0' y='0' z='0'/><vertex x='1' "    \
    "y='0' z='0'/>"                                                                                          \
    "<vertex x='3' y='0' z='0'/><vertex x='7' y='0' z='0'/><vertex x='15' y='0' "                            \
    "z='0'/></vertices><triangles>"                                                                          \
    "<triangle v1='0' v2='1' v3='2'/><triangle v1='0' v2='2' v3='3'/><triangle v1='0' v2='3' v3='4'/>"       \
    "<triangle v1='0' v2='4' v3='5'/></triangles></mesh></object>"

TEST(only_model_parts_are_drawn) {
    const struct {
        const char *prusa_type, *bambu_type;
        bool is_drawn, is_negative;
    } cases[] = {{"ModelPart", "normal_part", true, false},
                 {"NegativeVolume", "negative_part", false, true},
                 {"ParameterModifier", "modifier_part", false, false},
                 {"SupportBlocker", "support_blocker", false, false},
                 {"SupportEnforcer", "support_enforcer", false, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        NamedFile assembly = text_file(ROOT_PART, MODEL(TRIANGLE("id='2'", "") TRIANGLE("id='3'", "")
                                                            ASSEMBLY(1, COMPONENT(2, 4.5) COMPONENT(3, 3)),
                                                        ITEM));
        const Imported *projects[] = {
            LOAD_FILES(work, text_file(ROOT_PART, MODEL(FAN, ITEM)),
                       text_file("Metadata/Slic3r_PE_model.config",
                                 arena_printf(work->arena,
                                              "<config><object id='1'>" VOLUME(0, 0, "") VOLUME(
                                                  1, 2, METADATA("volume_type", "%s")) "</object></config>",
                                              cases[i].prusa_type))),
            LOAD_FILES(
                work, assembly,
                text_file(
                    "Metadata/model_settings.config",
                    arena_printf(
                        work->arena,
                        "<config><object id='1'><part id='3' subtype='%s'/><part id='2'/></object></config>",
                        cases[i].bambu_type))),
            LOAD_FILES(
                work, assembly,
                text_file(
                    "Metadata/PrusaSlicer3_project.json",
                    arena_printf(work->arena,
                                 "{\"objects\": [{\"id\": 1, \"volumes\": [{\"id\": 3, \"type\": \"%s\"}]}]}",
                                 cases[i].prusa_type)))};
        for (size_t k = 0; k < COUNT_OF(projects); k++) {
            assert_near(model_extent(model_of(projects[k])).area, cases[i].is_drawn ? 15 : 9, 0);
            assert_int_equal(projects[k]->warnings.count, cases[i].is_negative);
            if (cases[i].is_negative)
                assert_warned(projects[k], "negative-parts", "not subtracted");
        }
    }
}

#define CURA_OBJECT(settings) MODEL("<object id='1'>" settings TRIANGLE_MESH("") "</object>", ITEM)

TEST(cura_modifier_meshes_are_left_out) {
    const struct {
        const char *text;
        size_t part_count;
    } cases[] = {
        {CURA_OBJECT(
             "<metadatagroup><metadata name='cura:anti_overhang_mesh'>True</metadata></metadatagroup>"),
         0},
        {CURA_OBJECT(
             "<metadatagroup><metadata name='cura:cutting_mesh'>\n True\n</metadata></metadatagroup>"),
         0},
        {CURA_OBJECT("<settings><setting key='infill_mesh'>True</setting></settings>"), 0},
        {CURA_OBJECT("<metadatagroup><metadata name='cura:support_mesh'>False</metadata><metadata "
                     "name='cura:drop_to_buildplate'>True</metadata></metadatagroup>"),
         1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(model_of(load_text(work, cases[i].text))->part_count, cases[i].part_count);
}

TEST(prusa_volumes_have_names_and_filaments) {
    NamedFile files[] = {
        text_file(ROOT_PART, MODEL(FAN ASSEMBLY(2, COMPONENT(1, 1)), ITEM "<item objectid='2'/>")),
        PRUSA_CONFIG("<object id='1'>" METADATA("name", "sign") METADATA("extruder", "2")
                         VOLUME(0, 0, METADATA("name", "base") METADATA("extruder", "0"))
                             VOLUME(1, 1, METADATA("name", "text") METADATA("extruder", "3"))
                                 VOLUME(2, 2, METADATA("extruder", "9"))
                                     VOLUME(3, 3, METADATA("modifier", "1")) "</object>"),
        PRUSA_PROFILE("; default_filament_colour = #111111\r\n; extruder_colour = \"\";\"\";#0000FF\r\n; "
                      "filament_colour = #FF0000;#00FF00;#123456\r\n")};
    const Model *model = model_of(load_files(work, files, COUNT_OF(files)));
    require(model->part_count == 6 && !model->neutral && model->parts[0].mesh == model->parts[3].mesh);
    assert_near(get_area_of_color(model, GREEN), 2 * 1, 0);
    assert_near(get_area_of_color(model, BLUE), 2 * 2, 0);
    assert_near(get_area_of_color(model, RED), 2 * 4, 0);
    assert_string_equal(model->parts[1].name, "text");
    assert_string_equal(model->parts[1].material_name, "Filament 3");
    assert_string_equal(model->nodes[model->nodes[model->parts[1].node].parent].name, "sign");
    assert_survives_scarcity(work, files, COUNT_OF(files));
}

TEST(bambu_parts_share_a_mesh_and_differ_in_filament) {
    NamedFile files[] = {
        text_file("3D/Objects/object_1.model", MODEL(TRIANGLE("id='1'", ""), "")),
        text_file(ROOT_PART,
                  MODEL(ASSEMBLY(2, "<component objectid='1' p:path='/3D/Objects/object_1.model'/><component "
                                    "objectid='1' p:path='/3D/Objects/object_1.model'/>")
                            TRIANGLE("id='1'", "") TRIANGLE("id='3'", ""),
                        "<item objectid='2'/>" ITEM "<item objectid='3'/>")),
        BAMBU_CONFIG("<object id='2'>" METADATA("extruder", "2") "<part id='1'>" METADATA(
            "name", "left") "</part><part id='1'>" METADATA("extruder",
                                                            "3") "</part></object>"
                                                                 "<object id='3'><part id='3'>" METADATA(
                                                                     "extruder", "3") "</part></object>"),
        BAMBU_PROFILE};
    const Model *model = model_of(load_files(work, files, COUNT_OF(files)));
    const uint32_t expected[] = {GREEN, BLUE, RED, BLUE};
    require(model->part_count == COUNT_OF(expected) && model->parts[0].mesh == model->parts[1].mesh);
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(part_color(&model->parts[i], 0), expected[i]);
    assert_string_equal(model->parts[0].name, "left");
    assert_survives_scarcity(work, files, COUNT_OF(files));
}

TEST(prusa3_paints_one_of_two_volumes_that_share_a_mesh) {
    NamedFile files[] = {
        text_file(ROOT_PART, MODEL(FAN ASSEMBLY(2, COMPONENT(1, 1)) ASSEMBLY(3, COMPONENT(1, 1))
                                       ASSEMBLY(4, COMPONENT(2, 1) COMPONENT(3, 1)),
                                   "<item objectid='4'/>")),
        text_file(
            "Metadata/PrusaSlicer3_project.json",
            "{\"objects\": [{\"id\": 4, \"object_settings\": {\"extruder\": 2}, \"volumes\": [{\"id\": 2}, "
            "{\"id\": 3, \"volume_settings\": {\"extruder\": 1}}]}],"
            "\"config_containers\": [{\"configuration\": {\"project_settings\": {\"extruder_colour\": "
            "[\"#FF0000\", \"\"]},"
            "\"filament_settings\": {\"filament_colour\": [\"#111111\", \"#00FF00\", \"#0000FF\"]}}}]}"),
        text_file("Metadata/Slic3r_facets_annotation.json",
                  "[{\"id\": 2, \"mmSegmentationFacets\": [{\"triangle\": 3, \"dividing\": \"00C1\"}, "
                  "{\"triangle\": 0, \"dividing\": \"0C\"}]}]")};
    const Model *model = model_of(load_files(work, files, COUNT_OF(files)));
    assert_near(get_area_of_color(model, BLUE), 1 + 4, 0);
    assert_near(get_area_of_color(model, GREEN), 15 - 5, 0);
    assert_near(get_area_of_color(model, RED), 15, 0);
    assert_survives_scarcity(work, files, COUNT_OF(files));
}

TEST(damaged_settings_are_a_warning) {
    const struct {
        NamedFile file;
        const char *message;
    } cases[] = {
        {text_file("Metadata/model_settings.config", "<config><object id='1'>"), "model_settings.config"},
        {text_file("Metadata/project_settings.config", "{\"filament_colour\": ["), "project_settings.config"},
        {PRUSA_CONFIG("<object id='1'>" VOLUME(1, 4, METADATA("modifier", "1")) "</object>"), "do not match"},
        {PRUSA_CONFIG("<object id='1'>" VOLUME(0, 2, "") VOLUME(2, 3, "") "</object>"), "do not match"},
        {text_file("Metadata/Slic3r_facets_annotation.json",
                   "[{\"id\": 1, \"mmSegmentationFacets\": [{\"triangle\": 4}]}]"),
         "out of range"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Imported *imported = LOAD_FILES(work, text_file(ROOT_PART, MODEL(FAN, ITEM)), cases[i].file);
        assert_near(get_area_of_color(model_of(imported), NEUTRAL), 15, 0);
        assert_warned(imported, "unreadable-settings", cases[i].message);
    }
}

TEST(randomly_damaged_settings_never_fail_the_import) {
    static const char REPLACEMENTS[] = "0123456789 -x;=,\"'<>/[]{}#C\n";
    const NamedFile settings[] = {
        PRUSA_CONFIG("<object id='1'>" VOLUME(0, 1, METADATA("extruder", "2"))
                         VOLUME(2, 3, METADATA("modifier", "1")) "</object>"),
        PRUSA_PROFILE("; bed_shape = 0x0,9x9\n; filament_colour = #FF0000;\"#00FF00\"\n"),
        BAMBU_CONFIG(
            "<object id='2'><part id='1'>" METADATA("extruder", "2") "</part></object><plate>" METADATA(
                "plater_id", "2") "<model_instance>" METADATA("object_id", "2") "</model_instance></plate>"),
        BAMBU_PROFILE,
        text_file("Metadata/PrusaSlicer3_project.json",
                  "{\"objects\": [{\"id\": 2, \"volumes\": [{\"id\": 1}], \"instances\": [{\"ord\": 1, "
                  "\"printable\": false}]}],"
                  "\"config_containers\": [{\"beds\": [{\"position_x\": 10}], \"configuration\": "
                  "{\"printer_settings\": {\"bed_shape\": [[0, 0], [9, 9]]}}}]}"),
        text_file("Metadata/Slic3r_facets_annotation.json",
                  "[{\"id\": 2, \"mmSegmentationFacets\": [{\"triangle\": 1, \"dividing\": \"8480813\"}]}]")};
    Random random = {1};
    for (size_t round = 0; round < 2000; round++) {
        SCOPED_ARENA arena = arena_create(NULL);
        TaskContext own = context_with_arena(work, arena);
        NamedFile files[1 + COUNT_OF(settings)] = {
            text_file(ROOT_PART, MODEL(FAN ASSEMBLY(2, COMPONENT(1, 1)), ITEM "<item objectid='2'/>"))};
        memcpy(files + 1, settings, sizeof settings);
        Bytes *bytes = &files[1 + round % COUNT_OF(settings)].bytes;
        uint8_t *damaged = arena_copy(arena, bytes->data, bytes->size, 1);
        require(damaged);
        for (uint32_t count = 1 + random_bits(&random) % 2; count > 0; count--)
            damaged[random_bits(&random) % bytes->size] =
                REPLACEMENTS[random_bits(&random) % sizeof REPLACEMENTS];
        bytes->data = damaged;
        require(model_of(load_files(&own, files, COUNT_OF(files)))->part_count > 0);
    }
}

// Returns the sum of the x at which each part of `plate` begins, which identifies the items.
static double sum_plate_offsets(const TaskContext *work, const Model *model, int plate) {
    Model posed;
    Problem problem = {};
    require(model->pose(model, &(Pose){.plate = plate}, &LIMITS_DEFAULT, work, &posed, &problem));
    require(plate != PLATE_DEFAULT || posed.part_count == model->part_count);
    double sum = 0;
    for (size_t i = 0; i < posed.part_count; i++)
        sum += part_corner(&posed.parts[i], 0).x;
    return sum;
}

static void assert_plate_rejected(const TaskContext *work, const Model *model, int plate,
                                  const char *message) {
    Imported posed = {};
    require(
        !model->pose(model, &(Pose){.plate = plate}, &LIMITS_DEFAULT, work, &posed.model, &posed.problem));
    assert_problem(&posed, PROBLEM_INVALID, message);
    assert_string_equal(posed.problem.pointer, "/plate");
}

#define PLATE(number, instances) "<plate>" METADATA("plater_id", #number) instances "</plate>"
#define INSTANCE(object, ordinal)                                                                            \
    "<model_instance>" METADATA("object_id", #object) METADATA("instance_id", #ordinal) "</model_instance>"

TEST(bambu_plates_list_their_instances) {
    // The last three items are unlisted: on the bed of plate 3, on no bed, and unprintable on the bed of
    // plate 2.
    NamedFile files[] = {
        text_file(ROOT_PART, MODEL(TRIANGLE("id='1'", "") TRIANGLE("id='2'", ""),
                                   ITEM_AT(1, 1, -100, "") ITEM_AT(2, 130, 0, "") ITEM_AT(1, 140, 0, "")
                                       ITEM_AT(1, 50, -100, "") ITEM_AT(2, -1000, 0, "")
                                           ITEM_AT(2, 160, 0, "printable='0'"))),
        BAMBU_CONFIG(PLATE(1, "") PLATE(2, INSTANCE(2, 0) INSTANCE(1, 1))
                         PLATE(3, INSTANCE(1, 0) INSTANCE(7, 0))),
        BAMBU_PROFILE};
    const Imported *imported = load_files(work, files, COUNT_OF(files));
    const Model *model = model_of(imported);
    assert_int_equal(model->plate_count, 3);
    assert_near(sum_plate_offsets(work, model, PLATE_DEFAULT), 130 + 140, 0);
    assert_near(sum_plate_offsets(work, model, 3), 1 + 50, 0);
    assert_near(sum_plate_offsets(work, model, PLATE_ALL), 1 + 130 + 140 + 50 - 1000 + 160, 0);
    assert_plate_rejected(work, model, 1, "is empty");
    assert_plate_rejected(work, model, 4, "it has 3");
    assert_int_equal(model->omitted_item_count, 4);
    assert_survives_scarcity(work, files, COUNT_OF(files));
}

// A bed of 120 by 160 has a diagonal of 200 and so a gap of 60: beds 2, 3 and 5 begin at (180, 0), (0, 220)
// and (360, 0).
#define PRUSA_BEDS(application)                                                                              \
    text_file(ROOT_PART,                                                                                     \
              MODEL_START("") "<metadata name='Application'>" application "</metadata>" MODEL_BODY(          \
                  TRIANGLE("id='1'", ""), ITEM_AT(1, 119, 0, "") ITEM_AT(1, 179, 0, "")                      \
                                              ITEM_AT(1, 7, 221, "") ITEM_AT(1, 361, 0, "")))

TEST(prusa_plates_follow_from_the_positions_of_items) {
    NamedFile profile = PRUSA_PROFILE("; bed_shape = 0x0,120x0,120x160,0x160\n");
    const Model *model = model_of(LOAD_FILES(work, PRUSA_BEDS("PrusaSlicer-2.9.1"), profile));
    const double expected[][2] = {{PLATE_DEFAULT, 119}, {2, 179}, {3, 7}, {5, 361}};
    assert_int_equal(model->plate_count, 5);
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_near(sum_plate_offsets(work, model, expected[i][0]), expected[i][1], 0);

    assert_int_equal(model_of(LOAD_FILES(work, PRUSA_BEDS("PrusaSlicer-2.8.1"), profile))->part_count, 4);

    model = model_of(
        LOAD_FILES(work, PRUSA_BEDS("PrusaSlicer-3.0.0"),
                   text_file("Metadata/PrusaSlicer3_project.json",
                             "{\"objects\": [{\"id\": 1, \"instances\": [{\"ord\": 1, \"printable\": "
                             "false}]}], \"config_containers\": [{\"beds\": [{\"position_x\": 300, "
                             "\"position_y\": 0}, {\"position_x\": 100, \"position_y\": 0}],"
                             "\"configuration\": {\"printer_settings\": {\"bed_shape\": [[0, 0], [100, 0], "
                             "[100, 100], [0, 100]]}}}]}")));
    assert_near(sum_plate_offsets(work, model, 1), 361, 0);
    assert_near(sum_plate_offsets(work, model, 2), 119, 0);
}

TEST(a_build_with_nothing_on_a_bed_is_one_plate) {
    const Imported *imports[] = {
        load_text(work, MODEL(TRIANGLE("id='1'", ""), ITEM_AT(1, -500, 0, ""))),
        load_text(work, MODEL(TRIANGLE("id='1'", ""), ITEM_AT(1, -500, 0, "printable='0'"))),
        LOAD_FILES(work, text_file(ROOT_PART, MODEL(TRIANGLE("id='1'", ""), ITEM_AT(1, -500, 0, ""))),
                   PRUSA_PROFILE("; bed_shape = 0x0,9x9\n"))};
    for (size_t i = 0; i < COUNT_OF(imports); i++) {
        const Model *model = model_of(imports[i]);
        require(model->plate_count == 1 && model->part_count == 1 && model->omitted_item_count == 0);
        assert_near(sum_plate_offsets(work, model, 1), -500, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_model_parts_are_drawn),
        cmocka_unit_test(cura_modifier_meshes_are_left_out),
        cmocka_unit_test(prusa_volumes_have_names_and_filaments),
        cmocka_unit_test(bambu_parts_share_a_mesh_and_differ_in_filament),
        cmocka_unit_test(prusa3_paints_one_of_two_volumes_that_share_a_mesh),
        cmocka_unit_test(damaged_settings_are_a_warning),
        cmocka_unit_test(randomly_damaged_settings_never_fail_the_import),
        cmocka_unit_test(bambu_plates_list_their_instances),
        cmocka_unit_test(prusa_plates_follow_from_the_positions_of_items),
        cmocka_unit_test(a_build_with_nothing_on_a_bed_is_one_plate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
