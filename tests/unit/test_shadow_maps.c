// Each filter and each kind of light, against shadows worked out by hand.
#include "tests/support/stage.h"

static const Rgb WHITE = {1, 1, 1};
static const Vec3 ORIGIN = {0, 0, 0}, DOWN = {0, -1, 0};
static const LightType LAMPS[] = {LIGHT_DIRECTIONAL, LIGHT_SPOT, LIGHT_POINT};
enum { FILTERS = 4, LAMP_HEIGHT = 8 };

// A floor under a lamp, seen from so low that whatever faces up from above the camera is not in the picture.
static Stage *floor_under_lamp(const TaskContext *work, int width, int height, LightType type,
                               ShadowFilter filter) {
    Stage *stage = stage_create(work, width, height);
    stage_look(stage, (Vec3){0, 0.4, 0}, ORIGIN, 120);
    stage->scene.camera.up = (Vec3){0, 0, -1};
    stage_add_shape(stage, SHAPE_PLANE, ORIGIN, (Vec3){40, 1, 40}, WHITE);
    bool sun = type == LIGHT_DIRECTIONAL;
    Light *light = stage_add_light(stage, type, sun ? DOWN : (Vec3){0, LAMP_HEIGHT, 0},
                                   sun ? 1 : LAMP_HEIGHT * LAMP_HEIGHT);
    light->direction = DOWN, light->inner_angle = 40, light->outer_angle = 45;
    light->shadow = (Shadow){.enabled = true, .resolution = 128, .filter = filter};
    return stage;
}

// It covers the side of negative x.
static Material *add_roof(Stage *stage, double height) {
    return stage_add_shape(stage, SHAPE_PLANE, (Vec3){-2, height, 0}, (Vec3){4, 1, 4}, WHITE);
}

static Vec3 floor_point(const Stage *stage, int x, int y) {
    Vec3 eye = stage->scene.camera.position, sight = stage_sight(stage, x + 0.5, y + 0.5);
    return vec3_add(eye, vec3_scale(sight, -eye.y / sight.y));
}

// With the first light's shadows and without.
typedef struct Both {
    Picture shadowed, plain;
} Both;

static Both draw_both(Stage *stage) {
    Both both = {.shadowed = stage_draw(stage)};
    stage->lights[0].shadow.enabled = false;
    both.plain = stage_draw(stage);
    stage->lights[0].shadow.enabled = true;
    return both;
}

static double share_lit(const Both *both, int x, int y) {
    return linear_at(&both->shadowed, x, y) / linear_at(&both->plain, x, y);
}

TEST(solid_cut_out_and_translucent_casters_work_with_every_light_and_filter) {
    const uint8_t left_half[] = {255, 255, 255, 255, 255, 255, 255, 0};
    for (int round = 0; round < 3 * FILTERS * 3; round++) {
        int kind = round / (3 * FILTERS);
        Stage *stage = floor_under_lamp(work, 16, 16, LAMPS[round % 3], round / 3 % FILTERS);
        Material *roof = add_roof(stage, 1);
        if (kind == 1) {
            stage->instances[1].to_world.m[0][3] = 0;
            roof->alpha_mode = ALPHA_MASK;
            roof->maps[MAP_COLOR].texture = stage_texture(stage, 2, 1, left_half);
        } else if (kind == 2) {
            material_set_opacity(roof, 0.6f);
        }
        Both both = draw_both(stage);
        assert_near(share_lit(&both, 2, 8), kind == 2 ? 0.4 : 0, 0.01);
        assert_near(share_lit(&both, 13, 8), 1, 0);
    }
}

TEST(filters_soften_an_edge_by_their_own_width_and_leave_it_in_place) {
    const double least[] = {[SHADOW_HARD] = 0, [SHADOW_PCF] = 1.8, [SHADOW_POISSON] = 5},
                 most[] = {[SHADOW_HARD] = 0, [SHADOW_PCF] = 2.2, [SHADOW_POISSON] = 8};
    for (ShadowFilter filter = 0; filter < SHADOW_PCSS; filter++) {
        Stage *stage = floor_under_lamp(work, 256, 256, LIGHT_DIRECTIONAL, filter);
        stage_add_shape(stage, SHAPE_PLANE, (Vec3){0, 1, 0}, (Vec3){0.8, 1, 0.8}, WHITE);
        stage->lights[0].shadow = (Shadow){true, 32, filter, 1};
        double texel = 0.8 / 20, pixel = floor_point(stage, 1, 0).x - floor_point(stage, 0, 0).x;
        Picture picture = stage_draw(stage);
        double soft = 0, dark = 0;
        for (int x = 0; x < 128; x++) {
            double light = linear_at(&picture, x, 128);
            soft += (light > 0 && light < 1) * pixel / texel, dark += (1 - light) * pixel;
        }
        assert_true(soft >= least[filter] && soft <= most[filter]);
        assert_near(dark, 0.4, pixel);
    }
}

