#include "tests/support/stage.h"

static const Rgb WHITE = {1, 1, 1};

#define EACH_METHOD(stage)                                                                                   \
    for (OcclusionMethod *method = &(stage)->scene.occlusion.method; *method <= OCCLUSION_HBAO; ++*method)

static Stage *ambient_stage(const TaskContext *work, int side) {
    Stage *stage = stage_create(work, side, side);
    stage_add_light(stage, LIGHT_AMBIENT, (Vec3){0, 0, 0}, 1);
    stage->scene.occlusion = (OcclusionStyle){OCCLUSION_SSAO, .strength = 1};
    stage->scene.background_color = WHITE;
    return stage;
}

// A floor and a wall, which meet across the middle of the picture.
static Stage *corner(const TaskContext *work, double scale) {
    Stage *stage = ambient_stage(work, 96);
    stage_add_shape(stage, SHAPE_PLANE, (Vec3){0, 0, 0}, (Vec3){4 * scale, 1, 4 * scale}, WHITE);
    stage_add_quad(stage, 4 * scale, 0, WHITE)->shading = SHADING_LAMBERT;
    stage_look(stage, (Vec3){0, 3 * scale, 3 * scale}, (Vec3){0, 0, 0}, 30);
    return stage;
}

TEST(an_inner_corner_darkens_smoothly_and_only_within_the_radius) {
    Stage *stage = corner(work, 1);
    stage->scene.occlusion.radius = 0.6;
    EACH_METHOD(stage) {
        Picture picture = stage_draw(stage);
        for (int x = 32; x < 64; x++) {
            assert_near(linear_at(&picture, x, 48), 0.62, 0.13); // in the very corner, half the sky is hidden
            assert_near(linear_at(&picture, x, 90), 1, 0);
            for (int y = 48; y < 90; y++) {
                assert_near(pixel_at(&picture, x, y)[0], pixel_at(&picture, x + 1, y)[0], 1);
                assert_true(pixel_at(&picture, x, y)[0] <= pixel_at(&picture, x, y + 1)[0] + 1);
            }
        }
    }
}

TEST(the_radius_follows_the_size_of_the_scene) {
    Stage *small = corner(work, 1e-3), *large = corner(work, 1e4);
    EACH_METHOD(small) {
        large->scene.occlusion.method = *method;
        Picture a = stage_draw(small), b = stage_draw(large);
        assert_true(linear_at(&a, 48, 48) < 0.85 && pictures_differ_by(&a, &b) <= 2);
    }
}

TEST(planes_and_convex_things_far_before_them_are_left_alone) {
    Stage *stage = ambient_stage(work, 80);
    stage_add_shape(stage, SHAPE_PLANE, (Vec3){0, 0, 0}, (Vec3){9, 1, 9}, WHITE);
    stage_add_shape(stage, SHAPE_SPHERE, (Vec3){-0.6, 1.5, 3}, (Vec3){1, 1, 1}, WHITE);
    stage_add_shape(stage, SHAPE_BOX, (Vec3){1, 1.5, 3}, (Vec3){0.6, 0.6, 0.6}, WHITE);
    stage_look(stage, (Vec3){0, 2.5, 6}, (Vec3){0, 1, 1}, 50);
    stage->scene.antialias = ANTIALIAS_MSAA4;
    stage->scene.occlusion.radius = 0.5;
    EACH_METHOD(stage) {
        Picture picture = stage_draw(stage);
        int dimmed = 0;
        for (int i = 0; i < 80 * 80; i++) {
            assert_in_range(pixel_at(&picture, i % 80, i / 80)[0], 247, 255);
            dimmed += pixel_at(&picture, i % 80, i / 80)[0] < 254;
        }
        assert_true(dimmed < 16); // at the very tip of the box, depths give no true normal
    }
}

TEST(direct_light_is_not_dimmed) {
    Stage *stage = corner(work, 1);
    stage->scene.light_count = 0;
    stage_add_light(stage, LIGHT_DIRECTIONAL, (Vec3){0, -1, -1}, 1);
    EACH_METHOD(stage) {
        Picture picture = stage_draw(stage);
        assert_near(linear_at(&picture, 48, 48), M_SQRT1_2, 0.005);
    }
}

TEST(an_edge_fragment_takes_the_occlusion_of_its_own_surface) {
    Stage *stage = corner(work, 1);
    stage->scene.antialias = ANTIALIAS_MSAA4;
    // Only the slanted blade in front is red, so red is its coverage times its light.
    for (int i = 0; i < 2; i++)
        ((Material *)stage->instances[i].material)->color.r = 0;
    stage_add_triangles(stage, (float[]){-0.3f, 2.2f, 1.8f, -0.1f, 1.8f, 2.2f, 0.2f, 2.2f, 1.8f}, 3, WHITE)
        ->shading = SHADING_LAMBERT;
    stage->scene.occlusion.method = OCCLUSION_NONE;
    Picture plain = stage_draw(stage);
    stage->scene.occlusion = (OcclusionStyle){OCCLUSION_HBAO, 0.6, 4};
    Picture picture = stage_draw(stage);
    Picture other =
        stage_draw_with(stage, &(TaskContext){work->arena, threads_for_test(work->arena, 3), ISA_BASELINE});
    for (int i = 0; i < 96 * 96; i++)
        assert_int_equal(pixel_at(&picture, i % 96, i / 96)[0], pixel_at(&plain, i % 96, i / 96)[0]);
    assert_true(pictures_differ_by(&picture, &plain) > 100 && pictures_differ_by(&picture, &other) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_inner_corner_darkens_smoothly_and_only_within_the_radius),
        cmocka_unit_test(the_radius_follows_the_size_of_the_scene),
        cmocka_unit_test(planes_and_convex_things_far_before_them_are_left_alone),
        cmocka_unit_test(direct_light_is_not_dimmed),
        cmocka_unit_test(an_edge_fragment_takes_the_occlusion_of_its_own_surface),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
