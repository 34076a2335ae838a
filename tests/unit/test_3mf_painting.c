// Multi-material painting: mmu_segmentation and paint_color.
#include "tests/support/threemf_file.h"

#include <stdlib.h>

enum { FILAMENT_COUNT = 40 };

// The area of one filament, and the integral of the position over it.
typedef struct Coverage {
    double area;
    Vec3 moment;
} Coverage;

static void add_coverage(Coverage *coverage, Vec3 a, Vec3 b, Vec3 c) {
    double area = vec3_length(vec3_cross(vec3_sub(b, a), vec3_sub(c, a))) / 2;
    coverage->area += area;
    coverage->moment = vec3_add(coverage->moment, vec3_scale(vec3_add(a, vec3_add(b, c)), area / 3));
}

// Filament 0 stands for the unpainted rest, which has no material name in a file without filament colours.
static Coverage measure_filament(const Model *model, long filament) {
    Coverage coverage = {};
    for (const ModelPart *part = model->parts; part < model->parts + model->part_count; part++) {
        long own = part->material_name ? strtol(part->material_name + strlen("Filament "), NULL, 10) : 0;
        for (size_t i = 0; own == filament && i < (size_t)3 * part->mesh->primitive_count; i += 3)
            add_coverage(&coverage, part_corner(part, i), part_corner(part, i + 1), part_corner(part, i + 2));
    }
    return coverage;
}

static const Imported *load_painted_triangle(const TaskContext *work, const char *attribute,
                                             const char *code) {
    return load_text(work,
                     arena_printf(work->arena, MODEL(TRIANGLE("id='1'", "%s='%s'"), ITEM), attribute, code));
}

TEST(known_codes_paint_known_regions) {
    static const char PRUSA[] = "slic3rpe:mmu_segmentation", BAMBU[] = "paint_color";
    const struct {
        const char *attribute, *code;
        long filament;
        double area, x, y; // x and y are three times the centroid
    } cases[] = {
        {BAMBU, "4", 1, 2, 2, 2},       {BAMBU, "8", 2, 2, 2, 2},       {PRUSA, "0C", 3, 2, 2, 2},
        {PRUSA, "DC", 16, 2, 2, 2},     {BAMBU, "EC", 17, 2, 2, 2},     {BAMBU, "EFC", 32, 2, 2, 2},
        {PRUSA, "0FEC", 32, 2, 2, 2},   {PRUSA, "EEEC", 255, 2, 2, 2},  {BAMBU, "801", 2, 1, 3, 1},
        {BAMBU, "805", 2, 1, 2, 3},     {BAMBU, "089", 2, 1, 3, 2},     {BAMBU, "8002", 2, 0.5, 1, 1},
        {BAMBU, "0802", 2, 0.5, 3, 1},  {BAMBU, "0086", 2, 1, 1, 2},    {PRUSA, "80003", 2, 0.5, 1, 1},
        {PRUSA, "08003", 2, 0.5, 4, 1}, {PRUSA, "00803", 2, 0.5, 1, 4}, {PRUSA, "00083", 2, 0.5, 2, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Model *model = model_of(load_painted_triangle(work, cases[i].attribute, cases[i].code));
        Coverage coverage = measure_filament(model, cases[i].filament);
        Vec3 centroid = vec3_scale(coverage.moment, 3 / coverage.area);
        if (coverage.area != cases[i].area ||
            fabs(centroid.x - cases[i].x) + fabs(centroid.y - cases[i].y) > 1e-9)
            fail_msg("%s paints an area of %g around (%g, %g) / 3", cases[i].code, coverage.area, centroid.x,
                     centroid.y);
        assert_near(measure_filament(model, 0).area, 2 - cases[i].area, 0);
    }
}

TEST(an_invalid_code_leaves_its_triangle_unpainted) {
    char nested[202] = {};
    memset(nested, '4', 101);
    memset(nested + 101, '1', 100);
    const char *codes[] = {"x", "C", "41", "44D", "FFC", "0FFFFFFFFFFFFFFFFFFFFC", nested};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        const Imported *imported = load_painted_triangle(work, "paint_color", codes[i]);
        assert_near(measure_filament(model_of(imported), 0).area, 2, 0);
        assert_warned(imported, "unreadable-settings", "paint code");
    }
}

