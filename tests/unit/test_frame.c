// Whole frames: framing, statistics, empty pictures, and the same bytes however they are computed.
#include "renderer/scene/draw_list.h"
#include "tests/support/stage.h"

#include <string.h>

static const Rgb WHITE = {1, 1, 1};
static const Vec3 ORIGIN = {0, 0, 0}, ONE = {1, 1, 1};

static Vec3 random_vec3(Random *random, double low, double high) {
    double x = random_between(random, low, high), y = random_between(random, low, high);
    return (Vec3){x, y, random_between(random, low, high)};
}

TEST(a_tall_box_is_whole_centred_and_fills_the_picture) {
    for (int round = 0; round < 6; round++) {
        int width = (int[]){200, 400, 100}[round % 3], height = (int[]){200, 100, 400}[round % 3];
        Stage *stage = stage_create(work, width, height);
        stage->scene.camera.projection = round / 3;
        stage_add_shape(stage, SHAPE_BOX, (Vec3){5, -3, 2}, (Vec3){1, 10, 1}, WHITE);
        FrameStats stats = stage_measure(stage);
        ObjectStats box = stats.objects[0];
        assert_false(stats.clipped);
        assert_true(stats.camera.near > 0);
        assert_near(fmax((double)box.width / width, (double)box.height / height),
                    1 - 2 * stage->scene.camera.margin, 0.02);
        assert_near(box.x + box.width / 2.0, width / 2.0, 1);
        assert_near(box.y + box.height / 2.0, height / 2.0, 1);
    }
}

TEST(whatever_is_left_out_of_the_camera_is_fitted_and_comes_back_the_same) {
    Random random = {1};
    for (int round = 0; round < 24; round++) {
        Stage *stage = stage_create(work, 120, 80);
        Camera *camera = &stage->scene.camera;
        stage->scene.studio = stage->scene.ground = true;
        for (int i = 0; i < 3; i++)
            stage_add_shape(stage, SHAPE_BOX, random_vec3(&random, -1, 1), random_vec3(&random, 0.5, 2),
                            WHITE);
        camera->projection = round % 2;
        if (round & 2)
            camera->target = random_vec3(&random, -1, 1);
        if (round & 4)
            camera->position = random_vec3(&random, 6, 9);
        else
            camera->azimuth = random_between(&random, -180, 180),
            camera->elevation = round < 8 ? 90 : random_between(&random, -90, 90);
        FrameStats stats = stage_measure(stage);
        int gap = 120;
        for (const ObjectStats *o = stats.objects; o < stats.objects + 3; o++)
            if (o->pixels)
                gap =
                    MIN(gap, MIN(MIN(o->x, 120 - o->x - o->width) * 2 / 3, MIN(o->y, 80 - o->y - o->height)));
        assert_false(stats.clipped);
        assert_in_range(gap, 5, 8);
        Picture fitted = stage_draw(stage);
        *camera = stats.camera;
        Picture given = stage_draw(stage);
        assert_int_equal(pictures_differ_by(&fitted, &given), 0);
    }
}

TEST(size_and_distance_from_the_origin_change_neither_picture_nor_shadow) {
    const Environment *studio = environment_create_studio(work);
    Picture first = {};
    for (int round = 0; round < 4; round++) {
        Stage *stage = stage_create(work, 96, 96);
        stage->scene.environment = studio;
        stage->scene.studio = stage->scene.ground = true;
        stage->scene.background_color = WHITE;
        Mesh cube = *shape_create(SHAPE_BOX, work);
        float *positions = mesh_attribute_alloc(work->arena, cube.vertex_count, 3);
        require(positions);
        for (size_t i = 0; i < (size_t)3 * cube.vertex_count; i++)
            positions[i] = cube.positions[i] * (float[]){1, 1e-6f, 1e6f, 1}[round];
        cube.positions = positions;
        require(mesh_finish(&cube, work));
        stage_add(stage, &cube, affine_translation(vec3_scale(ONE, round == 3 ? 1e7 : 0)), rgb_grey(0.5f))
            ->shading = SHADING_PBR;
        Picture picture = stage_draw(stage);
        stage->instances[0].mesh = NULL;
        first = round ? first : picture;
        assert_in_range(pictures_differ_by(&first, &picture), 0, 1);
    }
}

