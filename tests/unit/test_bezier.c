#include "renderer/geometry/bezier.h"
#include "renderer/geometry/levels.h"
#include "tests/support/solids.h"

#include <string.h>

enum { MAX_POINTS = 41, LIMIT = 1000000 };

// De Casteljau's construction.
static Vec3 point_on(const Vec3 *points, unsigned degree, double t) {
    Vec3 between[MAX_POINTS];
    memcpy(between, points, (degree + 1) * sizeof *points);
    for (unsigned left = degree; left > 0; left--)
        for (unsigned i = 0; i < left; i++)
            between[i] = vec3_add(vec3_scale(between[i], 1 - t), vec3_scale(between[i + 1], t));
    return between[0];
}

static void scatter(Random *random, Vec3 *points, size_t count) {
    for (size_t i = 0; i < count; i++)
        points[i] = (Vec3){random_between(random, -1, 1), random_between(random, -1, 1),
                           random_between(random, -1, 1)};
}

static const Mesh *curve_of(const TaskContext *work, Curve curve) {
    const Mesh *mesh = curve_create(&curve, LIMIT, work, &(uint64_t){0});
    require(mesh);
    return mesh;
}

TEST(each_level_of_a_curve_of_any_degree_is_within_its_error) {
    static const unsigned degrees[] = {1, 2, 3, 7, 40};
    Random random = {3};
    for (size_t i = 0; i < COUNT_OF(degrees); i++) {
        Vec3 points[MAX_POINTS];
        scatter(&random, points, MAX_POINTS);
        Curve curve = {points, MIN(3, (MAX_POINTS - 1) / degrees[i]), degrees[i], 0};
        const Detail *detail = curve_of(work, curve)->details;
        for (unsigned level = 0; level < detail->level_count; level += 2) {
            const Mesh *lines = level_tessellate(detail, level, work);
            assert_int_equal(lines->primitive_count, detail->levels[level].primitive_count);
            for (size_t k = 0; k < 60; k++) {
                Vec3 point = point_on(points + k % curve.span_count * curve.degree, curve.degree,
                                      random_between(&random, 0, 1));
                assert_near(solid_distance(lines, point), 0, detail->levels[level].error);
            }
        }
    }
}

// Evenly spaced x and a y that is a sum of squares make the parabola y = x^2, at any degree.
TEST(a_curve_of_the_highest_degree_is_still_exact) {
    enum { N = CURVE_MAX_DEGREE };
    Vec3 points[N + 1];
    for (int i = 0; i <= N; i++)
        points[i] = (Vec3){(double)i / N, (double)i * (i - 1) / (N * (N - 1)), 0};
    const Mesh *lines = curve_of(work, (Curve){points, 1, N, 0});
    assert_in_range(lines->primitive_count, 10, 100);
    for (size_t i = 0; i < lines->vertex_count; i++)
        assert_near(solid_vertex(lines, i).y, pow(solid_vertex(lines, i).x, 2), 1e-6);
}

static double volume_of(const Mesh *mesh) {
    double volume = 0;
    for (size_t i = 0; i < (size_t)3 * mesh->primitive_count; i += 3)
        volume += vec3_dot(solid_corner(mesh, i),
                           vec3_cross(solid_corner(mesh, i + 1), solid_corner(mesh, i + 2))) /
                  6;
    return volume;
}

TEST(a_tube_is_closed_and_has_the_volume_of_its_length) {
    static const Vec3 parabola[] = {{0, 0, 0}, {0.5, 0, 0}, {1, 1, 0}},
                      corners[] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {1, 1, 1}};
    const Mesh *bent = curve_of(work, (Curve){parabola, 1, 2, 0.2}),
               *cornered = curve_of(work, (Curve){corners, 3, 1, 0.2});
    assert_near(volume_of(bent) / (M_PI * 0.04), (2 * sqrt(5) + asinh(2)) / 4, 0.005);
    assert_near(volume_of(cornered) / (M_PI * 0.04), 3, 0.015);
    assert_true(solid_open_edges(work, bent, 1) == 0 && solid_open_edges(work, cornered, 1) == 0);
    assert_near(solid_distance(cornered, (Vec3){1 + 0.2 * M_SQRT1_2, -0.2 * M_SQRT1_2, 0}), 0, 0.001);
}

