#include "tests/support/stage.h"

static const Rgb WHITE = {1, 1, 1};

typedef double Pattern(int x, int y);

// Grey, from 0 to 1: as linear colour, or as data.
static const Texture *texture_of(const Stage *stage, int width, int height, Pattern *pattern, bool color) {
    uint8_t *rgba = arena_alloc(stage->work->arena, (size_t)width * height, 4);
    require(rgba);
    for (int i = 0; i < width * height; i++) {
        double value = pattern(i % width, i / width);
        for (int channel = 0; channel < 4; channel++)
            rgba[4 * i + channel] = channel == 3 ? 255 : lrint(255 * (color ? srgb_encode(value) : value));
    }
    return stage_texture(stage, width, height, rgba);
}

static double checker(int x, int y) { return (x / 8 + y / 8) % 2; }

enum { FLOOR = 400, REPEATS = 100 };

// The checkerboard where a line of sight meets the floor.
static double floor_seen(const Stage *stage, double x, double y) {
    Vec3 eye = stage->scene.camera.position, sight = stage_sight(stage, x, y);
    Vec3 p = vec3_add(eye, vec3_scale(sight, -eye.y / sight.y));
    return checker((int)((p.x / FLOOR + 0.5) * REPEATS * 64), (int)((p.z / FLOOR + 0.5) * REPEATS * 64));
}

TEST(a_receding_checkerboard_ranks_the_filters) {
    enum { WIDTH = 48, HEIGHT = 32, GRID = 12 };
    Stage *stage = stage_create(work, WIDTH, HEIGHT);
    stage_look(stage, (Vec3){0.1, 1, 0}, (Vec3){1.5, 0, -5}, 19);
    Material *m = stage_add_shape(stage, SHAPE_PLANE, (Vec3){0, 0, 0}, (Vec3){FLOOR, 1, FLOOR}, WHITE);
    m->shading = SHADING_UNLIT;
    m->maps[MAP_COLOR] =
        (TextureMap){texture_of(stage, 64, 64, checker, true), .transform = {{REPEATS}, {0, REPEATS}}};
    double reference[WIDTH * HEIGHT] = {}, errors[FILTER_EWA + 1] = {};
    for (int y = 0; y < HEIGHT * GRID; y++)
        for (int x = 0; x < WIDTH * GRID; x++)
            reference[y / GRID * WIDTH + x / GRID] +=
                floor_seen(stage, (x + 0.5) / GRID, (y + 0.5) / GRID) / (GRID * GRID);
    for (Filter filter = 0; filter <= FILTER_EWA; filter++) {
        m->maps[MAP_COLOR].filter = filter;
        Picture picture = stage_draw(stage);
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            errors[filter] += pow(linear_at(&picture, i % WIDTH, i / WIDTH) - reference[i], 2);
    }
    assert_true(errors[FILTER_TRILINEAR] < errors[FILTER_BILINEAR] &&
                errors[FILTER_BICUBIC] < errors[FILTER_BILINEAR]);
    assert_true(errors[FILTER_ANISOTROPIC] < errors[FILTER_TRILINEAR] / 4);
    assert_true(errors[FILTER_EWA] < errors[FILTER_TRILINEAR] / 4);
}

static double parabola(int x, int y) { return 0.05 + 0.1 * pow(x - 3, 2) * (y >= 0) * (x < 7); }

TEST(bicubic_follows_a_parabola_between_its_texels) {
    Stage *stage = stage_create(work, 64, 64);
    stage_look_flat(stage);
    TextureMap *map = &stage_add_quad(stage, 64, 0, WHITE)->maps[MAP_COLOR];
    map->texture = texture_of(stage, 8, 8, parabola, true), map->filter = FILTER_BICUBIC;
    Picture picture = stage_draw(stage);
    for (int x = 12; x < 44; x++)
        assert_near(linear_at(&picture, x, 30), 0.05 + 0.1 * pow((x + 0.5) / 8 - 3.5, 2), 0.005);
}

static double two_by_two(int x, int y) { return 0.2 + 0.2 * (x >= 8) + 0.4 * (y >= 8); }

// Which half of the image each half unit from -2 to 2 shows, or -1 for neither.
static const int HALVES[][8] = {[WRAP_REPEAT] = {0, 1, 0, 1, 0, 1, 0, 1},
                                [WRAP_CLAMP] = {0, 0, 0, 0, 0, 1, 1, 1},
                                [WRAP_MIRROR] = {0, 1, 1, 0, 0, 1, 1, 0},
                                [WRAP_MIRROR_ONCE] = {1, 1, 1, 0, 0, 1, 1, 1},
                                [WRAP_BORDER] = {-1, -1, -1, -1, 0, 1, -1, -1}};