TEST(the_farthest_vertex_is_the_one_that_brute_force_finds) {
    Random random = {2};
    enum { POINTS = 20000 };
    Stage *stage = stage_create(work, 8, 8);
    float *positions = ARENA_ARRAY(work->arena, float, (size_t)3 * POINTS);
    require(positions);
    for (size_t i = 0; i < POINTS; i++)
        vec3_store(positions + 3 * i, vec3_unit(random_vec3(&random, -1, 1)));
    Mesh *cloud = stage_mesh(stage, MESH_POINTS, positions, POINTS);
    require(mesh_finish(cloud, work));
    for (int round = 0; round < 30; round++) {
        Affine placed = affine_rotation(random_vec3(&random, 0, 360));
        placed.m[0][3] = round;
        Vec3 direction = random_vec3(&random, -1, 1);
        double expected = -INFINITY;
        for (size_t i = 0; i < POINTS; i++)
            expected =
                fmax(expected, vec3_dot(direction, affine_point(&placed, vec3_load(positions + 3 * i))));
        Reach reach = REACH_NONE;
        mesh_reach(cloud, &placed, NULL, direction, &reach);
        assert_near(reach.distance, expected, 1e-5);
        assert_near(vec3_dot(reach.point, direction), expected, 1e-5);
    }
}

TEST(a_mesh_knows_whether_it_is_closed) {
    for (Shape shape = 0; shape < SHAPE_COUNT; shape++) {
        Mesh mesh = *shape_create(shape, work);
        assert_int_equal(mesh.closed, shape != SHAPE_PLANE);
        mesh.primitive_count = mesh.primitive_count / 2 | 1;
        require(mesh_finish(&mesh, work));
        assert_false(mesh.closed);
    }
}

TEST(statistics_count_what_geometry_says) {
    Stage *stage = stage_create(work, 200, 100);
    stage_look_flat(stage);
    stage_add_shape(stage, SHAPE_BOX, (Vec3){-30, 10, 0}, (Vec3){80, 40, 2}, WHITE);
    material_set_opacity(stage_add_quad(stage, 20, 5, WHITE), 0.5f);
    stage_add_triangles(
        stage, (float[]){300, 0, 0, 310, 0, 0, 300, 9, 0, 50.1f, 0.1f, 0, 50.2f, 0.1f, 0, 50.1f, 0.2f, 0}, 6,
        WHITE);
    FrameStats stats = stage_measure(stage);
    assert_int_equal(stats.triangles, 16);
    assert_int_equal(stats.triangles_outside, 1);
    assert_in_range(stats.triangles_back_facing, 2, 10); // the sides are seen edge on
    assert_in_range(stats.triangles_too_small, 1, 9);
    assert_true(stats.clipped);
    assert_memory_equal(&stats.objects[0], (&(ObjectStats){80 * 40 - 400, 30, 20, 80, 40}),
                        sizeof(ObjectStats));
    assert_memory_equal(&stats.objects[1], (&(ObjectStats){400, 90, 40, 20, 20}), sizeof(ObjectStats));
    assert_int_equal(stats.objects[2].pixels, 0);
    assert_near(stats.coverage, 80 * 40 / 20000.0, 1e-12);
    assert_near(stats.bounds.min.x, -70, 1e-9);
    assert_near(stats.bounds.max.x, 310, 1e-9);
    Picture picture = stage_draw(stage);
    assert_int_equal(picture.fragments_transparent, 400);
    assert_int_equal(picture.fragments_shaded, 80 * 40 + 400);
}

