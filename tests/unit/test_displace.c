#include "renderer/geometry/displace.h"
#include "renderer/geometry/shapes.h"
#include "renderer/texture/texture.h"
#include "tests/support/solids.h"
#include "tests/support/stage.h"

enum { SIDE = 64 };

static double hill(double u, double v) { return exp(-((u - 0.3) * (u - 0.3) + (v - 0.6) * (v - 0.6)) * 150); }
static double waves(double u, double v) { return 0.5 + 0.5 * sin(7 * u + 1) * cos(5 * v); }
static double white(double u, double v) { return 1 + 0 * (u + v); }
static double ramp(double u, double v) { return u + 0 * v; }

typedef struct Job {
    const Mesh *mesh;
    Texture map;
    Displacement displacement;
    uint64_t limit;
} Job;

static Job job_for(const TaskContext *work, Shape shape, double (*grey)(double u, double v),
                   double tolerance) {
    Job job = {shape_create(shape, work), .displacement = {0.2, 0, {1, 1}, {0, 0}, tolerance},
               .limit = 1000000};
    Image image = {SIDE, SIDE, 4, ARENA_ARRAY(work->arena, uint8_t, (size_t)4 * SIDE * SIDE)};
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < 4 * SIDE; x++)
            image.pixels[4 * SIDE * y + x] = lrint(255 * grey(((x >> 2) + 0.5) / SIDE, (y + 0.5) / SIDE));
    require(texture_create(&job.map, &image, TEXTURE_DATA, work));
    return job;
}

static Displaced outcome_of(const Job *job, const TaskContext *work, Mesh *result) {
    return displace((Patchwork){&job->mesh, 1}, &job->map.data, &job->displacement, job->limit, work, result);
}

static bool run_job(const void *job, const TaskContext *work, Mesh *result) {
    return outcome_of(job, work, result) == DISPLACED;
}

static Mesh displaced(const Job *job, const TaskContext *work) {
    Mesh mesh;
    require(run_job(job, work, &mesh));
    return mesh;
}

TEST(a_hill_is_followed_within_the_tolerance_and_the_plain_around_it_stays_coarse) {
    Job job = job_for(work, SHAPE_PLANE, hill, 0.003);
    Mesh mesh = displaced(&job, work);
    Random random = {1};
    for (int i = 0; i < 400; i++) {
        double u = random_between(&random, 0.1, 0.5), v = random_between(&random, 0.4, 0.8);
        // The map itself is off by up to 0.004, for its texels and greys.
        assert_near(solid_distance(&mesh, (Vec3){u - 0.5, 0.2 * hill(u, v), v - 0.5}), 0, 0.003 + 0.004);
    }
    size_t on_the_plain = 0;
    for (size_t i = 0; i < mesh.vertex_count; i++)
        on_the_plain += solid_vertex(&mesh, i).x > 0.1;
    assert_in_range(on_the_plain, 2, mesh.vertex_count / 10);
    assert_in_range(mesh.primitive_count, 100, SIDE * SIDE / 2);
}

TEST(closed_shapes_stay_closed_across_creases_seams_and_poles) {
    for (Shape shape = 0; shape <= SHAPE_CONE; shape++) {
        Job job = job_for(work, shape, waves, 0.01);
        Mesh mesh = displaced(&job, work);
        require(shape == SHAPE_PLANE || solid_open_edges(work, &mesh, 1) == 0);
        require(vec3_length(box_size(mesh.bounds)) > vec3_length(box_size(job.mesh->bounds)) + 0.01);
    }
}

TEST(an_even_height_moves_each_side_of_a_box_by_just_that) {
    Job job = job_for(work, SHAPE_BOX, white, NAN);
    job.displacement.midlevel = 0.25;
    Mesh mesh = displaced(&job, work);
    assert_int_equal(mesh.primitive_count, 12);
    for (size_t i = 0; i < mesh.vertex_count; i++)
        assert_near(vec3_dot(solid_vertex(&mesh, i), vec3_load(mesh.normals + 3 * i)), 0.5 + 0.75 * 0.2,
                    1e-6);
}

TEST(a_map_repeats_only_where_it_is_laid_on_more_than_once) {
    Job job = job_for(work, SHAPE_PLANE, ramp, 0.002);
    Mesh once = displaced(&job, work);
    job.displacement.scale[0] = 2;
    Mesh twice = displaced(&job, work);
    assert_near(solid_distance(&once, (Vec3){0.5, 0.2, 0}), 0, 0.004);
    assert_near(solid_distance(&twice, (Vec3){-0.25, 0.1, 0}), 0, 0.004);
    assert_near(solid_distance(&twice, (Vec3){0.25, 0.1, 0}), 0, 0.004);
}

TEST(the_limit_lets_in_its_number_and_no_more) {
    Job job = job_for(work, SHAPE_PLANE, waves, 0.005);
    Mesh mesh = displaced(&job, work);
    job.limit = mesh.primitive_count;
    assert_int_equal(outcome_of(&job, work, &mesh), DISPLACED);
    job.limit--;
    assert_int_equal(outcome_of(&job, work, &mesh), DISPLACE_PAST_LIMIT);
}

TEST(threads_stops_and_refusals_change_nothing) {
    Job fine = job_for(work, SHAPE_BOX, waves, 0.001), coarse = job_for(work, SHAPE_PLANE, hill, 0.02);
    assert_same_on_threads(work, run_job, &fine);
    assert_gives_up_cleanly(work, run_job, &coarse);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hill_is_followed_within_the_tolerance_and_the_plain_around_it_stays_coarse),
        cmocka_unit_test(closed_shapes_stay_closed_across_creases_seams_and_poles),
        cmocka_unit_test(an_even_height_moves_each_side_of_a_box_by_just_that),
        cmocka_unit_test(a_map_repeats_only_where_it_is_laid_on_more_than_once),
        cmocka_unit_test(the_limit_lets_in_its_number_and_no_more),
        cmocka_unit_test(threads_stops_and_refusals_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