TEST(every_filter_wraps_each_axis_in_its_own_way) {
    Stage *stage = stage_create(work, 56, 56);
    stage_look_flat(stage);
    TextureMap *map = &stage_add_quad(stage, 56, 0, WHITE)->maps[MAP_COLOR];
    *map = (TextureMap){texture_of(stage, 16, 16, two_by_two, true), .transform = {{4, 0, -2}, {0, 4, -2}}};
    for (map->filter = 0; map->filter <= FILTER_EWA; map->filter++)
        for (map->wrap_u = 0; map->wrap_u <= WRAP_BORDER; map->wrap_u++) {
            map->wrap_v = (map->wrap_u + 1) % COUNT_OF(HALVES);
            Picture picture = stage_draw(stage);
            for (int i = 0; i < 64; i++) {
                int x = HALVES[map->wrap_u][i % 8], y = HALVES[map->wrap_v][i / 8];
                assert_near(linear_at(&picture, i % 8 * 7 + 3, i / 8 * 7 + 3),
                            x < 0 || y < 0 ? 0 : two_by_two(8 * x, 8 * y), 0.01);
            }
        }
}

static double ramp(int x, int y) { return (8.0 * x + 4.0 * y) / 255; }

TEST(a_ramp_in_a_bump_map_is_lit_as_that_slope) {
    Stage *stage = stage_create(work, 32, 32);
    stage_look_flat(stage);
    Material *m = stage_add_quad(stage, 32, 0, WHITE);
    m->shading = SHADING_LAMBERT, m->bump_scale = 1;
    m->maps[MAP_BUMP].texture = texture_of(stage, 16, 16, ramp, false);
    Vec3 toward = {-0.6, 0.3, 0.7}, normal = vec3_unit((Vec3){-8.0 * 16 / 255, 4.0 * 16 / 255, 1});
    stage_add_light(stage, LIGHT_DIRECTIONAL, vec3_scale(toward, -1), 1);
    for (Filter filter = 0; filter <= FILTER_EWA; filter++) {
        m->maps[MAP_BUMP].filter = filter;
        Picture picture = stage_draw(stage);
        assert_near(linear_at(&picture, 15, 17), vec3_dot(normal, vec3_unit(toward)), 0.01);
    }
}

TEST(a_phong_mirror_shows_the_environment_in_the_mirror_direction) {
    float light[32 * 16 * 3];
    for (size_t i = 0; i < COUNT_OF(light); i++) {
        size_t row = i / 3 / 32;
        light[i] = 0.5 + 0.4 * cos(M_PI * (row + 0.5) / 16);
    }
    Stage *stage = stage_create(work, 41, 41);
    stage_look_flat(stage);
    stage->scene.environment =
        environment_create(&(HdrImage){32, 16, light}, ENVIRONMENT_EQUIRECTANGULAR, work);
    Material *m = stage_add_shape(stage, SHAPE_SPHERE, (Vec3){0, 0, 0}, (Vec3){40, 40, 40}, rgb_grey(0));
    m->shading = SHADING_PHONG, m->reflectivity = 0.5f;
    Picture picture = stage_draw(stage);
    for (int y = 4; y < 37; y++) {
        double up = (20 - y) / 20.0;
        assert_near(linear_at(&picture, 20, y), 0.5 * (0.5 + 0.4 * 2 * up * sqrt(1 - up * up)), 0.01);
    }
}

TEST(any_footprint_gives_the_same_bytes_on_every_instruction_set) {
    Random random = {5};
    TaskContext other = {work->arena, threads_for_test(work->arena, 3), ISA_BASELINE};
    for (int round = 0; round < 30; round++) {
        Stage *stage = stage_create(work, 21, 19);
        Material *m = stage_add_shape(stage, SHAPE_SPHERE, (Vec3){0, 0, 0}, (Vec3){1, 1, 1}, WHITE);
        stage_add_light(stage, LIGHT_DIRECTIONAL, (Vec3){0, -1, -1}, 1);
        TextureMap *map = &m->maps[round % 2 ? MAP_BUMP : MAP_COLOR];
        *map = (TextureMap){texture_of(stage, 1 + round * 3, 1 + round % 7 * 5, checker, true),
                            FILTER_BICUBIC + round % 3, .wrap_u = random_bits(&random) % 5,
                            .wrap_v = random_bits(&random) % 5};
        int digits = round % 5 * (round / 10 + 1) - 1;
        for (int i = 0; i < 6; i++)
            map->transform[i / 3][i % 3] = random_between(&random, -1, 1) * pow(10, digits);
        Picture a = stage_draw(stage), b = stage_draw_with(stage, &other);
        assert_int_equal(pictures_differ_by(&a, &b), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_receding_checkerboard_ranks_the_filters),
        cmocka_unit_test(bicubic_follows_a_parabola_between_its_texels),
        cmocka_unit_test(every_filter_wraps_each_axis_in_its_own_way),
        cmocka_unit_test(a_ramp_in_a_bump_map_is_lit_as_that_slope),
        cmocka_unit_test(a_phong_mirror_shows_the_environment_in_the_mirror_direction),
        cmocka_unit_test(any_footprint_gives_the_same_bytes_on_every_instruction_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
