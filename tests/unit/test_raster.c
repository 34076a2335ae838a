// Coverage and depth, against a plain scanline rasterizer and against geometry.
#include "tests/support/stage.h"

#include <string.h>

enum { WIDTH = 150, HEIGHT = 101 };
static const Rgb WHITE = {1, 1, 1}, RED = {1, 0, 0}, GREEN = {0, 1, 0};
static const double MSAA_X[] = {10 / 16.0, 2 / 16.0, 14 / 16.0, 6 / 16.0},
                    MSAA_Y[] = {2 / 16.0, 6 / 16.0, 10 / 16.0, 14 / 16.0};

// Whether a convex polygon, in pixels, has the point on its scanline: left and top edges are in.
static bool scanline_covers(const Vec3 *polygon, int count, double x, double y) {
    double left = INFINITY, right = -INFINITY;
    for (int i = 0; i < count; i++) {
        Vec3 a = polygon[i], b = polygon[(i + 1) % count];
        if ((a.y <= y) == (b.y <= y))
            continue;
        double crossing = a.x + (y - a.y) * (b.x - a.x) / (b.y - a.y);
        left = fmin(left, crossing), right = fmax(right, crossing);
    }
    return left <= x && x < right;
}

static int samples_covered(const Vec3 *polygon, int count, int samples, double x, double y) {
    int covered = 0;
    for (int s = 0; s < samples; s++)
        covered += scanline_covers(polygon, count, x + (samples > 1 ? MSAA_X[s] : 0.5),
                                   y + (samples > 1 ? MSAA_Y[s] : 0.5));
    return covered;
}

static int samples_drawn(const Picture *picture, int samples, int x, int y) {
    return (int)lround(linear_at(picture, x, y) * samples);
}

// On a grid of sixteenths of a pixel snapping changes nothing and edges often run through samples.
TEST(coverage_on_the_grid_equals_the_scanline_rasterizers) {
    Random random = {1};
    for (int round = 0; round < 160; round++) {
        TaskContext own = context_with_arena(work, arena_create(NULL));
        Stage *stage = stage_create(&own, WIDTH, HEIGHT);
        int samples = round % 2 ? 4 : 1;
        stage->scene.antialias = samples > 1 ? ANTIALIAS_MSAA4 : ANTIALIAS_NONE;
        stage_look_flat(stage);
        double reach = (double[]){2, 15, 80, 3000}[round / 2 % 4], step = round % 3 ? 0.0625 : 0.5;
        double cx = random_between(&random, 0, WIDTH), cy = random_between(&random, 0, HEIGHT);
        Vec3 corners[3];
        float positions[9];
        for (size_t k = 0; k < 3; k++) {
            corners[k] = (Vec3){step * floor((cx + random_between(&random, -reach, reach)) / step),
                                step * floor((cy + random_between(&random, -reach, reach)) / step), 0};
            vec3_store(positions + 3 * k, (Vec3){corners[k].x - WIDTH / 2.0, HEIGHT / 2.0 - corners[k].y, 0});
        }
        stage_add_triangles(stage, positions, 3, WHITE);
        Picture picture = stage_draw(stage);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                assert_int_equal(samples_drawn(&picture, samples, x, y),
                                 samples_covered(corners, 3, samples, x, y));
        arena_destroy(own.arena);
    }
}

// The part of a triangle beyond the near plane of a camera at the origin, in pixels.
static int clip_and_project(const Stage *stage, const float positions[9], Vec3 polygon[4]) {
    int count = 0;
    for (size_t k = 0; k < 3; k++) {
        Vec3 a = vec3_load(positions + 3 * k), b = vec3_load(positions + 3 * ((k + 1) % 3));
        double to_a = -a.z - stage->scene.camera.near, to_b = -b.z - stage->scene.camera.near;
        if (to_a >= 0)
            polygon[count++] = stage_project(stage, a);
        if ((to_a >= 0) != (to_b >= 0))
            polygon[count++] =
                stage_project(stage, vec3_add(a, vec3_scale(vec3_sub(b, a), to_a / (to_a - to_b))));
    }
    return count;
}

