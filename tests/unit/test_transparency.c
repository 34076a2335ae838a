// The three ways to blend, against the arithmetic of the over operator.
#include "tests/support/stage.h"

#include <string.h>

static const Rgb RED = {1, 0, 0}, GREEN = {0, 1, 0}, BLUE = {0, 0, 1}, WHITE = {1, 1, 1};

// Rounds 0 to 5 are each method without and with MSAA; the first four are the ordered ones.
static Stage *stage_for_round(const TaskContext *work, int round) {
    Stage *stage = stage_create(work, 80, 80);
    stage->scene.transparency = round / 2 % 3;
    stage->scene.antialias = round % 2 ? ANTIALIAS_MSAA4 : ANTIALIAS_NONE;
    stage_look_flat(stage);
    return stage;
}

static void add_three_quads(Stage *stage, const char *order) {
    for (const char *c = order; *c; c++)
        material_set_opacity(stage_add_quad(stage, 60,
                                            *c == 'r'   ? 3
                                            : *c == 'g' ? 2
                                                        : 1,
                                            *c == 'r'   ? RED
                                            : *c == 'g' ? GREEN
                                                        : BLUE),
                             0.5f);
}

TEST(three_quads_blend_alike_in_every_order) {
    for (int round = 0; round < 36; round++) {
        Stage *stage = stage_for_round(work, round);
        add_three_quads(stage, (const char *[]){"rgb", "rbg", "grb", "gbr", "brg", "bgr"}[round / 6]);
        Picture picture = stage_draw(stage);
        for (int i = 11; i < 69; i++) {
            if (stage->scene.transparency == TRANSPARENCY_WEIGHTED_AVERAGE)
                assert_pixel(&picture, i, 79 - i, 147, 147, 147, 0);
            else
                assert_pixel(&picture, i, 79 - i, 188, 137, 99, 0);
        }
    }
}

TEST(peeling_keeps_the_nearest_layers) {
    Stage *stage = stage_for_round(work, 3);
    add_three_quads(stage, "bgr");
    stage->scene.layers = 2;
    Picture picture = stage_draw(stage);
    assert_pixel(&picture, 30, 40, 188, 137, 0, 0);
}

// They cross at x = 0.5, in the middle of a pixel, which has two samples on each side.
TEST(crossing_quads_of_one_mesh_change_order_at_the_crossing) {
    for (int round = 0; round < 4; round++) {
        Stage *stage = stage_for_round(work, round);
        double crossing = round % 2 ? 0.5 : 0;
        float positions[36], colors[48];
        for (size_t i = 0; i < 12; i++) {
            double x = (double[]){-30, 30, 30, -30, 30, -30}[i % 6],
                   y = (double[]){-30, -30, 30, -30, 30, 30}[i % 6];
            vec3_store(positions + 3 * i, (Vec3){x, y, (i < 6 ? -1 : 1) * (x - crossing)});
            memcpy(colors + 4 * i, (float[]){i < 6, i >= 6, 0, 0.5f}, 4 * sizeof(float));
        }
        Mesh *mesh = stage_mesh(stage, MESH_TRIANGLES, positions, 12);
        require((mesh->colors = mesh_attribute_alloc(work->arena, 12, 4)));
        memcpy(mesh->colors, colors, sizeof colors);
        require(mesh_finish(mesh, work));
        material_set_opacity(stage_add(stage, mesh, AFFINE_IDENTITY, WHITE), 1);
        Picture picture = stage_draw(stage);
        for (int y = 11; y < 69; y++)
            for (int x = 11; x < 69; x++) {
                double red = x == 40 && round % 2 ? 0.375 : x < 40 ? 0.5 : 0.25;
                assert_pixel(&picture, x, y, 255 * srgb_encode(red), 255 * srgb_encode(0.75 - red), 0, 0.51);
            }
    }
}

// 10 are compared pairwise, 50 are sorted, and 100 are more than a tile lists.
TEST(deep_stacks_equal_the_over_operator) {
    for (int round = 0; round < 6; round++) {
        Stage *stage = stage_for_round(work, round % 2);
        int count = (int[]){10, 50, 100}[round / 2];
        double expected = 0;
        for (int i = 0; i < count; i++) {
            int place = i * 7 % count;
            material_set_opacity(stage_add_quad(stage, 90, place * 0.5, rgb_grey((float)(place % 3) / 2)),
                                 0.06f);
            expected += (i % 3 / 2.0 - expected) * 0.06;
        }
        Picture picture = stage_draw(stage);
        assert_near(pixel_at(&picture, 20, 30)[0], 255 * srgb_encode(expected), 0.52);
        assert_near(pixel_at(&picture, 70, 75)[0], 255 * srgb_encode(expected), 0.52);
    }
}