// The share of a disc of radius 1 that lies before a straight edge.
static double disc_before(double edge) {
    edge = CLAMP(edge, -1, 1);
    return 0.5 + (edge * sqrt(1 - edge * edge) + asin(edge)) / M_PI;
}

TEST(the_pcss_penumbra_is_that_of_a_disc_and_widens_with_the_gap_and_the_size) {
    for (int round = 0; round < 9; round++) {
        LightType type = LAMPS[round % 3];
        double gap = round < 3 ? 0.6 : 2.4, factor = round < 6 ? 1 : 1.8;
        Stage *stage = floor_under_lamp(work, 32, 32, type, SHADOW_PCSS);
        add_roof(stage, gap);
        double size = stage->lights[0].size = factor * (type == LIGHT_DIRECTIONAL ? 12 : 1.2);
        stage->lights[0].shadow.resolution = 256;
        double radius =
            type == LIGHT_DIRECTIONAL ? gap * tan(radians(size / 2)) : size / 2 * gap / (LAMP_HEIGHT - gap);
        Both both = draw_both(stage);
        for (int x = 0; x < 32; x++) {
            double mean = 0;
            for (int y = 0; y < 32; y++)
                mean += share_lit(&both, x, y) / 32;
            assert_near(mean, disc_before(floor_point(stage, x, 0).x / radius), 0.04);
        }
    }
}

// How near a segment comes to the nearest ball's centre.
static double nearest_miss(Vec3 from, Vec3 to, const Vec3 *balls, int count) {
    double nearest = INFINITY;
    Vec3 along = vec3_sub(to, from);
    for (int i = 0; i < count; i++) {
        double t = vec3_dot(vec3_sub(balls[i], from), along) / vec3_dot(along, along);
        nearest =
            fmin(nearest, vec3_length(vec3_sub(vec3_add(from, vec3_scale(along, CLAMP(t, 0, 1))), balls[i])));
    }
    return nearest;
}

static Vec3 random_direction(Random *random) {
    return vec3_unit(
        (Vec3){random_between(random, -1, 1), random_between(random, -1, 1), random_between(random, -1, 1)});
}

// The wall is thick, so it is in the maps too, and could shadow itself.
TEST(point_and_wide_spot_lights_shadow_a_wall_in_every_direction_without_seams) {
    enum { BALLS = 5, SIDE = 48 };
    const Vec3 turns[] = {{0, 0, 0},  {180, 0, 0}, {90, 0, 0}, {-90, 0, 0},
                          {0, 0, 90}, {0, 0, -90}, {40, 0, 35}};
    Random random = {7};
    for (int round = 0; round < 14; round++) {
        Stage *stage = stage_create(work, SIDE, SIDE);
        Affine turn = affine_rotation(turns[round % 7]);
        Vec3 up = affine_column(&turn, 1), eye = vec3_scale(up, 6), lamp = vec3_scale(up, 2), balls[BALLS];
        stage_look(stage, eye, ORIGIN, 70);
        stage->scene.camera.up = affine_column(&turn, 2);
        stage_add_shape(stage, SHAPE_BOX, (Vec3){0, -0.5, 0}, (Vec3){20, 1, 20}, WHITE);
        stage->instances[0].to_world = affine_multiply(&turn, &stage->instances[0].to_world);
        for (int i = 0; i < BALLS; i++) {
            balls[i] = vec3_add(lamp, vec3_scale(vec3_unit(vec3_sub(random_direction(&random), up)), 1.2));
            stage_add_shape(stage, SHAPE_SPHERE, balls[i], (Vec3){0.6, 0.6, 0.6}, WHITE);
        }
        Light *light = stage_add_light(stage, round < 7 ? LIGHT_POINT : LIGHT_SPOT, lamp, 4);
        light->direction = vec3_scale(up, -1), light->inner_angle = 80, light->outer_angle = 85;
        light->shadow = (Shadow){.enabled = true, .resolution = 256, .filter = round % 3};
        Both both = draw_both(stage);
        int dark = 0;
        for (int i = 0; i < SIDE * SIDE; i++) {
            int x = i % SIDE, y = i / SIDE;
            Vec3 sight = stage_sight(stage, x + 0.5, y + 0.5),
                 point = vec3_add(eye, vec3_scale(sight, -6 / vec3_dot(sight, up)));
            double miss = nearest_miss(point, lamp, balls, BALLS);
            if (nearest_miss(point, eye, balls, BALLS) < 0.31 || fabs(miss - 0.3) < 0.07)
                continue;
            assert_near(share_lit(&both, x, y), miss > 0.3, 0);
            dark += miss < 0.3;
        }
        assert_true(dark > 20);
    }
}