// Pixels within snapping distance of an edge may go either way.
TEST(coverage_across_the_near_plane_and_far_off_screen_equals_the_scanline_rasterizers) {
    Random random = {2};
    int covered = 0, crossing = 0;
    for (int round = 0; round < 120; round++) {
        TaskContext own = context_with_arena(work, arena_create(NULL));
        Stage *stage = stage_create(&own, WIDTH, HEIGHT);
        stage_look(stage, (Vec3){0, 0, 0}, (Vec3){0, 0, -1}, 60);
        stage->scene.camera.near = round % 2 ? 0.5 : 0.01;
        double reach = round % 3 ? 2 : 500;
        float positions[9];
        for (size_t k = 0; k < 3; k++)
            vec3_store(positions + 3 * k,
                       (Vec3){random_between(&random, -reach, reach), random_between(&random, -reach, reach),
                              random_between(&random, -4, 1.5)});
        stage_add_triangles(stage, positions, 3, WHITE);
        Picture picture = stage_draw(stage);
        Vec3 polygon[4];
        int count = clip_and_project(stage, positions, polygon);
        crossing += count == 4;
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++) {
                int drawn = samples_drawn(&picture, 1, x, y), agreeing = 0;
                for (int nudge = 0; nudge < 4 && !agreeing; nudge++)
                    agreeing = drawn == samples_covered(polygon, count, 1, x + (nudge & 1 ? 0.01 : -0.01),
                                                        y + (nudge & 2 ? 0.01 : -0.01));
                assert_true(agreeing);
                covered += drawn;
            }
        arena_destroy(own.arena);
    }
    assert_true(crossing > 20 && covered > 10 * WIDTH * HEIGHT);
}

// A grid whose inner points are moved at random and whose cells are cut either way, in shuffled order.
static void add_random_tiling(Stage *stage, Random *random, size_t cells, double side, Affine to_world) {
    Vec3 *grid = ARENA_ARRAY(stage->work->arena, Vec3, (cells + 1) * (cells + 1));
    float *positions = ARENA_ARRAY(stage->work->arena, float, cells * cells * 18);
    require(grid && positions);
    for (size_t i = 0; i < (cells + 1) * (cells + 1); i++) {
        size_t column = i % (cells + 1), row = i / (cells + 1);
        grid[i] =
            (Vec3){(((double)column + random_between(random, -0.24, 0.24)) / (double)cells - 0.5) * side,
                   (((double)row + random_between(random, -0.24, 0.24)) / (double)cells - 0.5) * side, 0};
    }
    for (size_t i = 0; i < cells * cells; i++) {
        size_t cell = i * 7919 % (cells * cells), first = cell / cells * (cells + 1) + cell % cells,
               turn = random_bits(random) % 2;
        size_t ring[4] = {first, first + 1, first + cells + 2, first + cells + 1};
        for (size_t k = 0; k < 6; k++)
            vec3_store(positions + 18 * i + 3 * k, grid[ring[((size_t[]){0, 1, 2, 0, 2, 3}[k] + turn) % 4]]);
    }
    Mesh *mesh = stage_mesh(stage, MESH_TRIANGLES, positions, cells * cells * 6);
    require(mesh_finish(mesh, stage->work));
    material_set_opacity(stage_add(stage, mesh, to_world, WHITE), 0.5f);
}

TEST(a_translucent_plane_of_random_triangles_blends_every_pixel_once) {
    Random random = {3};
    for (int round = 0; round < 18; round++) {
        TaskContext own = context_with_arena(work, arena_create(NULL));
        Stage *stage = stage_create(&own, WIDTH, HEIGHT);
        stage->scene.antialias = round % 2 ? ANTIALIAS_MSAA4 : ANTIALIAS_NONE;
        stage->scene.transparency = round / 2 % 3;
        // The plane is tilted so far that part of it is behind the camera.
        stage_look(stage, (Vec3){0.1, 0.2, 1}, (Vec3){0, 0, 0}, 50);
        add_random_tiling(stage, &random, (size_t[]){5, 40, 150}[round / 6], 12,
                          affine_rotation((Vec3){-25, 10, 17}));
        Picture picture = stage_draw(stage);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                assert_int_equal(pixel_at(&picture, x, y)[0], 188);
        arena_destroy(own.arena);
    }
}

