// Shadow maps and the ground, against rays traced to a box.
#include "tests/support/stage.h"

static const Rgb WHITE = {1, 1, 1};
static const Box BOX = {{-0.5, 0, -0.5}, {0.5, 1, 0.5}};

// The distance at which a ray enters the box grown by `margin`, and the normal there; INFINITY if it misses.
static double enter_box(Vec3 origin, Vec3 direction, double margin, Vec3 *normal) {
    double from[3] = {origin.x, origin.y - 0.5, origin.z}, along[3] = {direction.x, direction.y, direction.z};
    double enter = -INFINITY, leave = INFINITY;
    for (int k = 0; k < 3; k++) {
        double sign = along[k] < 0 ? 1 : -1, near = (sign * (0.5 + margin) - from[k]) / along[k];
        if (near > enter)
            enter = near, *normal = (Vec3){sign * (k == 0), sign * (k == 1), sign * (k == 2)};
        leave = fmin(leave, (-sign * (0.5 + margin) - from[k]) / along[k]);
    }
    return enter < leave && leave > 0 ? enter : INFINITY;
}

static Vec3 sun_at(double elevation, double azimuth) {
    return (Vec3){cos(radians(elevation)) * sin(radians(azimuth)), sin(radians(elevation)),
                  cos(radians(elevation)) * cos(radians(azimuth))};
}

static Material *add_box_and_sun(Stage *stage, Vec3 sun, float intensity) {
    stage_add_light(stage, LIGHT_DIRECTIONAL, vec3_scale(sun, -1), intensity)->shadow.enabled = true;
    return stage_add_shape(stage, SHAPE_BOX, box_centre(BOX), box_size(BOX), WHITE);
}

// NAN within `doubt` of an edge of the shadow or of the box.
static double traced_light(const Stage *stage, Vec3 sun, int x, int y, double doubt) {
    Vec3 eye = stage->scene.camera.position, sight = stage_sight(stage, x + 0.5, y + 0.5), outer, inner;
    double to_outer = enter_box(eye, sight, 1e-3, &outer), to_inner = enter_box(eye, sight, -1e-3, &inner);
    Vec3 point = vec3_add(eye, vec3_scale(sight, isinf(to_outer) ? -eye.y / sight.y : to_outer));
    if (isinf(to_outer) != isinf(to_inner) ||
        (!isinf(to_outer) && (vec3_dot(outer, inner) < 1 || point.y < doubt)))
        return NAN;
    if (!isinf(to_outer))
        return fmax(vec3_dot(outer, sun), 0);
    bool shadowed = !isinf(enter_box(point, sun, doubt, &outer));
    return shadowed == !isinf(enter_box(point, sun, -doubt, &inner)) ? (shadowed ? 0 : sun.y) : NAN;
}

// With a slab for a floor, the floor is in the map too, and could shadow itself.
TEST(a_box_on_a_floor_has_its_shadow_and_no_speckle_from_noon_to_a_low_sun) {
    for (int round = 0; round < 12; round++) {
        TaskContext own = context_with_arena(work, arena_create(NULL));
        Stage *stage = stage_create(&own, 160, 120);
        stage_look(stage, (Vec3){2.5, 4, 3}, (Vec3){0, 0.3, 0}, 35);
        Vec3 sun = sun_at((double[]){90, 70, 45, 25, 10, 5}[round / 2], -70 - 23 * round);
        float intensity = 0.8 / fmax(sun.y, 0.3);
        add_box_and_sun(stage, sun, intensity);
        stage->lights[0].shadow.resolution = round % 2 ? 1024 : 0;
        stage_add_shape(stage, round % 2 ? SHAPE_BOX : SHAPE_PLANE, (Vec3){0, round % 2 ? -0.05 : 0, 0},
                        (Vec3){16, 0.1, 16}, WHITE);
        Picture picture = stage_draw(stage);
        int dark = 0, judged = 0;
        for (int i = 0; i < 160 * 120; i++) {
            double expected = traced_light(stage, sun, i % 160, i / 160, round % 2 ? 0.025 : 0.006);
            if (isnan(expected))
                continue;
            const uint8_t *pixel = pixel_at(&picture, i % 160, i / 160);
            assert_near(pixel[0], 255 * srgb_encode(fmin(expected * intensity, 1)), 1);
            judged++, dark += expected == 0;
        }
        assert_true(judged > 160 * 120 * 0.95 && dark > 300);
        arena_destroy(own.arena);
    }
}

TEST(no_light_leaks_in_where_the_box_meets_the_floor) {
    for (int round = 0; round < 4; round++) {
        Stage *stage = stage_create(work, 64, 64);
        stage_look(stage, (Vec3){0, 0.5, 1.2}, (Vec3){0, 0, 0.5}, 4);
        add_box_and_sun(stage, sun_at((double[]){80, 45, 20, 5}[round], 180), 5);
        stage_add_shape(stage, SHAPE_BOX, (Vec3){0, -0.05, 0}, (Vec3){10, 0.1, 10}, WHITE);
        Picture picture = stage_draw(stage);
        for (int i = 0; i < 64 * 64; i++)
            assert_int_equal(pixel_at(&picture, i % 64, i / 64)[0], 0);
    }
}

