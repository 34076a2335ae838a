// The slice extension.
#include "tests/support/threemf_file.h"

#define SQUARE_POINTS(low, high)                                                                             \
    "<s:vertex x='" #low "' y='" #low "'/><s:vertex x='" #high "' y='" #low "'/><s:vertex x='" #high         \
    "' y='" #high "'/><s:vertex x='" #low "' y='" #high "'/>"
#define POLYGON(a, b, c, d)                                                                                  \
    "<s:polygon startv='" #a "'><s:segment v2='" #b "'/><s:segment v2='" #c "'/><s:segment v2='" #d          \
    "'/><s:segment v2='" #a "'/></s:polygon>"
// Vertices 0 to 3, 4 to 7 and 8 to 11 are nested squares of the areas 36, 16 and 4.
#define SLICE(top, polygons)                                                                                 \
    "<s:slice ztop='" #top "'><s:vertices>" SQUARE_POINTS(0, 6) SQUARE_POINTS(1, 5)                          \
        SQUARE_POINTS(2, 4) "</s:vertices>" polygons "</s:slice>"
#define STACK(id, bottom, content)                                                                           \
    "<s:slicestack id='" #id "' zbottom='" #bottom "'>" content "</s:slicestack>"
#define SLICED(stacks) MODEL(stacks TRIANGLE("id='1' s:slicestackid='2'", ""), ITEM)

TEST(slices_are_extruded_by_the_positive_fill_rule) {
    const struct {
        const char *text;
        double volume;
    } cases[] = {
        {SLICED(STACK(2, 1, SLICE(3, POLYGON(0, 1, 2, 3)))), 2 * 36},
        {SLICED(STACK(2, 0, SLICE(1, POLYGON(0, 1, 2, 3) POLYGON(7, 6, 5, 4) POLYGON(8, 9, 10, 11)))),
         36 - 16 + 4},
        {SLICED(STACK(2, 0, SLICE(1, POLYGON(3, 2, 1, 0) POLYGON(4, 5, 6, 7)))), 36 - 16},
        {SLICED(STACK(2, 0,
                      SLICE(1, POLYGON(8, 9, 10, 11)) "<s:slice ztop='5'/>" SLICE(7, POLYGON(4, 5, 6, 7)))),
         4 + 2 * 16},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Imported *imported = load_text(work, cases[i].text);
        require(model_is_closed(model_of(imported), work->arena) && imported->warnings.count == 0);
        assert_near(model_extent(model_of(imported)).volume, cases[i].volume, 1e-5);
    }
    assert_survives_damage(work, bytes_of(cases[1].text));
}

TEST(a_stack_continues_through_its_references) {
    NamedFile files[] = {
        text_file(ROOT_PART, SLICED(STACK(2, 1,
                                          "<s:sliceref slicestackid='5' slicepath='/2D/a.model'/><s:sliceref "
                                          "slicestackid='6' slicepath='/2D/a.model'/>"))),
        text_file("2D/a.model", MODEL(STACK(5, 1, SLICE(2, POLYGON(0, 1, 2, 3) POLYGON(7, 6, 5, 4)))
                                          STACK(6, 3, SLICE(4, POLYGON(8, 9, 10, 11))),
                                      ""))};
    assert_near(model_extent(model_of(load_files(work, files, 2))).volume, 20 + 2 * 4, 1e-5);
    assert_survives_scarcity(work, files, 2);
    assert_problem(load_files(work, files, 1), PROBLEM_INVALID, "/2D/a.model");
}

TEST(a_support_has_only_walls) {
    const char *text = MODEL(
        STACK(2, 0, SLICE(2, "<s:polygon startv='0'><s:segment v2='1'/><s:segment v2='2'/></s:polygon>"))
            TRIANGLE("id='1' type='support' s:slicestackid='2'", ""),
        ITEM);
    assert_near(model_extent(model_of(load_text(work, text))).area, 2 * (6 + 6), 0);
}

TEST(only_a_full_resolution_mesh_is_preferred_to_the_slices) {
    const struct {
        const char *attributes;
        int apex_z; // at 0, all triangles lie in a face of their bounds
        double expected_height;
    } cases[] = {{"", 9, 9}, {"s:meshresolution='lowres'", 9, 3}, {"", 0, 3}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Draft draft = {.arena = work->arena};
        draft_print(
            &draft,
            OPEN STACK(2, 0, SLICE(3, POLYGON(0, 1, 2, 3))) "<object id='1' s:slicestackid='2' %s><mesh>"
                                                            "<vertex x='0' y='0' z='0'/><vertex x='1' y='0' "
                                                            "z='0'/><vertex x='0' y='1' z='%d'/>",
            cases[i].attributes, cases[i].apex_z);
        for (int triangle = 0; triangle < 13; triangle++)
            draft_print(&draft, "<triangle v1='0' v2='1' v3='2'/>");
        draft_print(&draft, "</mesh></object></resources><build>" ITEM "</build></model>");
        assert_near(model_extent(model_of(load_bytes(work, draft_bytes(&draft)))).bounds.max.z,
                    cases[i].expected_height, 0);
    }
}