TEST(quads_a_tenth_of_a_millimetre_apart_in_ten_metres_do_not_fight) {
    for (int round = 0; round < 8; round++) {
        Stage *stage = stage_create(work, 128, 128);
        stage->scene.antialias = ANTIALIAS_MSAA4;
        stage->scene.camera.projection = round % 2;
        stage->scene.camera.azimuth = round & 2 ? 70 : 35;
        if (round & 4)
            stage_add_quad(stage, 9, 0, RED);
        stage_add_quad(stage, 10, 1e-4, GREEN);
        if (!(round & 4))
            stage_add_quad(stage, 9, 0, RED);
        Picture picture = stage_draw(stage);
        assert_pixel(&picture, 64, 64, 0, 255, 0, 0);
        for (int i = 0; i < 128 * 128; i++)
            assert_int_equal(pixel_at(&picture, i % 128, i / 128)[0], 0);
    }
}

TEST(the_later_of_two_equal_surfaces_is_seen) {
    Stage *stage = stage_create(work, 64, 64);
    stage_add_quad(stage, 1, 0, RED);
    stage_add_quad(stage, 1, 0, GREEN);
    Picture picture = stage_draw(stage);
    assert_pixel(&picture, 32, 32, 0, 255, 0, 0);
}

TEST(attributes_are_perspective_correct) {
    Stage *stage = stage_create(work, WIDTH, HEIGHT);
    stage_look(stage, (Vec3){0, 1, 1}, (Vec3){0, 0, -3}, 60);
    Mesh *mesh = stage_mesh(stage, MESH_TRIANGLES, (float[]){-40, 0, 4, 40, 0, 4, 0, 0, -16}, 3);
    mesh->colors = mesh_attribute_alloc(work->arena, 3, 4);
    require(mesh->colors);
    memcpy(mesh->colors, (float[]){0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1, 1}, 12 * sizeof(float));
    require(mesh_finish(mesh, work));
    stage_add(stage, mesh, AFFINE_IDENTITY, WHITE);
    Picture picture = stage_draw(stage);
    for (int y = 38; y < HEIGHT; y++) {
        Vec3 sight = stage_sight(stage, 75.5, y + 0.5);
        double z = 1 - sight.z / sight.y;
        assert_near(pixel_at(&picture, 75, y)[0], 255 * srgb_encode((4 - z) / 20), 0.52);
    }
}

TEST(back_faces_are_culled_and_a_mirror_does_not_turn_them) {
    for (int round = 0; round < 4; round++) {
        Stage *stage = stage_create(work, 32, 32);
        stage_look(stage, (Vec3){0, 0, round & 1 ? -3 : 3}, (Vec3){0, 0, 0}, 30);
        stage_add_quad(stage, 1, 0, WHITE)->double_sided = false;
        stage->instances[0].to_world.m[0][0] *= round & 2 ? -1 : 1;
        Picture picture = stage_draw(stage);
        assert_int_equal(pixel_at(&picture, 16, 16)[0], round & 1 ? 0 : 255);
        assert_int_equal(picture.emptiness, round & 1 ? EMPTY_ALL_CULLED : EMPTY_NOT);
    }
}

TEST(near_and_far_cut_where_they_are) {
    for (int projection = 0; projection < 2; projection++) {
        Stage *stage = stage_create(work, 32, 32);
        stage_look(stage, (Vec3){0, 0, 0}, (Vec3){0, 0, -1}, 30);
        stage->scene.camera.projection = projection;
        stage->scene.camera.height = 1, stage->scene.camera.near = 2, stage->scene.camera.far = 5;
        stage_add_quad(stage, 10, 0, WHITE);
        for (int i = 0; i < 4; i++) {
            stage->instances[0].to_world.m[2][3] = -(double[]){1.999, 2.001, 4.999, 5.001}[i];
            Picture picture = stage_draw(stage);
            assert_int_equal(pixel_at(&picture, 5, 20)[0], i == 1 || i == 2 ? 255 : 0);
        }
    }
}

