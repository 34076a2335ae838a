#include "tests/support/threemf_file.h"

TEST(components_are_placed_from_the_inside_out) {
    const Model *model = model_of(load_text(
        work, MODEL(TRIANGLE("id='1' name='wedge'", "")
                        TRIANGLE("id='3' type='other'",
                                 "") "<object id='2'><components><component objectid='1' transform='0 1 0 -1 "
                                     "0 0 0 0 1 10 0 0'/><component objectid='3'/></components></object>",
                    "<item objectid='2' transform='3 0 0 0 1 0 0 0 1 0 0 7'/>" ITEM)));
    require(model->part_count == 2 && model->parts[0].mesh == model->parts[1].mesh && model->z_up &&
            model->neutral);
    assert_near(vec3_length(vec3_sub(part_corner(model->parts, 1), (Vec3){30, 2, 7})), 0, 0);
    assert_string_equal(model->parts->name, "wedge");
}

enum { LONG_RUN = 6000 };

// A row on each line. With single quotes all go through the XML parser, and so do a few in any case.
static Bytes long_runs(const TaskContext *work, char quote, int faulty_row) {
    Draft draft = {.arena = work->arena};
    Random random = {1};
    draft_print(&draft, "%s", OPEN COLORS "<object id='1' pid='7' pindex='0'><mesh><vertices>\r\n");
    for (int i = 0; i < LONG_RUN; i++)
        draft_print(&draft,
                    i % 2500 == 7
                        ? "<vertex y=\"%g\" x=\"%e\" z=\"%d\"/><!-- <vertex x=\"0\" y=\"0\" z=\"0\"/> -->\n"
                        : "\t<vertex x=\"%g\" y=\"%e\" z=\"%d\" />\r\n",
                    random_between(&random, -9, 9), i * 1e-3, i % 5);
    draft_print(&draft, "</vertices><triangles>");
    for (int i = 0; i < LONG_RUN; i++) {
        static const char *const more[] = {"",
                                           " pid=\"8\" p1=\"1\"",
                                           " p1=\"1\" p2=\"0\" p3=\"1\"",
                                           " paint=\"4\"",
                                           " paint_supports=\"8\" paint_color=\"0C\"",
                                           " slic3rpe:custom_seam=\"4\" slic3rpe:mmu_segmentation=\"841\""};
        draft_print(&draft, "<triangle v1=\"%d\" v2=\"%d\" v3=\"%d\"%s/>\n", i, (i + 1) % LONG_RUN,
                    i == faulty_row ? LONG_RUN : (i + 2) % LONG_RUN,
                    more[i == 3000   ? 3
                         : i % 7 > 4 ? i % 7 - 1
                                     : i % 3]);
    }
    draft_print(&draft, "</triangles></mesh></object></resources><build>" ITEM "</build></model>");
    for (size_t i = 0; i < draft.size; i++)
        draft.data[i] = draft.data[i] == '"' ? quote : draft.data[i];
    return draft_bytes(&draft);
}

TEST(long_runs_read_as_they_do_through_the_xml_parser) {
    const Model *quick = model_of(load_bytes(work, long_runs(work, '"', -1))),
                *plain = model_of(load_bytes(work, long_runs(work, '\'', -1)));
    require(quick->part_count == plain->part_count &&
            model_extent(quick).primitives[MESH_TRIANGLES] > LONG_RUN);
    for (size_t i = 0; i < quick->part_count; i++)
        for (size_t k = 0; k < (size_t)3 * quick->parts[i].mesh->primitive_count; k++) {
            assert_near(
                vec3_length(vec3_sub(part_corner(&quick->parts[i], k), part_corner(&plain->parts[i], k))), 0,
                0);
            assert_int_equal(part_color(&quick->parts[i], k), part_color(&plain->parts[i], k));
        }
    assert_problem(load_bytes(work, long_runs(work, '"', 5000)), PROBLEM_INVALID, "at line 11003 ");
}