TEST(a_solid_edge_hides_a_translucent_surface_sample_by_sample) {
    for (int round = 1; round < 6; round += 2) {
        Stage *stage = stage_for_round(work, round);
        material_set_opacity(stage_add_quad(stage, 70, 0, RED), 0.5f);
        stage_add_quad(stage, 21, 1, GREEN);
        Picture picture = stage_draw(stage);
        assert_pixel(&picture, 50, 40, 137, 188, 0, 0);
    }
}

TEST(alpha_is_straight_on_a_transparent_background) {
    for (int round = 0; round < 12; round++) {
        Stage *stage = stage_for_round(work, round);
        stage->scene.background = BACKGROUND_TRANSPARENT;
        float opacity = round < 6 ? 1 : 0.3f;
        material_set_opacity(
            stage_add_triangles(stage, (float[]){-30, -20, 0, 35, -11, 0, 3, 33, 0}, 3, WHITE), opacity);
        Picture picture = stage_draw(stage);
        double area = 0;
        int partial = 0;
        for (int i = 0; i < 80 * 80; i++) {
            int x = i % 80, y = i / 80;
            uint8_t alpha = pixel_at(&picture, x, y)[3];
            if (alpha > 0)
                assert_pixel(&picture, x, y, 255, 255, 255, 0);
            area += alpha / 255.0;
            partial += alpha > 0 && alpha < 255 * opacity - 1;
        }
        assert_near(area, opacity * (65 * 53 - 9 * 33) / 2.0, 8);
        assert_true(round % 2 ? partial > 100 : partial == 0);
    }
}

TEST(a_cut_out_shows_what_is_behind_its_holes_and_an_opaque_blend_is_opaque) {
    for (int round = 0; round < 12; round++) {
        Stage *stage = stage_for_round(work, round);
        bool holed = round < 6;
        Material *front = stage_add_quad(stage, 60, 2, RED);
        front->alpha_mode = holed ? ALPHA_MASK : ALPHA_BLEND;
        front->maps[MAP_COLOR].texture = stage_texture(
            stage, 2, 1, (uint8_t[]){255, 255, 255, holed ? 130 : 255, 255, 255, 255, holed ? 125 : 255});
        material_set_opacity(stage_add_quad(stage, 60, 1, GREEN), 0.5f);
        Picture picture = stage_draw(stage);
        assert_pixel(&picture, 25, 40, 255, 0, 0, 0);
        assert_pixel(&picture, 55, 40, holed ? 0 : 255, holed ? 188 : 0, 0, 0);
    }
}

// Three bars, each lying on the next: no order of whole triangles is right.
static void add_cycle(Stage *stage) {
    for (int i = 0; i < 3; i++) {
        Affine lean = affine_from_columns((Vec3){70, 0, 20}, (Vec3){0, 0, 1}, (Vec3){0, -12, 0},
                                          (Vec3){0, -14, 0}),
               turn = affine_rotation((Vec3){0, 0, 120 * i + 7});
        material_set_opacity(stage_add(stage, shape_create(SHAPE_PLANE, stage->work),
                                       affine_multiply(&turn, &lean), (Rgb){i == 0, i == 1, i == 2}),
                             0.6f);
    }
}

TEST(the_painter_equals_exact_on_a_cycle_and_on_crossing_spheres_where_sorting_fails) {
    for (int round = 0; round < 4; round++) {
        Stage *stage = stage_for_round(work, round % 2);
        add_cycle(stage);
        for (int i = 0; round > 1 && i < 2; i++)
            material_set_opacity(stage_add(stage, shape_create(SHAPE_SPHERE, work),
                                           affine_from_columns((Vec3){40, 0, 0}, (Vec3){0, 40, 0},
                                                               (Vec3){0, 0, 40}, (Vec3){13.0 * i, 3, i}),
                                           i ? WHITE : RED),
                                 0.4f);
        Picture exact = stage_draw(stage);
        stage->scene.transparency = TRANSPARENCY_PAINTER;
        Picture painted = stage_draw(stage);
        stage->scene.transparency = TRANSPARENCY_SORTED;
        Picture sorted = stage_draw(stage);
        assert_in_range(pictures_differ_by(&exact, &painted), 0, 1);
        assert_true(pictures_differ_by(&exact, &sorted) > 40);
    }
}

TEST(sorting_orders_objects_but_not_the_triangles_of_one) {
    Stage *stage = stage_for_round(work, 1);
    stage->scene.transparency = TRANSPARENCY_SORTED;
    add_three_quads(stage, "rbg");
    Picture picture = stage_draw(stage);
    assert_pixel(&picture, 30, 40, 188, 137, 99, 0);
    for (int i = 0; i < 3; i++)
        stage->instances[i].object = 0;
    picture = stage_draw(stage);
    assert_pixel(&picture, 30, 40, 99, 188, 137, 0);
}