TEST(an_empty_picture_says_why) {
    for (Emptiness why = EMPTY_NOT; why <= EMPTY_NO_LIGHT; why++) {
        Stage *stage = stage_create(work, 32, 32);
        stage_look(stage, (Vec3){0, 0, why == EMPTY_ALL_CULLED ? -5 : 5}, ORIGIN, 30);
        Material *material = stage_add_quad(stage, why == EMPTY_TOO_SMALL ? 1e-4 : 1,
                                            why == EMPTY_BEHIND_CAMERA ? 6 : 0, WHITE);
        stage->scene.instance_count = why != EMPTY_NO_GEOMETRY;
        stage->instances[0].to_world.m[0][3] = why == EMPTY_OUT_OF_VIEW ? 50 : 0;
        material->double_sided = false;
        material->shading = why == EMPTY_NO_LIGHT ? SHADING_PBR : SHADING_UNLIT;
        material_set_opacity(material, why != EMPTY_INVISIBLE);
        stage->scene.sections = &(Section){.normal = {0, 0, 1}, .position = {0, 0, -1}};
        stage->scene.section_count = why == EMPTY_CUT_AWAY;
        assert_int_equal(stage_draw(stage).emptiness, why);
    }
}

TEST(a_camera_that_cannot_see_is_refused) {
    Stage *stage = stage_create(work, 8, 8);
    stage_add_quad(stage, 1, 0, WHITE);
    Frame *frame;
    stage_look(stage, ONE, ONE, 30);
    assert_int_equal(frame_prepare(&stage->scene, work, &frame), RENDER_CAMERA_ON_TARGET);
    stage_look(stage, ONE, ORIGIN, 30);
    stage->scene.camera.near = stage->scene.camera.far = 1;
    assert_int_equal(frame_prepare(&stage->scene, work, &frame), RENDER_CAMERA_RANGE);
    stage->scene.camera.up = ONE;
    assert_int_equal(frame_prepare(&stage->scene, work, &frame), RENDER_CAMERA_UP);
    stage->instances[0].to_world.m[0][0] = 1e300;
    assert_int_equal(frame_prepare(&stage->scene, work, &frame), RENDER_OUT_OF_RANGE);
}

static void randomize_state(RenderState *state, Random *random) {
    state->queue = (int)(random_bits(random) % 5) * 1000;
    state->depth_test = random_bits(random) % (COMPARE_ALWAYS + 1),
    state->depth_write = random_bits(random) % 3;
    state->masked_channels = (int)(random_bits(random) % 16),
    state->depth_bias = random_between(random, -5, 5);
    state->blend.mode = random_bits(random) % 5, state->blend.dst = random_bits(random) % 10,
    state->blend.operation = random_bits(random) % 5;
    state->stencil.compare = random_bits(random) % (COMPARE_ALWAYS + 1),
    state->stencil.depth_fail = random_bits(random) % 8;
}

static void randomize_material(Material *m, Random *random, const Texture *texture) {
    m->shading = random_bits(random) % 2 ? SHADING_PBR : random_bits(random) % 5;
    m->alpha_mode = random_bits(random) % 3;
    m->double_sided = random_bits(random) % 2;
    float *factors[] = {&m->metallic,  &m->roughness,   &m->clearcoat,  &m->sheen_color.g, &m->transmission,
                        &m->thickness, &m->iridescence, &m->anisotropy, &m->emissive.b};
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        *factors[i] = random_bits(random) % 3 ? 0 : random_between(random, 0, 1);
    m->frequency = random_bits(random) % 2 ? FREQUENCY_PIXEL : random_bits(random) % 3;
    m->line_width = m->point_size = random_bits(random) % 7;
    if (random_bits(random) % 8 == 0)
        randomize_state(&m->state, random);
    for (int slot = 0; slot < MAP_COUNT; slot++)
        if (random_bits(random) % 4 == 0) {
            m->maps[slot].texture = texture;
            m->maps[slot].wrap_u = random_bits(random) % 3;
            m->maps[slot].filter = random_bits(random) % 3;
            m->maps[slot].transform[0][0] = random_between(random, -9, 9);
        }
}

