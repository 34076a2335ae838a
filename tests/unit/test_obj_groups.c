// The objects, groups and smoothing groups of an OBJ.
#include "api/import/import.h"
#include "tests/support/models.h"

#define SQUARE "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"

// Returns the names from the root to the node of each part, then its material and primitive count.
static const char *format_parts(const TaskContext *work, const Model *model) {
    const char *text = "";
    for (const ModelPart *part = model->parts; part < model->parts + model->part_count; part++) {
        const char *path = "";
        for (uint32_t node = model->node_count ? part->node : NO_PARENT; node != NO_PARENT;
             node = model->nodes[node].parent)
            path = arena_printf(work->arena, "/%s%s", model->nodes[node].name ? model->nodes[node].name : "",
                                path);
        text = arena_printf(work->arena, "%s%s:%s:%u ", text, path,
                            part->material_name ? part->material_name : "", part->mesh->primitive_count);
    }
    return text;
}

TEST(objects_and_groups_become_nodes) {
    const char *cases[][3] = {
        {"", "usemtl a\nf 1 2 3\nusemtl b\nf 1 2 3\nusemtl a\nf 1 2 3\n", ":a:2 :b:1 "},
        {"", "f 1 2 3\no car\nf 1 2 3 4\ng left door\nf 1 2 3\no tree\nf 1 2 3\n",
         "/::1 /car::2 /car/left door::1 /tree::1 "},
        {"", "g a\nf 1 2 3\ng b\nf 1 2 3\ng a\nusemtl m\nf 1 2 3\nl 1 2\ng empty\n",
         "/a::1 /a:m:1 /a:m:1 /b::1 "},
        {"", "o a\ng x\nf 1 2 3\no b\ng x\nf 1 2 3\ng b\nf 1 2 3\ng default\nf 1 2 3\n",
         "/a/x::1 /b::2 /b/x::1 "},
        {"", "g layer\no part\nf 1 2 3\n", "/part/layer::1 "},
        {"# Exported from SketchUp\n", "g Mesh1 Leg Model\nf 1 2 3\ng Mesh2 Model\nf 1 2 3\n",
         "/Model/Leg/Mesh1::1 /Model/Mesh2::1 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = arena_printf(work->arena, "%s" SQUARE "%s", cases[i][0], cases[i][1]);
        assert_string_equal(format_parts(work, model_of(load_text(work, text))), cases[i][2]);
        assert_survives_damage(work, bytes_of(text));
        assert_survives_scarcity(work, &(NamedFile){"", bytes_of(text)}, 1);
    }
}

// A strip of unit squares, each after the statement that `format` prints for its index.
static Draft write_strip(const TaskContext *work, const char *format, int square_count) {
    Draft file = {.arena = work->arena};
    draft_print(&file, "v 0 0 0\nv 0 1 0\n");
    for (int i = 0; i < square_count; i++) {
        draft_print(&file, format, i);
        draft_print(&file, "v %d 0 %f\nv %d 1 %f\nvt %d 0\nf -4/-1 -2/-1 -1/-1 -3/-1\n", i + 1, sin(i / 9.0),
                    i + 1, sin(i / 9.0), i);
    }
    return file;
}

TEST(the_vertices_of_all_parts_grow_linearly) {
    enum { SQUARE_COUNT = 2000 };
    const char *formats[] = {"g part%d\n", "usemtl part%d\n"};
    for (size_t f = 0; f < COUNT_OF(formats); f++) {
        Draft file = write_strip(work, formats[f], SQUARE_COUNT);
        const Model *model = model_of(load_bytes(work, draft_bytes(&file)));
        assert_int_equal(model->part_count, SQUARE_COUNT);
        for (int i = 0; i < SQUARE_COUNT; i++) {
            const ModelPart *part = &model->parts[i];
            assert_string_equal(part->name, arena_printf(work->arena, "part%d", i));
            require(part->mesh->vertex_count <= 6 && part->mesh->same_polygon[1]);
            require(part->mesh->bounds.min.x == i && part->mesh->bounds.max.x == i + 1);
            assert_near(part->mesh->uvs[0][(size_t)2 * part->mesh->indices[4]], i, 0);
        }
        assert_same_everywhere(work, draft_bytes(&file));
    }
}

TEST(names_beyond_the_part_limit_are_merged) {
    const char *formats[] = {"g part%d\n", "usemtl part%d\n"};
    Limits limits = LIMITS_DEFAULT;
    limits.objects = 10;
    for (size_t f = 0; f < COUNT_OF(formats); f++) {
        Draft file = write_strip(work, formats[f], 50);
        Imported imported = {};
        require(model_import(&(Files){.items = &(NamedFile){"", draft_bytes(&file)}, .count = 1}, NULL,
                             &limits, work, &imported.model, &imported.warnings, &imported.problem));
        assert_int_equal(model_extent(&imported.model).primitives[MESH_TRIANGLES], 100);
        assert_warned(&imported, "merged-parts", "more than 10 parts");
    }
}

// Returns the angle in degrees from +Z towards +X of the shading normal at a corner.
static double get_normal_angle(const ModelPart *part, size_t corner) {
    size_t first = corner - corner % 3;
    Vec3 normal = part->mesh->normals
                      ? vec3_load(part->mesh->normals + (size_t)3 * part->mesh->indices[corner])
                      : vec3_cross(vec3_sub(part_corner(part, first + 1), part_corner(part, first)),
                                   vec3_sub(part_corner(part, first + 2), part_corner(part, first)));
    return atan2(normal.x, normal.z) / radians(1);
}

TEST(smoothing_groups_decide_which_edges_are_smooth) {
    // Two equal squares meet along the Y axis. The first faces +Z, and the second is folded by `fold`.
    const struct {
        double fold;
        const char *first, *second;
        bool is_smooth;
    } cases[] = {
        {90, "", "", false},         {20, "", "", true},           {90, "s 1", "", true},
        {120, "s on", "s 1", true},  {90, "s 7", "g other", true}, {90, "s 1", "usemtl other", true},
        {20, "s 1", "s 2", false},   {20, "s off", "", false},     {20, "s 0", "", false},
        {20, "s 1", "s off", false}, {20, "", "s 1", false},       {90, "vn 0 0 1\ns 1", "", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double x = cos(radians(cases[i].fold)), z = -sin(radians(cases[i].fold));
        const char *text = arena_printf(work->arena,
                                        "v 0 0 0\nv 0 1 0\nv -1 1 0\nv -1 0 0\nv %f 0 %f\nv %f 1 %f\n"
                                        "%s\nf 1 2 3 4\n%s\nf 1 5 6 2\n",
                                        x, z, x, z, cases[i].first, cases[i].second);
        const ModelPart *part = model_of(load_text(work, text))->parts;
        for (size_t corner = 0; corner < 6; corner++) {
            bool is_on_edge = part_corner(part, corner).x == 0;
            assert_near(get_normal_angle(part, corner),
                        is_on_edge && cases[i].is_smooth ? cases[i].fold / 2 : 0, 0.01);
        }
        assert_survives_scarcity(work, &(NamedFile){"", bytes_of(text)}, 1);
    }
}

TEST(separate_meshes_that_touch_are_not_smoothed_together) {
    const ModelPart *part = model_of(load_text(work, "s 1\no a\nv 0 0 0\nv 0 1 0\nv -1 0 0\nf 1 2 3\n"
                                                     "o b\nv 0 0 0\nv 0 0 -1\nv 0 1 0\nf 4 5 6\n"))
                                ->parts;
    assert_near(get_normal_angle(&part[0], 0), 0, 1e-6);
    assert_near(get_normal_angle(&part[1], 0), 90, 1e-6);
}

TEST(back_to_back_faces_in_a_smoothing_group_do_not_cancel) {
    // An octahedron, with each face in both windings.
    Draft file = {.arena = work->arena};
    draft_print(&file, "v 1 0 0\nv -1 0 0\nv 0 1 0\nv 0 -1 0\nv 0 0 1\nv 0 0 -1\ns 1\n");
    for (int i = 0; i < 8; i++) {
        int x = 1 + (i & 1), y = 3 + (i >> 1 & 1), z = 5 + (i >> 2);
        draft_print(&file, "f %d %d %d\nf %d %d %d\n", x, y, z, z, y, x);
    }
    const ModelPart *part = model_of(load_bytes(work, draft_bytes(&file)))->parts;
    for (size_t corner = 0; corner < 48; corner++) {
        size_t first = corner - corner % 3;
        Vec3 normal = vec3_load(part->mesh->normals + (size_t)3 * part->mesh->indices[corner]);
        double volume = vec3_dot(part_corner(part, first),
                                 vec3_cross(part_corner(part, first + 1), part_corner(part, first + 2)));
        require(vec3_dot(normal, part_corner(part, corner)) * volume > 0.5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(objects_and_groups_become_nodes),
        cmocka_unit_test(the_vertices_of_all_parts_grow_linearly),
        cmocka_unit_test(names_beyond_the_part_limit_are_merged),
        cmocka_unit_test(smoothing_groups_decide_which_edges_are_smooth),
        cmocka_unit_test(separate_meshes_that_touch_are_not_smoothed_together),
        cmocka_unit_test(back_to_back_faces_in_a_smoothing_group_do_not_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
