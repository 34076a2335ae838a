#include "renderer/outline/edges.h"
#include "tests/support/stage.h"

static const Rgb RED = {1, 0, 0}, GREEN = {0, 1, 0};

// Red things on black, with green ink.
static Stage *inked_stage(const TaskContext *work, OutlineMethod method, float width) {
    Stage *stage = stage_create(work, 96, 96);
    stage_look_flat(stage);
    stage->scene.antialias = ANTIALIAS_MSAA4;
    stage->scene.outline = (OutlineStyle){method, GREEN, width, 35};
    return stage;
}

static Material *add_unlit(Stage *stage, Shape shape, Vec3 position, Vec3 scale) {
    Material *material = stage_add_shape(stage, shape, position, scale, RED);
    material->shading = SHADING_UNLIT;
    return material;
}

// In pixels, within a rectangle.
static double ink_in(const Picture *picture, int x0, int y0, int x1, int y1) {
    double sum = 0;
    for (int y = y0; y < y1; y++)
        for (int x = x0; x < x1; x++)
            sum += srgb_decode(pixel_at(picture, x, y)[1] / 255.0);
    return sum;
}

TEST(every_method_rings_a_sphere_with_the_width_asked_for) {
    static const double outside[] = {
        [OUTLINE_VIEW_ANGLE] = 0, [OUTLINE_HULL] = 1, [OUTLINE_IMAGE] = 0.5, [OUTLINE_SILHOUETTE] = 0.85};
    for (OutlineMethod method = OUTLINE_VIEW_ANGLE; method <= OUTLINE_SILHOUETTE; method++)
        for (int mirror = -1; mirror <= 1; mirror += 2) {
            double width = 3 + mirror, radius = 36 + width * (outside[method] - 0.5);
            Stage *stage = inked_stage(work, method, width);
            add_unlit(stage, SHAPE_SPHERE, (Vec3){0, 0, 0}, (Vec3){72 * mirror, 72, 72});
            Picture picture = stage_draw(stage);
            assert_near(ink_in(&picture, 0, 0, 96, 96) / (2 * M_PI * radius), width, 0.17 * width);
            assert_near(ink_in(&picture, 27, 27, 69, 69), 0, 0);
        }
}

// Two faces are seen, and their crease runs down the middle.
static Material *add_turned_box(Stage *stage) {
    Material *material = add_unlit(stage, SHAPE_BOX, (Vec3){0, 0, 0}, (Vec3){50, 60, 50});
    Affine turn = affine_rotation((Vec3){0, 45, 0}), *to_world = &stage->instances[0].to_world;
    *to_world = affine_multiply(&turn, to_world);
    return material;
}

TEST(creases_are_drawn_by_image_and_silhouette_but_no_diagonals) {
    for (OutlineMethod method = OUTLINE_HULL; method <= OUTLINE_SILHOUETTE; method++) {
        Stage *stage = inked_stage(work, method, 2);
        add_turned_box(stage);
        Picture picture = stage_draw(stage);
        assert_near(ink_in(&picture, 18, 30, 78, 60) / 30, method == OUTLINE_HULL ? 0 : 2, 0.1);
        assert_near(ink_in(&picture, 25, 10, 35, 25) / 10, 2, 0.1);
        stage->scene.outline.crease_angle = 100;
        picture = stage_draw(stage);
        assert_near(ink_in(&picture, 18, 30, 78, 60), 0, 0);
    }
}

TEST(the_image_method_finds_a_step_in_depth_and_a_change_of_object) {
    for (int same_object = 0; same_object < 2; same_object++) {
        Stage *stage = inked_stage(work, OUTLINE_IMAGE, 2);
        stage_add_quad(stage, 200, 0, RED);
        stage_add_quad(stage, 40, same_object ? 20 : 0.01, RED);
        stage->instances[1].object = !same_object;
        Picture picture = stage_draw(stage);
        assert_near(ink_in(&picture, 0, 0, 96, 96), 4 * 40 * 2, 8);
    }
}

TEST(a_wireframe_shows_each_visible_edge_over_the_surface_or_alone) {
    for (WireframeMode mode = WIREFRAME_OVER; mode <= WIREFRAME_ALONE; mode++) {
        Stage *stage = inked_stage(work, OUTLINE_NONE, 0);
        add_turned_box(stage)->wireframe = (Wireframe){mode, GREEN, 2};
        Picture picture = stage_draw(stage);
        // Three upright edges and two diagonals. Those behind would add as many diagonals again.
        double slanted = 2 * hypot(60, 50 / M_SQRT2) / 60;
        assert_near(ink_in(&picture, 0, 30, 96, 42) / 12, 3 * 2 + 2 * slanted, 0.4);
        assert_int_equal(pixel_at(&picture, 18, 48)[0], mode == WIREFRAME_OVER ? 255 : 0);
    }
}

TEST(ink_is_left_out_of_the_statistics_and_is_the_same_everywhere) {
    Stage *stage = inked_stage(work, OUTLINE_NONE, 5);
    stage->scene.camera = CAMERA_FITTED, stage->scene.width = 45, stage->scene.height = 37;
    Material *material = add_unlit(stage, SHAPE_TORUS, (Vec3){0, 0, 0}, (Vec3){2, 1, 1});
    material_set_opacity(add_unlit(stage, SHAPE_CONE, (Vec3){0.5, 0, 0}, (Vec3){1, 1, 1}), 0.5f);
    FrameStats plain = stage_measure(stage);
    TaskContext other = {work->arena, threads_for_test(work->arena, 3), ISA_BASELINE};
    for (OutlineMethod method = OUTLINE_VIEW_ANGLE; method <= OUTLINE_SILHOUETTE; method++) {
        stage->scene.outline.method = method;
        material->wireframe = (Wireframe){method % 3, GREEN, 1};
        FrameStats inked = stage_measure(stage);
        assert_true(inked.triangles == plain.triangles && inked.lines == 0 &&
                    inked.coverage == plain.coverage);
        Picture a = stage_draw(stage), b = stage_draw_with(stage, &other);
        assert_int_equal(pictures_differ_by(&a, &b), 0);
    }
}

TEST(edges_are_found_once_across_split_vertices) {
    EdgeList list;
    require(edges_find(shape_create(SHAPE_BOX, work), work, &list));
    assert_int_equal(list.count, 12 + 6);
    // On a closed surface each edge has two triangles.
    const Mesh *torus = shape_create(SHAPE_TORUS, work);
    require(edges_find(torus, work, &list));
    assert_int_equal(2 * list.count, 3 * torus->primitive_count);
    for (uint32_t i = 0; i < list.count; i++)
        assert_int_not_equal(list.edges[i].wings[0], list.edges[i].wings[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_rings_a_sphere_with_the_width_asked_for),
        cmocka_unit_test(creases_are_drawn_by_image_and_silhouette_but_no_diagonals),
        cmocka_unit_test(the_image_method_finds_a_step_in_depth_and_a_change_of_object),
        cmocka_unit_test(a_wireframe_shows_each_visible_edge_over_the_surface_or_alone),
        cmocka_unit_test(ink_is_left_out_of_the_statistics_and_is_the_same_everywhere),
        cmocka_unit_test(edges_are_found_once_across_split_vertices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