TEST(a_tube_that_returns_to_its_start_meets_itself) {
    static const Vec3 loop[] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0.3}, {0, 1, 1}, {-0.5, 0, 1}, {0, 0, 0}};
    const Mesh *tube = curve_of(work, (Curve){loop, 5, 1, 0.1});
    size_t ring = 1;
    while (tube->uvs[0][2 * (ring - 1) + 1] < 1)
        ring++;
    for (size_t i = 0; i < ring; i++)
        assert_near(
            vec3_length(vec3_sub(solid_vertex(tube, i), solid_vertex(tube, tube->vertex_count - ring + i))),
            0, 1e-6);
}

TEST(each_level_of_a_patch_is_within_its_error) {
    Random random = {5};
    Vec3 points[3][5];
    scatter(&random, (Vec3 *)points, 15);
    const Detail *detail =
        patches_create(&(Patches){(Vec3 *)points, 1, {4, 2}}, LIMIT, work, &(uint64_t){0})->details;
    for (unsigned level = 0; level < 8; level++)
        for (int k = 0; k < 40; k++) {
            double u = random_between(&random, 0, 1), v = random_between(&random, 0, 1);
            Vec3 column[] = {point_on(points[0], 4, u), point_on(points[1], 4, u), point_on(points[2], 4, u)};
            assert_near(solid_distance(detail->levels[level].mesh, point_on(column, 2, v)), 0,
                        detail->levels[level].error);
        }
}

// Two quarters of a dome, each with a row collapsed into the pole. The second runs the other way.
static bool make_dome(const void *, const TaskContext *work, Mesh *result) {
    Vec3 points[2][3][3];
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) {
            Vec3 point = {(i < 2) * (j < 2), (i > 0) * (j < 2), j > 0};
            points[0][j][i] = point;
            points[1][2 - j][2 - i] = (Vec3){-point.y, point.x, point.z};
        }
    const Mesh *mesh = patches_create(&(Patches){(Vec3 *)points, 2, {2, 2}}, LIMIT, work, &(uint64_t){0});
    *result = mesh ? *mesh : (Mesh){};
    return mesh;
}

TEST(patches_meet_without_cracks_and_have_normals_at_a_pole) {
    Mesh dome;
    require(make_dome(NULL, work, &dome));
    size_t steps = lrint(sqrt(dome.primitive_count / 4.0));
    assert_int_equal(solid_open_edges(work, &dome, 1), 4 * steps);
    for (size_t i = 0; i < dome.vertex_count; i++)
        assert_near(vec3_dot(vec3_load(dome.normals + 3 * i), vec3_unit(solid_vertex(&dome, i))), 1, 0.03);
}

static bool make_tube(const void *context, const TaskContext *work, Mesh *result) {
    const Mesh *mesh = curve_create(context, LIMIT, work, &(uint64_t){0});
    *result = mesh ? *mesh : (Mesh){};
    return mesh;
}

TEST(limits_threads_stops_and_refusals) {
    Curve curve = {(Vec3[]){{0, 0, 0}, {1, 0, 0}, {1, 1, 0}}, 1, 2, 0.01};
    uint64_t needed = curve_of(work, curve)->primitive_count, wanted;
    assert_non_null(curve_create(&curve, needed, work, &wanted));
    assert_null(curve_create(&curve, needed - 1, work, &wanted));
    assert_int_equal(wanted, needed);
    assert_same_on_threads(work, make_dome, NULL);
    assert_gives_up_cleanly(work, make_dome, NULL);
    assert_gives_up_cleanly(work, make_tube, &curve);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_level_of_a_curve_of_any_degree_is_within_its_error),
        cmocka_unit_test(a_curve_of_the_highest_degree_is_still_exact),
        cmocka_unit_test(a_tube_is_closed_and_has_the_volume_of_its_length),
        cmocka_unit_test(a_tube_that_returns_to_its_start_meets_itself),
        cmocka_unit_test(each_level_of_a_patch_is_within_its_error),
        cmocka_unit_test(patches_meet_without_cracks_and_have_normals_at_a_pole),
        cmocka_unit_test(limits_threads_stops_and_refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
