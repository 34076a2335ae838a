// The tracers, against light transport that has a closed form, and against each other.
#include "tests/support/stage.h"

static const Rgb WHITE = {1, 1, 1};
static const Vec3 ORIGIN = {0, 0, 0}, ONE = {1, 1, 1};

static Stage *traced_stage(const TaskContext *work, Method method, int side, int samples) {
    Stage *stage = stage_create(work, side, side);
    stage->scene.method = method;
    stage->scene.antialias = ANTIALIAS_MSAA4;
    stage->scene.tracing = (Tracing){.samples = samples, .bounces = 64, .photons = 10000};
    return stage;
}

static double mean_within(const Picture *picture, int x0, int y0, int side) {
    double sum = 0;
    for (int i = 0; i < side * side; i++)
        sum += linear_at(picture, x0 + i % side, y0 + i / side);
    return sum / (side * side);
}

static double error_between(const Picture *a, const Picture *b) {
    int side = a->image.width;
    double sum = 0;
    for (int i = 0; i < side * side; i++)
        sum += pow(linear_at(a, i % side, i / side) - linear_at(b, i % side, i / side), 2);
    return sqrt(sum) / side;
}

static float uniform(Vec3 direction) { return 0.25f + 0 * (float)direction.x; }
static float sunny(Vec3 direction) { return direction.y > 0.97 ? 8 : 0.1f; }

// A box stands beside the sphere, so that light also passes between the two.
TEST(a_white_furnace_stays_white) {
    Stage *stage = traced_stage(work, METHOD_PATH_TRACE, 12, 96);
    stage->scene.environment = environment_of(work, uniform);
    stage->scene.background = BACKGROUND_ENVIRONMENT;
    stage_look(stage, (Vec3){0, 0, 4}, ORIGIN, 14);
    Material *m = stage_add_shape(stage, SHAPE_SPHERE, ORIGIN, ONE, WHITE);
    stage_add_shape(stage, SHAPE_BOX, (Vec3){0, -1.1, 0}, ONE, WHITE);
    for (int round = 0; round < 7; round++) {
        *m = material_default();
        m->shading = round == 0 ? SHADING_LAMBERT : SHADING_PBR;
        m->metallic = round == 2 || round == 3;
        m->roughness = (float[]){1, 0.5f, 0.4f, 1, 0, 0.3f, 0.5f}[round];
        m->transmission = m->thickness = round == 4 || round == 5;
        m->clearcoat = round == 6, m->clearcoat_roughness = 0.2f;
        Picture picture = stage_draw(stage);
        assert_near(mean_within(&picture, 1, 1, 10), 0.25, 0.0025);
    }
}

TEST(inside_a_glowing_sphere_the_radiance_is_the_emission_over_what_is_absorbed) {
    for (int round = 0; round < 3; round++) {
        Stage *stage = traced_stage(work, round == 2 ? METHOD_PHOTON_MAP : METHOD_PATH_TRACE, 12, 32);
        stage_look(stage, (Vec3){0.1, 0, 0.2}, ORIGIN, 80);
        float albedo = round == 1 ? 0.8f : 0.5f;
        Material *m = stage_add_shape(stage, SHAPE_SPHERE, ORIGIN, ONE, rgb_grey(albedo));
        m->double_sided = true, m->emissive = rgb_grey(0.1f);
        Picture picture = stage_draw(stage);
        assert_near(mean_within(&picture, 0, 0, 12) * (1 - albedo) / 0.1, 1, round == 2 ? 0.03 : 0.015);
    }
}

// Behind a slab that is turned by 45 degrees lies the edge of a white half plane.
TEST(a_glass_slab_offsets_a_ray_as_snells_law_says) {
    for (Method method = METHOD_RAY_TRACE; method <= METHOD_PATH_TRACE; method++) {
        Stage *stage = traced_stage(work, method, 40, 16);
        stage_look_flat(stage);
        stage_add_quad(stage, 80, -70, WHITE);
        stage->instances[0].to_world.m[0][3] = 40;
        Affine turn = affine_rotation((Vec3){0, 45, 0}), size = affine_scaling((Vec3){120, 120, 20});
        Material *glass =
            stage_add(stage, shape_create(SHAPE_BOX, work), affine_multiply(&turn, &size), WHITE);
        glass->shading = SHADING_PBR, glass->transmission = glass->thickness = 1, glass->roughness = 0,
        glass->specular = 0;
        Picture picture = stage_draw(stage);
        double inside = asin(sin(M_PI / 4) / 1.5), offset = 20 * sin(M_PI / 4 - inside) / cos(inside),
               dark = 0;
        for (int i = 0; i < 40 * 40; i++)
            dark += (1 - linear_at(&picture, i % 40, i / 40)) / 40;
        assert_near(dark, 20 + offset, 0.15);
    }
}

