#include "renderer/geometry/triangulate.h"
#include "tests/support/check.h"

// Twice the area, along the normal.
static Vec3 area_of(Vec3 a, Vec3 b, Vec3 c) { return vec3_cross(vec3_sub(b, a), vec3_sub(c, a)); }

static const uint32_t *cut(const TaskContext *work, const Vec3 *points, uint32_t count) {
    uint32_t *corners = ARENA_ARRAY(work->arena, uint32_t, count),
             *triangles = ARENA_ARRAY(work->arena, uint32_t, 3 * count);
    for (uint32_t i = 0; i < count; i++)
        corners[i] = i;
    require(triangulate(&(Triangulator){.work = work}, points, corners, count, triangles));
    for (uint32_t i = 0; i < 3 * (count - 2); i++)
        require(triangles[i] < count);
    return triangles;
}

// Triangles that overlap or leave the outline would add up to more than its area.
static void assert_tiled(const TaskContext *work, const Vec3 *points, uint32_t count) {
    const uint32_t *triangles = cut(work, points, count);
    Vec3 outline = {};
    double sum = 0;
    for (size_t i = 0; i + 2 < count; i++, triangles += 3) {
        outline = vec3_add(outline, area_of(points[0], points[i + 1], points[i + 2]));
        sum += vec3_length(area_of(points[triangles[0]], points[triangles[1]], points[triangles[2]]));
    }
    assert_near(sum, vec3_length(outline), 1e-9 * sum);
}

static Vec3 *star(const TaskContext *work, Random *random, uint32_t count) {
    Vec3 *points = ARENA_ARRAY(work->arena, Vec3, count);
    Affine turn = affine_rotation((Vec3){random_between(random, 0, 360), random_between(random, 0, 360), 0});
    for (uint32_t i = 0; i < count; i++) {
        double radius = random_between(random, count > 1000 ? 0.99 : 0.1, 1), angle = 2 * M_PI * i / count;
        points[i] = affine_point(&turn, (Vec3){radius * cos(angle) + 5, radius * sin(angle), 3});
    }
    return points;
}

TEST(stars_in_any_plane_are_tiled) {
    Random random = {1};
    for (uint32_t round = 0; round < 600; round++)
        assert_tiled(work, star(work, &random, 3 + round % 90), 3 + round % 90);
    assert_tiled(work, star(work, &random, 50000), 50000);
}

TEST(skylines_with_collinear_and_repeated_corners_are_tiled) {
    Random random = {2};
    for (uint32_t round = 0; round < 1000; round++) {
        Vec3 points[64];
        uint32_t count = 0, columns = 2 + round % 20;
        for (uint32_t x = 0; x < columns; x++) {
            double height = 1 + random_bits(&random) % 3;
            points[count++] = (Vec3){x, height, 0}, points[count++] = (Vec3){x + 1, height, 0};
        }
        for (uint32_t x = columns + 1; x-- > 0;)
            points[count++] = (Vec3){x, 0, 0};
        assert_tiled(work, points, count);
    }
}

TEST(a_bridged_hole_stays_open_from_any_first_corner) {
    const Vec3 frame[] = {{0, 0, 0}, {3, 0, 0}, {3, 3, 0}, {0, 3, 0}, {0, 0, 0},
                          {1, 1, 0}, {1, 2, 0}, {2, 2, 0}, {2, 1, 0}, {1, 1, 0}};
    for (size_t first = 0; first < COUNT_OF(frame); first++) {
        Vec3 points[COUNT_OF(frame)];
        for (size_t i = 0; i < COUNT_OF(frame); i++)
            points[i] = frame[(first + i) % COUNT_OF(frame)];
        assert_tiled(work, points, COUNT_OF(frame));
    }
}

TEST(any_tangle_is_cut_somehow) {
    const double values[] = {0, 1, 2, 3, 1e300, NAN, INFINITY};
    Random random = {3};
    for (uint32_t round = 0; round < 500; round++) {
        Vec3 points[40];
        for (size_t i = 0; i < COUNT_OF(points); i++)
            points[i] =
                (Vec3){values[random_bits(&random) % (1 + round % 7)], values[random_bits(&random) % 4], 0};
        cut(work, points, 3 + round % 37);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stars_in_any_plane_are_tiled),
        cmocka_unit_test(skylines_with_collinear_and_repeated_corners_are_tiled),
        cmocka_unit_test(a_bridged_hole_stays_open_from_any_first_corner),
        cmocka_unit_test(any_tangle_is_cut_somehow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