// Translucent things are never hidden by each other, so with opacity near 1 they show what culling must keep.
TEST(what_the_pyramid_rejects_was_hidden) {
    Stage *stage = stage_create(work, 200, 160);
    stage_look(stage, (Vec3){0.3, 0.5, 6}, (Vec3){0, 0, 0}, 40);
    const Mesh *torus = shape_create(SHAPE_TORUS, work);
    Random random = {4};
    Material *materials[40];
    for (int i = 0; i < 40; i++) {
        Affine placed =
            affine_rotation((Vec3){random_between(&random, 0, 180), random_between(&random, 0, 180), 0});
        for (int k = 0; k < 3; k++)
            placed.m[k][3] = random_between(&random, -1.5, 1.5);
        materials[i] = i ? stage_add(stage, torus, placed, (Rgb){i / 40.0f, i % 5 / 4.0f, i % 2})
                         : stage_add_quad(stage, 2, 0.5, WHITE);
        materials[i]->double_sided = false;
    }
    Picture solid = stage_draw(stage);
    for (int i = 0; i < 40; i++)
        material_set_opacity(materials[i], 0.99999f), materials[i]->double_sided = true;
    Picture listed = stage_draw(stage);
    assert_true(solid.clusters_occluded > 100 && listed.clusters_occluded == 0);
    assert_in_range(pictures_differ_by(&solid, &listed), 0, 1);
}

TEST(lines_and_points_are_drawn_where_they_are) {
    Stage *stage = stage_create(work, 64, 64);
    stage_look_flat(stage);
    Mesh *line = stage_mesh(stage, MESH_LINES, (float[]){-20, 10.5f, 0, 20, 10.5f, 0}, 2);
    Mesh *point = stage_mesh(stage, MESH_POINTS, (float[]){8, -8, 0}, 1);
    require(mesh_finish(line, work) && mesh_finish(point, work));
    stage_add(stage, line, AFFINE_IDENTITY, RED)->shading = SHADING_PBR;
    stage_add(stage, point, AFFINE_IDENTITY, GREEN)->double_sided = false;
    Picture picture = stage_draw(stage);
    for (int y = 0; y < 64; y++)
        for (int x = 0; x < 64; x++)
            assert_pixel(&picture, x, y, y == 21 && x >= 12 && x < 52 ? 255 : 0,
                         (x == 39 || x == 40) && (y == 39 || y == 40) ? 255 : 0, 0, 0);
}

TEST(a_line_of_one_pixel_has_the_pixels_of_a_dda) {
    Random random = {5};
    for (int round = 0; round < 40; round++) {
        Stage *stage = stage_create(work, 80, 80);
        stage_look_flat(stage);
        int x0 = (int)(random_bits(&random) % 80), y0 = (int)(random_bits(&random) % 80),
            steps = 2 * (int)(random_bits(&random) % 30) + 1;
        int minor = (int)(random_bits(&random) % (2 * steps - 1)) - steps + 1, dx = round % 2 ? steps : minor,
            dy = round % 2 ? minor : steps;
        Mesh *line = stage_mesh(stage, MESH_LINES,
                                (float[]){x0 - 39.5f, 39.5f - y0, 0, x0 + dx - 39.5f, 39.5f - y0 - dy, 0}, 2);
        require(mesh_finish(line, work));
        stage_add(stage, line, AFFINE_IDENTITY, WHITE)->line_width = 1;
        Picture picture = stage_draw(stage);
        bool stepped[80][80] = {};
        for (int i = 0; i < steps; i++) {
            long x = lround(x0 + (double)dx * i / steps), y = lround(y0 + (double)dy * i / steps);
            if (x >= 0 && x < 80 && y >= 0 && y < 80)
                stepped[y][x] = true;
        }
        for (int y = 0; y < 80; y++)
            for (int x = 0; x < 80; x++)
                if ((x != x0 || y != y0) && (x != x0 + dx || y != y0 + dy))
                    assert_int_equal(pixel_at(&picture, x, y)[0], stepped[y][x] * 255);
    }
}