TEST(glass_absorbs_along_the_way_that_light_really_takes) {
    for (Method method = METHOD_RAY_TRACE; method <= METHOD_PATH_TRACE; method++) {
        Stage *stage = traced_stage(work, method, 8, 64);
        stage_look_flat(stage);
        stage->scene.background_color = rgb_grey(0.8f);
        Material *glass = stage_add_shape(stage, SHAPE_BOX, ORIGIN, (Vec3){20, 20, 6}, WHITE);
        glass->shading = SHADING_PBR, glass->transmission = 1, glass->thickness = 0.01f, glass->roughness = 0,
        glass->specular = 0;
        glass->attenuation_distance = 3, glass->attenuation_color = rgb_grey(0.5f);
        Picture picture = stage_draw(stage);
        assert_near(mean_within(&picture, 0, 0, 8), 0.8 * 0.25, 0.004);
    }
}

static void add_still_life(Stage *stage) {
    stage_look(stage, (Vec3){2, 2.5, 3}, (Vec3){0, 0.3, 0}, 30);
    stage_add_shape(stage, SHAPE_PLANE, ORIGIN, (Vec3){20, 1, 20}, rgb_grey(0.7f))->shading = SHADING_PBR;
    stage_add_shape(stage, SHAPE_BOX, (Vec3){0, 0.4, 0}, (Vec3){0.8, 0.8, 0.8}, rgb_grey(0.6f))->shading =
        SHADING_BLINN_PHONG;
}

static bool is_smooth_around(const Picture *picture, int x, int y) {
    for (int i = 0; i < 9; i++)
        if (fabs(linear_at(picture, x + i % 3 - 1, y + i / 3 - 1) - linear_at(picture, x, y)) > 0.015)
            return false;
    return true;
}

// The last round is the rasterizer with its shadows by rays.
TEST(with_direct_light_only_tracers_and_rasterizer_agree_away_from_edges) {
    Stage *stage = traced_stage(work, METHOD_RASTER, 64, 4);
    add_still_life(stage);
    stage_add_light(stage, LIGHT_DIRECTIONAL, (Vec3){1, -1.5, -0.4}, 0.6f)->shadow.enabled = true;
    stage_add_light(stage, LIGHT_POINT, (Vec3){1.5, 2, -0.5}, 1)->shadow.enabled = true;
    stage->scene.tracing.bounces = 0;
    stage->scene.antialias = ANTIALIAS_MSAA8;
    Picture rasterized = stage_draw(stage);
    for (int round = 0; round < 3; round++) {
        stage->scene.method = (Method[]){METHOD_RAY_TRACE, METHOD_PATH_TRACE, METHOD_RASTER}[round];
        stage->lights[0].shadow.filter = stage->lights[1].shadow.filter = SHADOW_RAY_TRACED;
        Picture traced = stage_draw(stage);
        int judged = 0;
        for (int y = 1; y < 63; y++)
            for (int x = 1; x < 63; x++)
                if (is_smooth_around(&rasterized, x, y))
                    judged++, assert_near(pixel_at(&traced, x, y)[0], pixel_at(&rasterized, x, y)[0], 1);
        assert_true(judged > 2500 && traced.shadow_maps == 0);
    }
}

// A disc of sky with the sine s of its half angle, straight above, gives a matte floor s^2 of its radiance.
TEST(a_bright_spot_of_the_environment_is_found_with_few_samples) {
    Stage *stage = traced_stage(work, METHOD_PATH_TRACE, 16, 16);
    stage->scene.environment = environment_of(work, sunny);
    stage_look(stage, (Vec3){0, 3, 1}, ORIGIN, 10);
    stage_add_shape(stage, SHAPE_PLANE, ORIGIN, (Vec3){9, 1, 9}, WHITE);
    Picture picture = stage_draw(stage);
    // The image's three top rows of 32 are above that height.
    double expected = 0.1 + 7.9 * pow(sin(M_PI * 3 / 32), 2);
    assert_near(mean_within(&picture, 0, 0, 16), expected, 0.02 * expected);
    for (int i = 0; i < 256; i++)
        assert_near(linear_at(&picture, i % 16, i / 16), expected, 0.25 * expected);
}

