// Every anti-aliasing mode, against 256 samples a pixel of the triangles' own edges.
#include "tests/support/stage.h"

enum { SIDE = 90, SPOKES = 7 };
static const Rgb WHITE = {1, 1, 1};

static Vec3 rim(int i) {
    return (Vec3){41 * cos(0.1 + i * M_PI / SPOKES), 41 * sin(0.1 + i * M_PI / SPOKES), 0};
}

static double true_coverage(int x, int y) {
    int inside = 0;
    for (int spoke = 0; spoke < SPOKES; spoke++) {
        Vec3 a = rim(2 * spoke), b = rim(2 * spoke + 1);
        for (int s = 0; s < 256; s++) {
            int column = s % 16, row = s / 16;
            Vec3 p = {x + (column + 0.5) / 16 - SIDE / 2.0, SIDE / 2.0 - y - (row + 0.5) / 16, 0};
            inside += vec3_cross(a, p).z > 0 && vec3_cross(p, b).z > 0 &&
                      vec3_cross(vec3_sub(b, a), vec3_sub(p, a)).z > 0;
        }
    }
    return inside / 256.0;
}

static Stage *stage_with_star(const TaskContext *work, float opacity) {
    Stage *stage = stage_create(work, SIDE, SIDE);
    stage_look_flat(stage);
    float positions[9 * SPOKES] = {};
    for (size_t i = 0; i < SPOKES; i++)
        vec3_store(positions + 9 * i + 3, rim(2 * (int)i)),
            vec3_store(positions + 9 * i + 6, rim(2 * (int)i + 1));
    material_set_opacity(stage_add_triangles(stage, positions, 3 * SPOKES, WHITE), opacity);
    return stage;
}

// Over black it is the colour that is smoothed, and over nothing the alpha. The last round is translucent.
TEST(every_mode_is_nearer_the_reference_than_none_and_more_samples_are_nearer_still) {
    double *reference = ARENA_ARRAY(work->arena, double, (size_t)SIDE *SIDE);
    require(reference);
    for (int i = 0; i < SIDE * SIDE; i++)
        reference[i] = true_coverage(i % SIDE, i / SIDE);
    for (int round = 0; round < 3; round++) {
        float opacity = round == 2 ? 0.8f : 1;
        Stage *stage = stage_with_star(work, opacity);
        stage->scene.background = round ? BACKGROUND_TRANSPARENT : BACKGROUND_COLOR;
        double error[ANTIALIAS_COUNT] = {};
        for (Antialias mode = 0; mode < ANTIALIAS_COUNT; mode++) {
            stage->scene.antialias = mode;
            Picture picture = stage_draw(stage);
            for (int i = 0; i < SIDE * SIDE; i++) {
                const uint8_t *pixel = pixel_at(&picture, i % SIDE, i / SIDE);
                error[mode] +=
                    pow((round ? pixel[3] / 255.0 : linear_at(&picture, i % SIDE, i / SIDE)) / opacity -
                            reference[i],
                        2);
                assert_true(!round || pixel[3] == 0 || pixel[0] == 255);
            }
        }
        for (Antialias mode = 0; mode < ANTIALIAS_COUNT; mode++)
            assert_true(mode == ANTIALIAS_NONE || error[mode] < 0.7 * error[ANTIALIAS_NONE]);
        assert_true(error[ANTIALIAS_MSAA8] < error[ANTIALIAS_MSAA4] &&
                    error[ANTIALIAS_MSAA4] < error[ANTIALIAS_MSAA2]);
        assert_true(error[ANTIALIAS_SSAA16] < error[ANTIALIAS_MSAA8] &&
                    error[ANTIALIAS_CSAA] < error[ANTIALIAS_MSAA4]);
        assert_near(error[ANTIALIAS_MFAA], error[ANTIALIAS_MSAA4], 0.02 * error[ANTIALIAS_MSAA4]);
    }
}

// One triangle fills the picture, whose edges and tile borders must not show in any filter.
TEST(multisampling_shades_once_and_supersampling_for_each_sample) {
    static const int shadings[ANTIALIAS_COUNT] = {
        [ANTIALIAS_SSAA4] = 3, [ANTIALIAS_SSAA16] = 15, [ANTIALIAS_MFAA] = 1, [ANTIALIAS_TAA] = 15};
    Stage *stage = stage_create(work, 70, 67);
    stage_look_flat(stage);
    stage_add_triangles(stage, (float[]){-99, -50, 0, 99, -50, 0, 0, 150, 0}, 3,
                        rgb_grey(srgb_decode(200 / 255.0)));
    for (Antialias mode = 0; mode < ANTIALIAS_COUNT; mode++) {
        stage->scene.antialias = mode;
        Picture picture = stage_draw(stage);
        assert_int_equal(picture.fragments_shaded, 70 * 67 * (1 + shadings[mode]));
        for (int i = 0; i < 70 * 67; i++)
            assert_int_equal(pixel_at(&picture, i % 70, i / 70)[0], 200);
    }
}

// The speck covers only the corner that four pixels, in four tiles, share.
TEST(a_quincunx_gives_a_corner_an_eighth_of_each_pixel_around_it) {
    Stage *stage = stage_create(work, 128, 128);
    stage_look_flat(stage);
    stage_add_quad(stage, 0.2, 0, WHITE);
    stage->scene.antialias = ANTIALIAS_QUINCUNX;
    Picture picture = stage_draw(stage);
    for (int i = 0; i < 16; i++)
        assert_near(linear_at(&picture, 62 + i % 4, 62 + i / 4), i % 4 % 3 && i / 4 % 3 ? 0.125 : 0, 0.002);
}

// The sliver lies along a row of samples that hold only coverage.
TEST(coverage_samples_store_no_surface_of_their_own) {
    Stage *stage = stage_create(work, 16, 16);
    stage_look_flat(stage);
    stage_add_triangles(stage, (float[]){-9, -0.40f, 0, -9, -0.47f, 0, 9, -0.4375f, 0}, 3, WHITE);
    stage->scene.antialias = ANTIALIAS_MSAA8;
    Picture picture = stage_draw(stage);
    assert_near(linear_at(&picture, 4, 8), 0.125, 0.002);
    stage->scene.antialias = ANTIALIAS_CSAA;
    assert_int_equal(stage_draw(stage).fragments_shaded, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_mode_is_nearer_the_reference_than_none_and_more_samples_are_nearer_still),
        cmocka_unit_test(multisampling_shades_once_and_supersampling_for_each_sample),
        cmocka_unit_test(a_quincunx_gives_a_corner_an_eighth_of_each_pixel_around_it),
        cmocka_unit_test(coverage_samples_store_no_surface_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