TEST(a_depth_prepass_blends_only_each_objects_nearest_surface) {
    Stage *stage = stage_for_round(work, 1);
    stage->scene.transparency = TRANSPARENCY_DEPTH_PREPASS;
    add_three_quads(stage, "grb");
    stage->instances[1].object = 0;
    Picture picture = stage_draw(stage);
    assert_pixel(&picture, 30, 40, 188, 0, 137, 0);
}

TEST(weighted_blending_has_the_exact_coverage_and_favours_the_near) {
    for (int round = 0; round < 4; round++) {
        Stage *stage = stage_for_round(work, round % 2);
        stage->scene.transparency = TRANSPARENCY_WEIGHTED_BLENDED;
        stage->scene.background = BACKGROUND_TRANSPARENT;
        add_three_quads(stage, round < 2 ? "rgb" : "bgr");
        material_set_opacity((Material *)stage->instances[1].material, 0.8f);
        Picture picture = stage_draw(stage);
        const uint8_t *pixel = pixel_at(&picture, 30, 40);
        assert_near(pixel[3], 255 * (1 - 0.5 * 0.2 * 0.5), 0.51);
        assert_true(pixel[0] > pixel[1] && pixel[1] > pixel[2]);
    }
}

// A screen door keeps or drops whole pixels. Coverage keeps the same share of each pixel's samples.
TEST(dithered_transparency_covers_the_share_that_the_opacity_says) {
    for (int round = 0; round < 8; round++) {
        Stage *stage = stage_for_round(work, 1);
        int eighths = 1 + round / 2 * 2;
        stage->scene.transparency = round % 2 ? TRANSPARENCY_ALPHA_TO_COVERAGE : TRANSPARENCY_SCREEN_DOOR;
        material_set_opacity(stage_add_quad(stage, 90, 0, WHITE), eighths / 8.0f);
        Picture picture = stage_draw(stage);
        double sum = 0;
        for (int i = 0; i < 80 * 80; i++) {
            double value = linear_at(&picture, i % 80, i / 80);
            assert_near(value, round % 2 ? eighths / 8.0 : value > 0.5, round % 2 ? 0.13 : 0);
            sum += value;
        }
        assert_near(sum / (80 * 80), eighths / 8.0, 0.004);
    }
}

TEST(layers_are_counted_and_shown) {
    Stage *stage = stage_for_round(work, 2);
    add_three_quads(stage, "rgb");
    stage_add_quad(stage, 20, 1.5, WHITE);
    stage->scene.layers = 1;
    FrameStats stats = stage_measure(stage);
    assert_int_equal(stats.deepest_pixel, 3);
    assert_int_equal(stats.layers_left_out, 2 * 60 * 60 - 20 * 20);
    stage->scene.explain = EXPLAIN_LAYERS;
    Picture layers = stage_draw(stage);
    assert_pixel(&layers, 2, 2, 0, 0, 0, 0);
    assert_pixel(&layers, 15, 40, 0, 255, 0, 0);
    assert_pixel(&layers, 40, 40, 0, 255, 255, 0);
    stage->scene.explain = EXPLAIN_OVERDRAW;
    Picture overdraw = stage_draw(stage);
    assert_pixel(&overdraw, 40, 40, 255, 255, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_quads_blend_alike_in_every_order),
        cmocka_unit_test(peeling_keeps_the_nearest_layers),
        cmocka_unit_test(the_painter_equals_exact_on_a_cycle_and_on_crossing_spheres_where_sorting_fails),
        cmocka_unit_test(sorting_orders_objects_but_not_the_triangles_of_one),
        cmocka_unit_test(a_depth_prepass_blends_only_each_objects_nearest_surface),
        cmocka_unit_test(weighted_blending_has_the_exact_coverage_and_favours_the_near),
        cmocka_unit_test(dithered_transparency_covers_the_share_that_the_opacity_says),
        cmocka_unit_test(layers_are_counted_and_shown),
        cmocka_unit_test(crossing_quads_of_one_mesh_change_order_at_the_crossing),
        cmocka_unit_test(deep_stacks_equal_the_over_operator),
        cmocka_unit_test(a_solid_edge_hides_a_translucent_surface_sample_by_sample),
        cmocka_unit_test(alpha_is_straight_on_a_transparent_background),
        cmocka_unit_test(a_cut_out_shows_what_is_behind_its_holes_and_an_opaque_blend_is_opaque),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