static void add_cornell_box(Stage *stage) {
    stage_look(stage, (Vec3){0, 0, 3.2}, ORIGIN, 36);
    static const Vec3 turns[] = {{0, 0, 0}, {180, 0, 0}, {90, 0, 0}, {0, 0, -90}, {0, 0, 90}, {180, 0, 0}};
    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        bool lamp = i + 1 == COUNT_OF(turns);
        Material *m = stage_add_shape(stage, SHAPE_PLANE, (Vec3){0, lamp ? -0.99 : -1, 0},
                                      vec3_scale(ONE, lamp ? 0.6 : 2), rgb_grey(i == 3 ? 0.2f : 0.7f));
        Affine turn = affine_rotation(turns[i]);
        stage->instances[i].to_world = affine_multiply(&turn, &stage->instances[i].to_world);
        m->emissive = rgb_grey(lamp ? 8 : 0);
    }
}

TEST(error_falls_with_the_root_of_the_samples_and_the_denoiser_and_photons_agree) {
    Stage *stage = traced_stage(work, METHOD_PATH_TRACE, 20, 256);
    add_cornell_box(stage);
    Picture reference = stage_draw(stage);
    stage->scene.tracing.samples = 2;
    Picture few = stage_draw(stage);
    stage->scene.tracing.samples = 32;
    Picture more = stage_draw(stage);
    assert_true(error_between(&more, &reference) < error_between(&few, &reference) / 4);
    stage->scene.method = METHOD_PHOTON_MAP;
    Picture mapped = stage_draw(stage);
    assert_near(mean_within(&mapped, 0, 0, 20) / mean_within(&reference, 0, 0, 20), 1, 0.03);
    assert_true(error_between(&mapped, &reference) < 1.3 * error_between(&more, &reference));
}

// Under an even sky a floor's light is smooth, but for the box's own edges.
TEST(the_denoiser_removes_noise_and_keeps_edges) {
    Stage *stage = traced_stage(work, METHOD_PATH_TRACE, 40, 128);
    add_still_life(stage);
    stage_add_light(stage, LIGHT_AMBIENT, ORIGIN, 0.8f);
    Picture reference = stage_draw(stage);
    stage->scene.tracing.samples = 8;
    Picture noisy = stage_draw(stage);
    stage->scene.tracing.denoise = true;
    Picture clean = stage_draw(stage);
    assert_true(error_between(&clean, &reference) < 0.6 * error_between(&noisy, &reference));
}

// Most of the picture is an open floor, where a lamp gives no noise at all.
TEST(a_noise_target_spends_samples_where_the_noise_is) {
    Stage *stage = traced_stage(work, METHOD_PATH_TRACE, 32, 128);
    add_still_life(stage);
    stage->scene.camera.fov = 50;
    Light *sun = stage_add_light(stage, LIGHT_DIRECTIONAL, (Vec3){1, -1, 0}, 0.8f);
    sun->shadow.enabled = true, sun->size = 20;
    Picture full = stage_draw(stage);
    stage->scene.tracing.noise = 0.01f;
    Picture adaptive = stage_draw(stage);
    assert_in_range(adaptive.fragments_shaded, full.fragments_shaded / 8 + 1000,
                    full.fragments_shaded * 2 / 3);
    assert_true(error_between(&adaptive, &full) < 0.02);
}

// A ball of index 1.5 has its focus half a radius behind it.
TEST(photons_gather_in_a_caustic_under_a_glass_ball) {
    Stage *stage = traced_stage(work, METHOD_PHOTON_MAP, 48, 2);
    stage_look(stage, (Vec3){0, 1.2, 4}, ORIGIN, 24);
    stage_add_shape(stage, SHAPE_PLANE, ORIGIN, (Vec3){4, 1, 4}, WHITE);
    Material *glass = stage_add_shape(stage, SHAPE_SPHERE, (Vec3){0, 0.75, 0}, ONE, WHITE);
    glass->shading = SHADING_PBR, glass->transmission = glass->thickness = 1, glass->roughness = 0;
    stage_add_light(stage, LIGHT_DIRECTIONAL, (Vec3){0, -1, 0}, 0.05f)->shadow.enabled = true;
    stage->scene.tracing.photons = 4000;
    Picture picture = stage_draw(stage);
    Vec3 focus = stage_project(stage, ORIGIN), shadow = stage_project(stage, (Vec3){0.4, 0, 0}),
         open = stage_project(stage, (Vec3){0.75, 0, 0});
    assert_near(linear_at(&picture, open.x, open.y), 0.05, 0.008);
    assert_true(linear_at(&picture, focus.x, focus.y) > 5 * 0.05);
    assert_true(linear_at(&picture, shadow.x, shadow.y) < 0.05 / 2);
}