TEST(wide_lines_and_large_points_are_round) {
    for (int round = 0; round < 6; round++) {
        Stage *stage = stage_create(work, 100, 100);
        stage_look_flat(stage);
        double radius = (double[]){3, 12, 25}[round / 2];
        Vec3 start = {-12, -5, 0}, along = round % 2 ? (Vec3){24, 10, 0} : (Vec3){0, 0, 0};
        Mesh *mesh = stage_mesh(stage, round % 2 ? MESH_LINES : MESH_POINTS, (float[]){-12, -5, 0, 12, 5, 0},
                                1 + round % 2);
        require(mesh_finish(mesh, work));
        Material *material = stage_add(stage, mesh, AFFINE_IDENTITY, WHITE);
        material->line_width = material->point_size = 2 * radius;
        material_set_opacity(material, 0.5f);
        Picture picture = stage_draw(stage);
        for (int y = 0; y < 100; y++)
            for (int x = 0; x < 100; x++) {
                Vec3 p = vec3_sub((Vec3){x - 49.5, 49.5 - y, 0}, start);
                double t = vec3_dot(p, along) / 676,
                       distance = vec3_length(vec3_sub(p, vec3_scale(along, CLAMP(t, 0, 1))));
                if (distance < radius - 0.01 || distance > radius + 0.4)
                    assert_int_equal(pixel_at(&picture, x, y)[0], distance < radius ? 188 : 0);
            }
    }
}

TEST(a_depth_bias_counts_in_pixels_and_front_faces_can_be_culled) {
    for (int round = 0; round < 4; round++) {
        Stage *stage = stage_create(work, 100, 100);
        stage_look_flat(stage);
        if (round % 2)
            stage_look(stage, (Vec3){0, 0, 100}, (Vec3){0, 0, 0}, 2 * degrees(atan(0.5)));
        stage_add_quad(stage, round < 2 ? 20 : 90, 0, RED);
        Material *behind = stage_add_quad(stage, round < 2 ? 20 : 90, -3, GREEN);
        for (int step = 0; step < 3; step++) {
            behind->state =
                (RenderState){.depth_bias = step ? 3.2f : 2.8f, .cull = step == 2 ? CULL_FRONT : CULL_AUTO};
            Picture picture = stage_draw(stage);
            assert_int_equal(pixel_at(&picture, 47, 50)[1], step == 1 ? 255 : 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coverage_on_the_grid_equals_the_scanline_rasterizers),
        cmocka_unit_test(coverage_across_the_near_plane_and_far_off_screen_equals_the_scanline_rasterizers),
        cmocka_unit_test(a_translucent_plane_of_random_triangles_blends_every_pixel_once),
        cmocka_unit_test(quads_a_tenth_of_a_millimetre_apart_in_ten_metres_do_not_fight),
        cmocka_unit_test(the_later_of_two_equal_surfaces_is_seen),
        cmocka_unit_test(attributes_are_perspective_correct),
        cmocka_unit_test(back_faces_are_culled_and_a_mirror_does_not_turn_them),
        cmocka_unit_test(near_and_far_cut_where_they_are),
        cmocka_unit_test(what_the_pyramid_rejects_was_hidden),
        cmocka_unit_test(lines_and_points_are_drawn_where_they_are),
        cmocka_unit_test(a_line_of_one_pixel_has_the_pixels_of_a_dda),
        cmocka_unit_test(wide_lines_and_large_points_are_round),
        cmocka_unit_test(a_depth_bias_counts_in_pixels_and_front_faces_can_be_culled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