TEST(the_production_extension_reaches_into_other_parts) {
    NamedFile files[] = {
        text_file("3D/Objects/large.model",
                  MODEL(TRIANGLE("id='1'", "") TRIANGLE("id='2'", "") TRIANGLE("id='3'", ""), ITEM)),
        text_file("3D/root.model",
                  MODEL("<object id='1'><components><component p:path='/3D/Objects/large.model' "
                        "objectid='1'/></components></object>",
                        ITEM "<item objectid='2' p:path='/3D/Objects/large.model'/>")),
        text_file("_rels/.rels",
                  "<Relationships><Relationship Target='/3D/root.model' "
                  "Type='http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel'/></Relationships>")};
    const Imported *imported = load_files(work, files, 3);
    assert_near(model_extent(model_of(imported)).area, 4, 0);
    assert_int_equal(imported->warnings.count, 0);
    assert_survives_scarcity(work, files, 3);
    assert_problem(load_files(work, files + 1, 2), PROBLEM_INVALID, "/3D/Objects/large.model");
}

TEST(objects_become_named_nodes) {
    const Model *model = model_of(load_text(
        work, MODEL(TRIANGLE("id='1' name='bolt'", "") TRIANGLE(
                        "id='2'", "") "<object id='3' name='frame'><components><component "
                                      "objectid='1'/><component objectid='2'/></components></object>",
                    "<item objectid='3'/>" ITEM)));
    const struct {
        const char *name, *parent_name;
    } expected[] = {{"bolt", "frame"}, {"frame", "frame"}, {"bolt", NULL}};
    require(model->part_count == COUNT_OF(expected) && model->node_count == 4);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        uint32_t parent = model->nodes[model->parts[i].node].parent;
        assert_string_equal(model->parts[i].name, expected[i].name);
        require((parent == NO_PARENT) == !expected[i].parent_name);
        if (expected[i].parent_name)
            assert_string_equal(model->nodes[parent].name, expected[i].parent_name);
    }
}

#define MODEL_IN(attributes) MODEL_START(attributes) MODEL_BODY(TRIANGLE("id='1'", ""), ITEM)

TEST(the_unit_is_reported) {
    const struct {
        const char *text;
        LengthUnit unit;
    } cases[] = {{MODEL_IN(""), UNIT_MILLIMETER},
                 {MODEL_IN("unit='micron'"), UNIT_MICROMETER},
                 {MODEL_IN("unit='centimeter'"), UNIT_CENTIMETER},
                 {MODEL_IN("unit='inch'"), UNIT_INCH},
                 {MODEL_IN("unit='foot'"), UNIT_FOOT},
                 {MODEL_IN("unit='meter'"), UNIT_METER},
                 {MODEL_IN("unit='cubit'"), UNIT_UNKNOWN}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Model *model = model_of(load_text(work, cases[i].text));
        assert_int_equal(model->unit, cases[i].unit);
        assert_near(model_extent(model).area, 2, 0);
    }
}

TEST(a_part_in_another_unit_is_scaled_to_the_root) {
    const Model *model = model_of(LOAD_FILES(
        work, text_file("3D/a.model", MODEL_IN("unit='inch'")),
        text_file(ROOT_PART,
                  MODEL_START("unit='millimeter'") MODEL_BODY(
                      "", "<item objectid='1' p:path='/3D/a.model' transform='1 0 0 0 1 0 0 0 1 5 0 0'/>"))));
    assert_near(model_extent(model).bounds.max.x, 5 + 2 * 25.4, 1e-9);
}

TEST(part_names_may_be_percent_encoded) {
    static const char *const names[] = {"3D/Tür 1.model", "3D/T%C3%BCr%201.model"};
    for (size_t i = 0; i < 2 * COUNT_OF(names); i++) {
        const char *root =
            arena_printf(work->arena, MODEL("", "<item objectid='1' p:path='/%s'/>"), names[i % 2]);
        const char *relationships = arena_printf(
            work->arena,
            "<Relationships><Relationship Target='/root/%s.xml' Type='http://a/3dmodel'/></Relationships>",
            names[i % 2]);
        const Model *model =
            model_of(LOAD_FILES(work, text_file(names[i / 2], MODEL(TRIANGLE("id='1'", ""), "")),
                                text_file("_rels/.rels", relationships),
                                text_file(arena_printf(work->arena, "root/%s.xml", names[i / 2]), root)));
        assert_near(model_extent(model).area, 2, 0);
    }
}