TEST(no_light_or_filter_makes_a_convex_shape_shadow_itself) {
    Random random = {3};
    for (int round = 0; round < 3 * FILTERS; round++) {
        Stage *stage = stage_create(work, 64, 64);
        stage_add_shape(
            stage, (Shape[]){SHAPE_SPHERE, SHAPE_CYLINDER, SHAPE_BOX, SHAPE_CONE}[(round + round / 4) % 4],
            ORIGIN, (Vec3){1, 1, 1}, WHITE);
        LightType type = LAMPS[round % 3];
        Vec3 from = vec3_add(random_direction(&random), (Vec3){0.3, 0.5, 1.2});
        Light *light = stage_add_light(stage, type,
                                       vec3_scale(vec3_unit(from), type == LIGHT_DIRECTIONAL ? -1 : 1.5), 1);
        light->direction = vec3_scale(from, -1), light->outer_angle = 50;
        light->shadow = (Shadow){.enabled = true, .filter = round / 3};
        Both both = draw_both(stage);
        assert_true(both.shadowed.shadow_maps > 0);
        for (int i = 0; i < 64 * 64; i++)
            assert_near(linear_at(&both.shadowed, i % 64, i / 64), linear_at(&both.plain, i % 64, i / 64),
                        0.015);
    }
}

// Strips run overhead toward the horizon, and the middle one shadows the floor from x = 0 to 1.
static Stage *floor_to_the_horizon(const TaskContext *work) {
    Stage *stage = floor_under_lamp(work, 160, 160, LIGHT_DIRECTIONAL, SHADOW_PCF);
    stage_look(stage, (Vec3){0.3, 1, 0}, (Vec3){0.3, 0, -3}, 45);
    stage->scene.camera.up = (Vec3){0, 1, 0};
    stage->instances[0].to_world = affine_scaling((Vec3){8000, 1, 8000});
    stage->lights[0].shadow.resolution = 0;
    for (int i = -1; i <= 1; i++)
        stage_add_shape(stage, SHAPE_PLANE, (Vec3){0.5 + 700 * i, 2, -1000}, (Vec3){1, 1, 2000}, WHITE);
    return stage;
}

// Of the pixels within 30 units that are more than three from the shadow's edge.
static int count_wrong(const Stage *stage, const Picture *picture) {
    int wrong = 0;
    for (int y = 0; y < 160; y++)
        for (int x = 0; x < 160; x++) {
            Vec3 p = floor_point(stage, x, y);
            double doubt = floor_point(stage, x + 3, y).x - p.x;
            if (p.z < 0 && p.z > -30 && fabs(p.x) > doubt && fabs(p.x - 1) > doubt)
                wrong += fabs(linear_at(picture, x, y) - (p.x < 0 || p.x > 1)) > 0.01;
        }
    return wrong;
}

TEST(a_deep_view_gets_cascades_and_crisp_shadows_unless_one_map_is_asked_for) {
    Stage *stage = floor_to_the_horizon(work);
    Picture chosen = stage_draw(stage);
    assert_in_range(chosen.shadow_maps, 3, 6);
    assert_int_equal(count_wrong(stage, &chosen), 0);
    for (int count = 1; count <= SHADOW_MAX_CASCADES; count += 7) {
        stage->lights[0].shadow.cascades = count;
        Picture asked = stage_draw(stage);
        assert_int_equal(asked.shadow_maps, count);
        assert_true(count == 1 ? count_wrong(stage, &asked) > 1000 : count_wrong(stage, &asked) == 0);
    }
}

TEST(cascades_show_in_order_and_fade_into_each_other) {
    Stage *stage = floor_to_the_horizon(work);
    stage->scene.explain = EXPLAIN_CASCADES;
    stage->lights[0].shadow.cascades = 4;
    Picture picture = stage_draw(stage);
    assert_pixel(&picture, 0, 159, 255, 137, 137, 1);
    int between = 0, y = 159;
    for (; y > 0 && pixel_at(&picture, 0, y)[1] < 255; y--) {
        const uint8_t *pixel = pixel_at(&picture, 0, y);
        assert_near(srgb_decode(pixel[0] / 255.0) + srgb_decode(pixel[1] / 255.0), 1.25, 0.01);
        between += pixel[0] < 255;
    }
    assert_pixel(&picture, 0, y, 137, 255, 137, 1);
    assert_true(between >= 2);
}