TEST(paint_takes_precedence_over_properties) {
    NamedFile files[] = {
        text_file(ROOT_PART,
                  MODEL(COLORS TRIANGLE("id='1'", "pid='8' p1='0' p2='1' p3='1' paint_color='80003'"), ITEM)),
        text_file("Metadata/project_settings.config", "{\"filament_colour\": [\"#111111\", \"#ABCDEF\"]}")};
    const Imported *imported = load_files(work, files, COUNT_OF(files));
    const Model *model = model_of(imported);
    require(model->part_count == 2 && imported->warnings.count == 0);
    assert_int_equal(part_color(&model->parts[1], 0), 0xABCDEF);
    for (size_t corner = 0; corner < 9; corner++) {
        Vec3 point = part_corner(model->parts, corner);
        assert_int_equal(part_color(model->parts, corner) == 0x102030, point.x + point.y == 2);
    }
    assert_warned(load_files(work, files, 1), "missing-material", "filaments");
    assert_survives_scarcity(work, files, COUNT_OF(files));
    assert_survives_damage(work, files[0].bytes);
}

typedef struct RandomPainter {
    Draft *draft;
    Random random;
    Coverage expected[FILAMENT_COUNT + 1];
} RandomPainter;

static Vec3 get_midpoint(Vec3 a, Vec3 b) { return vec3_scale(vec3_add(a, b), 0.5); }

// Writes a random tree in Bambu's dialect. Read forward, that is each child in turn and then their parent.
static void paint_randomly(RandomPainter *painter, const Vec3 corners[3], int max_depth) {
    unsigned split_count = max_depth > 0 ? random_bits(&painter->random) % 4 : 0;
    if (split_count == 0) {
        unsigned filament = random_bits(&painter->random) % (FILAMENT_COUNT + 1);
        add_coverage(&painter->expected[filament], corners[0], corners[1], corners[2]);
        if (filament < 3)
            draft_print(painter->draft, "%X", 4 * filament);
        else
            draft_print(painter->draft, "%X%.*sC", (filament - 3) % 15, (int)(filament - 3) / 15, "FF");
        return;
    }
    unsigned first = split_count == 3 ? 0 : random_bits(&painter->random) % 3;
    Vec3 a = corners[first], b = corners[(first + 1) % 3], c = corners[(first + 2) % 3];
    Vec3 ab = get_midpoint(a, b), bc = get_midpoint(b, c), ca = get_midpoint(c, a);
    const Vec3 children[3][4][3] = {{{a, b, bc}, {bc, c, a}},
                                    {{a, ab, ca}, {ab, b, ca}, {b, c, ca}},
                                    {{a, ab, ca}, {ab, b, bc}, {bc, c, ca}, {ab, bc, ca}}};
    for (unsigned i = 0; i <= split_count; i++)
        paint_randomly(painter, children[split_count - 1][i], max_depth - 1);
    draft_print(painter->draft, "%X", 4 * first + split_count);
}

enum { TORUS_SIDES = 16, TORUS_POINTS = TORUS_SIDES * TORUS_SIDES };

static Vec3 get_torus_point(int index) {
    int ring = index / TORUS_SIDES;
    double around = 2 * M_PI * ring / TORUS_SIDES, across = 2 * M_PI * index / TORUS_SIDES;
    return (Vec3){(3 + cos(across)) * cos(around), (3 + cos(across)) * sin(around), sin(across)};
}