#define BOOLEAN_SHAPE(operation)                                                                             \
    MODEL(                                                                                                   \
        TRIANGLE(                                                                                            \
            "id='2'",                                                                                        \
            "") "<object id='1'><bo:booleanshape objectid='2' operation='" operation "'>"                    \
                "<bo:boolean objectid='2' transform='3 0 0 0 1 0 0 0 1 0 0 0'/></bo:booleanshape></object>", \
        ITEM)

TEST(a_boolean_shape_draws_its_base_and_its_union_operands) {
    const Imported *united = load_text(work, BOOLEAN_SHAPE("union"));
    assert_near(model_extent(model_of(united)).area, 2 + 6, 0);
    assert_int_equal(united->warnings.count, 0);
    const Imported *subtracted = load_text(work, BOOLEAN_SHAPE("difference"));
    assert_near(model_extent(model_of(subtracted)).area, 2, 0);
    assert_warned(subtracted, "unsupported-extension", "only its base object");
}

// Each object holds the one before it `copies` times.
static const Imported *load_chain(const TaskContext *work, int length, int copies) {
    Draft file = {.arena = work->arena};
    draft_print(&file, OPEN TRIANGLE("id='0'", ""));
    for (int id = 1; id <= length; id++) {
        draft_print(&file, "<object id='%d'><components>", id);
        for (int i = 0; i < copies; i++)
            draft_print(&file, "<component objectid='%d'/>", id - 1);
        draft_print(&file, "</components></object>");
    }
    draft_print(&file, "</resources><build><item objectid='%d'/></build></model>", length);
    return load_bytes(work, draft_bytes(&file));
}

TEST(blow_ups_and_cycles_are_refused) {
    assert_int_equal(model_of(load_chain(work, 3, 10))->part_count, 1000);
    assert_problem(load_chain(work, 12, 10), PROBLEM_INVALID, "--max-objects");
    assert_problem(load_chain(work, 10000, 1), PROBLEM_INVALID, "--max-nesting");
    assert_problem(load_text(work, MODEL("<object id='1'><component objectid='2'/></object><object "
                                         "id='2'><component objectid='1'/></object>",
                                         ITEM)),
                   PROBLEM_INVALID, "contains itself");
}