TEST(a_map_is_shown_white_where_nearest_and_black_where_empty) {
    for (int round = 0; round < 2; round++) {
        Stage *stage = floor_under_lamp(work, 64, 64, LIGHT_POINT, SHADOW_PCF);
        stage->scene.explain = EXPLAIN_SHADOW_MAP, stage->scene.explained_light = 1;
        *stage_add_light(stage, LIGHT_SPOT, ORIGIN, 1) = stage->lights[0];
        stage->lights[1].type = LAMPS[round];
        for (int i = 0; i < 3; i++)
            stage_add_shape(stage, SHAPE_PLANE, (Vec3){0.3 * (i - 1), 3 - i, 0}, (Vec3){0.1, 1, 0.5}, WHITE);
        Picture picture = stage_draw(stage);
        int greys[8] = {}, count = 1;
        for (int x = 0; x < 64 && count < 8; x++)
            if (pixel_at(&picture, x, 32)[0] != greys[count - 1])
                greys[count++] = pixel_at(&picture, x, 32)[0];

        assert_int_equal(count, 7);
        assert_int_equal(greys[3], 153);
        assert_int_equal(MAX(greys[1], greys[5]), 255);
        assert_int_equal(MIN(greys[1], greys[5]), 51);
        assert_int_equal(greys[2] | greys[4] | greys[6], 0);
    }
}

TEST(a_lamp_shines_out_of_its_bulb_but_not_out_of_a_room) {
    for (int room = 0; room < 2; room++) {
        Stage *stage = floor_under_lamp(work, 8, 8, LIGHT_POINT, SHADOW_PCF);
        stage_add_shape(stage, SHAPE_BOX, (Vec3){0, LAMP_HEIGHT, 0}, (Vec3){1, 1, 1}, WHITE)->double_sided =
            room;
        Both both = draw_both(stage);
        assert_near(share_lit(&both, 4, 4), !room, 0);
    }
}

TEST(many_lights_share_the_memory_of_a_few) {
    Stage *stage = floor_under_lamp(work, 8, 8, LIGHT_SPOT, SHADOW_PCF);
    add_roof(stage, 1);
    stage->lights[0].shadow.resolution = 0, stage->lights[0].intensity /= 32;
    uint64_t one = stage_draw(stage).shadow_texels;
    for (int i = 1; i < 32; i++)
        *stage_add_light(stage, LIGHT_SPOT, ORIGIN, 1) = stage->lights[0];
    Picture picture = stage_draw(stage);
    assert_int_equal(picture.shadow_maps, 32);
    assert_true(picture.shadow_texels <= 8 * one);
    assert_near(linear_at(&picture, 1, 4), 0, 0);
    assert_near(linear_at(&picture, 6, 4), 1, 0.02);
}

TEST(bytes_depend_on_neither_threads_nor_instruction_set) {
    Random random = {11};
    for (int round = 0; round < 3 * FILTERS; round++) {
        Stage *stage = floor_under_lamp(work, 70, 50, LAMPS[round % 3], round / 3);
        stage_look(stage, (Vec3){2, 2, 4}, ORIGIN, 50);
        stage->scene.antialias = ANTIALIAS_MSAA4;
        stage->lights[0].position.y = 2, stage->lights[0].intensity = 2, stage->lights[0].shadow.cascades = 3;
        for (int i = 0; i < 4; i++) {
            Vec3 at = vec3_add(random_direction(&random), (Vec3){0, 0.7, 0});
            material_set_opacity(stage_add_shape(stage, SHAPE_CONE, at, (Vec3){1, 1, 1}, WHITE),
                                 i < round % 2 ? 0.5f : 1);
        }
        Picture one = stage_draw(stage),
                other = stage_draw_with(
                    stage, &(TaskContext){work->arena, threads_for_test(work->arena, 3), ISA_BASELINE});
        assert_true(one.shadow_maps > 0);
        assert_int_equal(pictures_differ_by(&one, &other), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solid_cut_out_and_translucent_casters_work_with_every_light_and_filter),
        cmocka_unit_test(filters_soften_an_edge_by_their_own_width_and_leave_it_in_place),
        cmocka_unit_test(the_pcss_penumbra_is_that_of_a_disc_and_widens_with_the_gap_and_the_size),
        cmocka_unit_test(point_and_wide_spot_lights_shadow_a_wall_in_every_direction_without_seams),
        cmocka_unit_test(no_light_or_filter_makes_a_convex_shape_shadow_itself),
        cmocka_unit_test(a_deep_view_gets_cascades_and_crisp_shadows_unless_one_map_is_asked_for),
        cmocka_unit_test(cascades_show_in_order_and_fade_into_each_other),
        cmocka_unit_test(a_map_is_shown_white_where_nearest_and_black_where_empty),
        cmocka_unit_test(a_lamp_shines_out_of_its_bulb_but_not_out_of_a_room),
        cmocka_unit_test(many_lights_share_the_memory_of_a_few),
        cmocka_unit_test(bytes_depend_on_neither_threads_nor_instruction_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