// The second triangle of each quad uses a second copy of the vertices, so that only positions connect them.
static Bytes write_painted_torus(RandomPainter *painter, int max_depth) {
    draft_print(painter->draft, OPEN "<object id='1'><mesh><vertices>");
    for (int i = 0; i < 2 * TORUS_POINTS; i++) {
        Vec3 point = get_torus_point(i % TORUS_POINTS);
        draft_print(painter->draft, "<vertex x=\"%.17g\" y=\"%.17g\" z=\"%.17g\"/>", point.x, point.y,
                    point.z);
    }
    draft_print(painter->draft, "</vertices><triangles>");
    for (int i = 0; i < 2 * TORUS_POINTS; i++) {
        static const int STEPS[2][3][2] = {{{0, 0}, {1, 0}, {1, 1}}, {{0, 0}, {1, 1}, {0, 1}}};
        Vec3 corners[3];
        draft_print(painter->draft, "<triangle");
        for (int c = 0, quad = i / 2; c < 3; c++) {
            const int *step = STEPS[i % 2][c];
            int vertex =
                (quad / TORUS_SIDES + step[0]) % TORUS_SIDES * TORUS_SIDES + (quad + step[1]) % TORUS_SIDES;
            corners[c] = get_torus_point(vertex);
            draft_print(painter->draft, " v%d=\"%d\"", c + 1, vertex + i % 2 * TORUS_POINTS);
        }
        draft_print(painter->draft, " paint_color=\"");
        paint_randomly(painter, corners, max_depth);
        draft_print(painter->draft, "\"/>\n");
    }
    draft_print(painter->draft, "</triangles></mesh></object></resources><build>" ITEM "</build></model>");
    return draft_bytes(painter->draft);
}

TEST(random_painting_keeps_the_mesh_closed_and_smooth) {
    double unsplit_volume = 0;
    for (int max_depth = 0; max_depth <= 4; max_depth++) {
        RandomPainter painter = {&(Draft){.arena = work->arena}, {max_depth}, {}};
        const Model *model = model_of(load_bytes(work, write_painted_torus(&painter, max_depth)));
        require(model_is_closed(model, work->arena));
        unsplit_volume = max_depth == 0 ? model_extent(model).volume : unsplit_volume;
        assert_near(model_extent(model).volume / unsplit_volume, 1, 1e-7);
        for (int filament = 0; filament <= FILAMENT_COUNT; filament++) {
            Coverage coverage = measure_filament(model, filament);
            assert_near(coverage.area, painter.expected[filament].area, 1e-5);
            assert_near(vec3_length(vec3_sub(coverage.moment, painter.expected[filament].moment)), 0, 1e-4);
        }
        // Flat normals would be up to 0.27 from those of the torus.
        const Mesh *mesh = model->parts->mesh;
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            Vec3 point = vec3_load(mesh->positions + 3 * i);
            Vec3 normal = vec3_unit(vec3_sub(point, vec3_scale(vec3_unit((Vec3){point.x, point.y, 0}), 3)));
            assert_near(vec3_length(vec3_sub(vec3_load(mesh->normals + 3 * i), normal)), 0, 0.15);
        }
    }
}

TEST(a_painted_edge_that_many_triangles_share_is_rejected) {
    Draft draft = {.arena = work->arena};
    draft_print(&draft, OPEN "<object id='1'>" TRIANGLE_MESH("paint_color='444434444344443444433'"));
    for (int i = 0; i < 500; i++)
        draft_print(&draft, "<triangle v1='0' v2='2' v3='1'/>");
    draft_print(&draft, "</object></resources><build>" ITEM "</build></model>");
    assert_problem(load_bytes(work, draft_bytes(&draft)), PROBLEM_INVALID, "more than 16 triangles share");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_codes_paint_known_regions),
        cmocka_unit_test(an_invalid_code_leaves_its_triangle_unpainted),
        cmocka_unit_test(paint_takes_precedence_over_properties),
        cmocka_unit_test(random_painting_keeps_the_mesh_closed_and_smooth),
        cmocka_unit_test(a_painted_edge_that_many_triangles_share_is_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