TEST(faults_are_named) {
    const char *cases[][2] = {
        {MODEL("", ITEM), "no such object"},
        {MODEL(COLORS, "<item objectid='7'/>"), "no such object"},
        {MODEL("<object id='1'>\n<triangle v1='0' v2='0' v3='0'/></object>", ITEM),
         "not a vertex index of its object, at line 3"},
        {MODEL(TRIANGLE("id='1'", ""), "<item objectid='1' transform='1 0 0'/>"), "twelve numbers"},
        {MODEL(TRIANGLE("id='1'", ""), "<item objectid='1' transform='nan 0 0 0 1 0 0 0 1 0 0 0'/>"),
         "not finite"},
        {"<!DOCTYPE a [<!ENTITY b 'c'>]><model "
         "xmlns='http://schemas.microsoft.com/3dmanufacturing/core/2015/02'/>",
         "DOCTYPE"},
        {OPEN "<object", "line 2"},
        {MODEL(TRIANGLE("id='1'", ""), ""), "no build items"},
        {MODEL(TRIANGLE("id='1'", ""), "<item/>"), "objectid"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_problem(load_text(work, cases[i][0]), PROBLEM_INVALID, cases[i][1]);
}

TEST(what_an_extension_adds_is_never_left_out_in_silence) {
#define REQUIRING(prefixes)                                                                                  \
    "<model xmlns='http://schemas.microsoft.com/3dmanufacturing/core/2015/02' requiredextensions='" prefixes \
    "' xmlns:p='http://schemas.microsoft.com/3dmanufacturing/production/2015/06' "                           \
    "xmlns:V='http://schemas.3mf.io/3dmanufacturing/volumetric/2022/01'><resources>" TRIANGLE(               \
        "id='1'", "") "</resources><build>" ITEM "</build></model>"
    assert_int_equal(load_text(work, REQUIRING("p"))->warnings.count, 0);
    assert_warned(load_text(work, REQUIRING("p V")), "unsupported-extension", "volumetric");
    const char *cases[][2] = {
        {MODEL("<object id='1'><d:displacementmesh/></object>", ITEM), "displacement"},
        {MODEL("<object id='1'><v:levelset/></object>", ITEM), "level set"},
        {MODEL(TRIANGLE("id='1' pa:modelresolution='obfuscated'", ""), ITEM), "obfuscated"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_warned(load_text(work, cases[i][0]), "unsupported-extension", cases[i][1]);
}

// One vertex at the origin, and one 6 away along (1, 2, 2).
#define LATTICE(attributes, members)                                                                         \
    MODEL(COLORS                                                                                             \
          "<object id='1'><mesh><vertices><vertex x='0' y='0' z='0'/><vertex x='2' y='4' z='4'/></vertices>" \
          "<b:beamlattice radius='1' " attributes ">" members "</b:beamlattice></mesh></object>",            \
          ITEM)

TEST(beams_are_cones_with_flat_ends_or_balls) {
    double disc = 8 * sin(M_PI / 8); // the area of the polygon that stands for a unit circle
    Extent cone = model_extent(
        model_of(load_text(work, LATTICE("cap='butt'", "<b:beam v1='0' v2='1' r1='2' r2='1'/>"))));
    assert_near(cone.volume, disc * 6 * (4 + 2 + 1) / 3, 1e-4);
    const struct {
        const char *text;
        double low, high; // along x
    } cases[] = {
        {LATTICE("", "<b:beam v1='0' v2='1'/>"), -1, 3},
        {LATTICE("", "<b:beam v1='1' v2='0' r1='0.5'/>"), -0.5, 2.5},
        {LATTICE("b2:ballmode='all' b2:ballradius='3'", "<b:beam v1='0' v2='1'/><b2:ball vindex='1' r='2'/>"),
         -3, 4},
        {LATTICE("b2:ballmode='mixed' b2:ballradius='2'", "<b:beam v1='0' v2='1'/><b2:ball vindex='1'/>"), -1,
         4},
        {LATTICE("minlength='7'", "<b:beam v1='0' v2='1' r1='9'/><b2:ball vindex='0' r='1'/>"), -1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Imported *imported = load_text(work, cases[i].text);
        Extent extent = model_extent(model_of(imported));
        assert_near(extent.bounds.min.x, cases[i].low, 1e-5);
        assert_near(extent.bounds.max.x, cases[i].high, 1e-5);
        assert_int_equal(imported->warnings.count, 0);
    }
    NamedFile painted = text_file("a.model", LATTICE("pid='7' pindex='0'", "<b:beam v1='0' v2='1' p2='1'/>"));
    const Model *model = model_of(load_files(work, &painted, 1));
    for (const ModelPart *part = model->parts; part < model->parts + model->part_count; part++)
        for (size_t corner = 0; corner < 3 * (size_t)part->mesh->primitive_count; corner++)
            assert_int_equal(part_color(part, corner), part_corner(part, corner).z < 2 ? 0xFF0000 : 0x0000FF);
    assert_survives_scarcity(work, &painted, 1);
    assert_survives_damage(work, painted.bytes);
    assert_warned(load_text(work, LATTICE("clippingmode='inside'", "<b:beam v1='0' v2='1'/>")),
                  "unsupported-extension", "clipped");
    assert_problem(load_text(work, LATTICE("", "<b:beam v1='0' v2='2'/>")), PROBLEM_INVALID, "of a beam");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(components_are_placed_from_the_inside_out),
        cmocka_unit_test(long_runs_read_as_they_do_through_the_xml_parser),
        cmocka_unit_test(the_production_extension_reaches_into_other_parts),
        cmocka_unit_test(objects_become_named_nodes),
        cmocka_unit_test(the_unit_is_reported),
        cmocka_unit_test(a_part_in_another_unit_is_scaled_to_the_root),
        cmocka_unit_test(part_names_may_be_percent_encoded),
        cmocka_unit_test(a_boolean_shape_draws_its_base_and_its_union_operands),
        cmocka_unit_test(blow_ups_and_cycles_are_refused),
        cmocka_unit_test(beams_are_cones_with_flat_ends_or_balls),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(what_an_extension_adds_is_never_left_out_in_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