TEST(a_convex_shape_does_not_shadow_itself) {
    for (int round = 0; round < 6; round++) {
        Stage *stage = stage_create(work, 128, 128);
        stage_add_shape(stage, round % 2 ? SHAPE_SPHERE : SHAPE_CYLINDER, (Vec3){0, 0, 0}, (Vec3){1, 1, 1},
                        WHITE);
        Light *sun =
            stage_add_light(stage, LIGHT_DIRECTIONAL, vec3_scale(sun_at(15 * round + 5, 100), -1), 1);
        Picture plain = stage_draw(stage);
        sun->shadow.enabled = true;
        Picture shadowed = stage_draw(stage);
        assert_int_equal(shadowed.shadow_maps, 1);
        for (int i = 0; i < 128 * 128; i++)
            assert_near(linear_at(&shadowed, i % 128, i / 128), linear_at(&plain, i % 128, i / 128), 0.015);
    }
}

TEST(translucent_things_cast_lighter_shadows_and_receive_whole_ones) {
    for (int round = 0; round < 6; round++) {
        Stage *stage = stage_create(work, 96, 96);
        stage->scene.transparency = round % 3;
        stage->scene.antialias = ANTIALIAS_MSAA4;
        stage_look(stage, (Vec3){0, 6, 0.1}, (Vec3){0, 0, 0}, 40);
        Material *box = add_box_and_sun(stage, sun_at(45, 90), sqrtf(2));
        Material *floor = stage_add_shape(stage, SHAPE_PLANE, (Vec3){0, 0, 0}, (Vec3){9, 1, 9}, WHITE);
        material_set_opacity(round < 3 ? box : floor, 0.6f);
        Picture picture = stage_draw(stage);
        Vec3 shaded = stage_project(stage, (Vec3){-1.1, 0, 0}), lit = stage_project(stage, (Vec3){1.1, 0, 0});
        assert_near(linear_at(&picture, shaded.x, shaded.y), round < 3 ? 0.4 : 0, 0.005);
        assert_near(linear_at(&picture, lit.x, lit.y), round < 3 ? 1 : 0.6, 0.005);
    }
}

TEST(the_ground_shows_only_shadow_and_none_at_the_border) {
    for (int round = 0; round < 2; round++) {
        Stage *stage = stage_create(work, 120, 120);
        stage->scene.background = BACKGROUND_TRANSPARENT;
        stage->scene.ground = true;
        stage_look(stage, (Vec3){0, 7, 0.1}, (Vec3){0, 0, 0}, 40);
        // The floor gets 0.6 from the sun and 0.4 from all around.
        Vec3 sun = sun_at(round ? 10 : 40, 90);
        add_box_and_sun(stage, sun, 0.6 / sun.y);
        stage_add_light(stage, LIGHT_AMBIENT, sun, 0.4f);
        Picture picture = stage_draw(stage);
        Vec3 shaded = stage_project(stage, (Vec3){-1.3, 0, 0}), lit = stage_project(stage, (Vec3){1.5, 0, 0}),
             foot = stage_project(stage, (Vec3){0.62, 0, 0});
        assert_pixel(&picture, shaded.x, shaded.y, 0, 0, 0, 0);
        assert_near(pixel_at(&picture, shaded.x, shaded.y)[3], 0.6 * 255, 3);
        assert_near(pixel_at(&picture, lit.x, lit.y)[3], 0, 1);
        assert_in_range(pixel_at(&picture, foot.x, foot.y)[3], 5, 0.4 * 255);
        for (int i = 0; i < 120; i++)
            assert_int_equal(pixel_at(&picture, 0, i)[3] | pixel_at(&picture, 119, i)[3] |
                                 pixel_at(&picture, i, 0)[3] | pixel_at(&picture, i, 119)[3],
                             0);
    }
}

TEST(the_ground_shows_the_spreading_shadow_of_a_point_light) {
    Stage *stage = stage_create(work, 120, 120);
    stage->scene.background = BACKGROUND_TRANSPARENT;
    stage->scene.ground = true;
    stage_look(stage, (Vec3){0, 9, 0.1}, (Vec3){0, 0, 0}, 40);
    stage_add_shape(stage, SHAPE_BOX, box_centre(BOX), box_size(BOX), WHITE);
    Vec3 lamp = {1.5, 2.5, 0.6}, normal;
    stage_add_light(stage, LIGHT_POINT, lamp, 9)->shadow.enabled = true;
    Picture picture = stage_draw(stage);
    int dark = 0;
    for (int i = 0; i < 120 * 120; i++) {
        int x = i % 120, y = i / 120;
        Vec3 eye = stage->scene.camera.position, sight = stage_sight(stage, x + 0.5, y + 0.5);
        Vec3 point = vec3_add(eye, vec3_scale(sight, -eye.y / sight.y)), toward = vec3_sub(lamp, point);
        bool shadowed = !isinf(enter_box(point, toward, 0.08, &normal));
        if (!isinf(enter_box(eye, sight, 0.01, &normal)) ||
            shadowed == !!isinf(enter_box(point, toward, -0.08, &normal)))
            continue;
        assert_near(pixel_at(&picture, x, y)[3], 255 * shadowed, 6);
        dark += shadowed;
    }
    assert_true(dark > 300);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_on_a_floor_has_its_shadow_and_no_speckle_from_noon_to_a_low_sun),
        cmocka_unit_test(no_light_leaks_in_where_the_box_meets_the_floor),
        cmocka_unit_test(a_convex_shape_does_not_shadow_itself),
        cmocka_unit_test(translucent_things_cast_lighter_shadows_and_receive_whole_ones),
        cmocka_unit_test(the_ground_shows_only_shadow_and_none_at_the_border),
        cmocka_unit_test(the_ground_shows_the_spreading_shadow_of_a_point_light),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