typedef struct SliceWriter {
    Draft vertices, polygons;
    int vertex_count;
    double area, perimeter;
} SliceWriter;

static void write_polygon(SliceWriter *writer, const Vec3 *points, int count) {
    draft_print(&writer->polygons, "<s:polygon startv='%d'>", writer->vertex_count);
    for (int i = 0; i < count; i++) {
        Vec3 next = points[(i + 1) % count];
        draft_print(&writer->vertices, "<s:vertex x='%.17g' y='%.17g'/>", points[i].x, points[i].y);
        draft_print(&writer->polygons, "<s:segment v2='%d'/>", writer->vertex_count + (i + 1) % count);
        writer->area += vec3_cross(points[i], next).z / 2;
        writer->perimeter += vec3_length(vec3_sub(next, points[i]));
    }
    draft_print(&writer->polygons, "</s:polygon>");
    writer->vertex_count += count;
}

// A cap triangle that is flipped or overlaps another would add to the area.
TEST(caps_cover_a_slice_with_many_holes_exactly) {
    enum { GRID_SIDE = 6, MAX_CORNERS = 12 };
    for (int seed = 0; seed < 40; seed++) {
        Random random = {seed};
        SliceWriter writer = {.vertices.arena = work->arena, .polygons.arena = work->arena};
        write_polygon(
            &writer, (Vec3[]){{-1, -1, 0}, {GRID_SIDE, -1, 0}, {GRID_SIDE, GRID_SIDE, 0}, {-1, GRID_SIDE, 0}},
            4);
        for (int cell = 0; cell < GRID_SIDE * GRID_SIDE; cell++) {
            // The first seeds give equal, aligned holes; the others give random stars.
            int count = seed < 8 ? 3 + seed : 3 + (int)(random_bits(&random) % (MAX_CORNERS - 2)),
                row = cell / GRID_SIDE;
            Vec3 points[MAX_CORNERS];
            for (int i = 0; i < count; i++) {
                double radius = seed < 8 ? 0.4 : random_between(&random, 0.1, 0.49),
                       angle = -2 * M_PI * (i + 0.5) / count;
                points[i] = (Vec3){cell % GRID_SIDE + radius * cos(angle), row + radius * sin(angle), 0};
            }
            write_polygon(&writer, points, count);
        }
        Draft draft = {.arena = work->arena};
        draft_print(&draft, OPEN "<s:slicestack id='2'><s:slice ztop='1'>");
        draft_add(&draft, writer.vertices.data, writer.vertices.size);
        draft_add(&draft, writer.polygons.data, writer.polygons.size);
        draft_print(&draft,
                    "</s:slice></s:slicestack><object id='1' s:slicestackid='2'/></resources><build>" ITEM
                    "</build></model>");
        const Model *model = model_of(load_bytes(work, draft_bytes(&draft)));
        require(model_is_closed(model, work->arena));
        assert_near(model_extent(model).volume, writer.area, 1e-4);
        assert_near(model_extent(model).area, 2 * writer.area + writer.perimeter, 1e-4);
    }
}

TEST(an_invalid_stack_is_an_error) {
    const char *cases[][2] = {
        {SLICED(""), "no such stack"},
        {SLICED(STACK(2, 0, SLICE(1, POLYGON(0, 1, 2, 12)))), "not a vertex index"},
        {SLICED(STACK(2, 0, SLICE(2, "") SLICE(1, ""))), "ztop below"},
        {SLICED(STACK(2, 0, "<s:slice/>")), "needs the number ztop"},
        {SLICED(STACK(2, 0, "<s:slice ztop='1'><s:vertex x='nan' y='0'/></s:slice>")), "not finite"},
        {SLICED(STACK(2, 0, "<s:sliceref slicestackid='2'/>")), "sliceref"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_problem(load_text(work, cases[i][0]), PROBLEM_INVALID, cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_are_extruded_by_the_positive_fill_rule),
        cmocka_unit_test(a_stack_continues_through_its_references),
        cmocka_unit_test(a_support_has_only_walls),
        cmocka_unit_test(only_a_full_resolution_mesh_is_preferred_to_the_slices),
        cmocka_unit_test(caps_cover_a_slice_with_many_holes_exactly),
        cmocka_unit_test(an_invalid_stack_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