static Stage *random_stage(const TaskContext *work, Random *random, const Environment *studio) {
    int width = 60 + (int)(random_bits(random) % 110), height = 60 + (int)(random_bits(random) % 80);
    Stage *stage = stage_create(work, width, height);
    Scene *scene = &stage->scene;
    scene->studio = scene->ground = true;
    scene->environment = studio;
    scene->background = random_bits(random) % 3, scene->antialias = random_bits(random) % ANTIALIAS_COUNT;
    scene->transparency = random_bits(random) % TRANSPARENCY_COUNT,
    scene->tone_mapping = random_bits(random) % 3;
    scene->camera.projection = random_bits(random) % 4 == 0;
    if (random_bits(random) % 2)
        scene->camera.position = random_vec3(random, 0.3, 1.2);
    scene->path = random_bits(random) % 4 == 0, scene->depth_prepass = scene->path && random_bits(random) % 2;
    if (random_bits(random) % 4 == 0)
        scene->scissor = (Region){7, 3, width - 20, height};
    Vec3 normal = random_vec3(random, -1, 1);
    scene->sections =
        arena_copy(work->arena, &(Section){normal, vec3_scale(normal, 0.3), true, WHITE}, 1, sizeof(Section));
    scene->section_count = random_bits(random) % 3 == 0;
    scene->method = random_bits(random) % 3 ? METHOD_RASTER : random_bits(random) % 4;
    scene->tracing =
        (Tracing){.samples = 1, .bounces = 3, .photons = 1000, .denoise = scene->method == METHOD_PATH_TRACE};
    uint8_t rgba[13 * 9 * 4];
    for (size_t i = 0; i < sizeof rgba; i++)
        rgba[i] = random_bits(random);
    const Texture *texture = stage_texture(stage, 13, 9, rgba);
    for (size_t i = 0; i < 7; i++) {
        Vec3 position = random_vec3(random, -1, 1);
        randomize_material(stage_add_shape(stage, (Shape)i, position, random_vec3(random, -2, 2),
                                           (Rgb){0.9f, (float)i / 7, 0.4f}),
                           random, texture);
        stage_add_light(stage, LIGHT_POINT, random_vec3(random, -1, 1), 0.1f)->range = i % 2 ? 0.7 : INFINITY;
    }
    float scattered[90];
    for (size_t i = 0; i < COUNT_OF(scattered); i++)
        scattered[i] = random_between(random, -1.5, 1.5);
    for (MeshMode mode = MESH_TRIANGLES; mode <= MESH_POINTS; mode++) {
        Mesh *mesh = stage_mesh(stage, mode, scattered, mode == MESH_TRIANGLES ? 9 : 30);
        require(mesh_finish(mesh, work));
        randomize_material(stage_add(stage, mesh, AFFINE_IDENTITY, WHITE), random, texture);
    }
    return stage;
}

TEST(the_bytes_depend_on_neither_threads_nor_instruction_set) {
    const Environment *studio = environment_create_studio(work);
    Random random = {3};
    for (int round = 0; round < 24; round++) {
        TaskContext own = context_with_arena(work, arena_create(NULL));
        const Stage *stage = random_stage(&own, &random, studio);
        Picture first = stage_draw(stage);
        assert_true(first.fragments_shaded > 100);
        for (Isa isa = 0; isa < ISA_COUNT; isa++) {
            if (!isa_available(isa))
                continue;
            Picture other = stage_draw_with(
                stage,
                &(TaskContext){own.arena,
                               threads_for_test(own.arena, (unsigned[]){2, 3, 7}[(round + isa) % 3]), isa});
            assert_int_equal(pictures_differ_by(&first, &other), 0);
            assert_int_equal(first.fragments_shaded, other.fragments_shaded);
        }
        arena_destroy(own.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tall_box_is_whole_centred_and_fills_the_picture),
        cmocka_unit_test(whatever_is_left_out_of_the_camera_is_fitted_and_comes_back_the_same),
        cmocka_unit_test(size_and_distance_from_the_origin_change_neither_picture_nor_shadow),
        cmocka_unit_test(the_farthest_vertex_is_the_one_that_brute_force_finds),
        cmocka_unit_test(a_mesh_knows_whether_it_is_closed),
        cmocka_unit_test(statistics_count_what_geometry_says),
        cmocka_unit_test(an_empty_picture_says_why),
        cmocka_unit_test(a_camera_that_cannot_see_is_refused),
        cmocka_unit_test(the_bytes_depend_on_neither_threads_nor_instruction_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