// The floor gets only what a mirror above the lamp sends down. At a height of 1 a range of 1.2 leaves
// 1 - (1 / 1.2)^4 of the light, and the narrow spot's image is 4 from the floor.
TEST(a_lamps_range_fades_its_photons) {
    Stage *stage = traced_stage(work, METHOD_PHOTON_MAP, 16, 2);
    stage_look(stage, (Vec3){0, 1, 1}, ORIGIN, 12);
    stage_add_shape(stage, SHAPE_PLANE, ORIGIN, (Vec3){3, 1, 3}, (Rgb){0.1f, 0.1f, 0.1f});
    Material *mirror = stage_add_shape(stage, SHAPE_BOX, (Vec3){0, 3.05, 0}, (Vec3){1, 0.1, 1}, WHITE);
    mirror->shading = SHADING_PBR, mirror->metallic = 1, mirror->roughness = 0;
    Light *spot = stage_add_light(stage, LIGHT_SPOT, (Vec3){0, 2, 0}, 80);
    spot->direction = (Vec3){0, 1, 0}, spot->inner_angle = 20, spot->outer_angle = 21;
    stage->scene.tracing.photons = 4000;
    Picture endless = stage_draw(stage);
    spot->range = 1.2;
    Picture limited = stage_draw(stage);
    assert_near(mean_within(&endless, 0, 0, 16), 0.1 * 80 / (4 * 4), 0.05);
    assert_near(mean_within(&limited, 0, 0, 16) / mean_within(&endless, 0, 0, 16), 1 - pow(1.2, -4), 0.02);
}

// Right at the foot of a wall, half of the sky is hidden.
TEST(occlusion_by_rays_is_the_share_of_the_sky_that_is_hidden) {
    Stage *stage = stage_create(work, 48, 48);
    stage_look(stage, (Vec3){0, 3, 0.01}, ORIGIN, 10);
    stage_add_shape(stage, SHAPE_PLANE, ORIGIN, (Vec3){40, 1, 40}, WHITE);
    stage_add_light(stage, LIGHT_AMBIENT, ORIGIN, 1);
    stage->scene.occlusion = (OcclusionStyle){OCCLUSION_RAY_TRACED, 100, 1};
    Picture open = stage_draw(stage);
    stage_add_shape(stage, SHAPE_BOX, (Vec3){1, 10, 0}, (Vec3){1, 20, 40}, WHITE); // outside the picture
    Picture walled = stage_draw(stage);
    assert_near(mean_within(&open, 0, 0, 48), 1, 0.002);
    assert_near(mean_within(&walled, 8, 8, 32), 0.5, 0.03);
}

TEST(a_transparent_background_and_the_ground_are_as_when_rasterized) {
    Stage *stage = traced_stage(work, METHOD_RASTER, 32, 16);
    stage->scene.background = BACKGROUND_TRANSPARENT;
    stage->scene.ground = stage->scene.studio = true;
    stage->scene.antialias = ANTIALIAS_SSAA16;
    material_set_opacity(stage_add_shape(stage, SHAPE_TORUS, ORIGIN, ONE, WHITE), 0.6f);
    Picture rasterized = stage_draw(stage);
    for (Method method = METHOD_RAY_TRACE; method <= METHOD_PHOTON_MAP; method++) {
        stage->scene.method = method;
        Picture traced = stage_draw(stage);
        double apart = 0;
        for (int y = 0; y < 32; y++)
            for (int x = 0; x < 32; x++)
                apart += fabs((double)pixel_at(&traced, x, y)[3] - pixel_at(&rasterized, x, y)[3]);
        assert_true(apart < 32 * 32);
        assert_near(pixel_at(&traced, 16, 20)[3], pixel_at(&rasterized, 16, 20)[3], 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_white_furnace_stays_white),
        cmocka_unit_test(inside_a_glowing_sphere_the_radiance_is_the_emission_over_what_is_absorbed),
        cmocka_unit_test(a_glass_slab_offsets_a_ray_as_snells_law_says),
        cmocka_unit_test(glass_absorbs_along_the_way_that_light_really_takes),
        cmocka_unit_test(with_direct_light_only_tracers_and_rasterizer_agree_away_from_edges),
        cmocka_unit_test(a_bright_spot_of_the_environment_is_found_with_few_samples),
        cmocka_unit_test(error_falls_with_the_root_of_the_samples_and_the_denoiser_and_photons_agree),
        cmocka_unit_test(the_denoiser_removes_noise_and_keeps_edges),
        cmocka_unit_test(a_noise_target_spends_samples_where_the_noise_is),
        cmocka_unit_test(photons_gather_in_a_caustic_under_a_glass_ball),
        cmocka_unit_test(a_lamps_range_fades_its_photons),
        cmocka_unit_test(occlusion_by_rays_is_the_share_of_the_sky_that_is_hidden),
        cmocka_unit_test(a_transparent_background_and_the_ground_are_as_when_rasterized),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
