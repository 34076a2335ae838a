#include "renderer/geometry/deviation.h"
#include "renderer/geometry/shapes.h"
#include "renderer/geometry/simplify.h"
#include "renderer/geometry/subdivide.h"
#include "tests/support/solids.h"

// A closed surface of 20 * 4^levels triangles, with some spikes that an estimate of the error would miss.
static const Mesh *lumpy_ball(const TaskContext *work, int levels) {
    const Mesh *icosahedron = solid_icosahedron(work);
    Mesh *ball = ARENA_ARRAY(work->arena, Mesh, 1);
    require(subdivide((Patchwork){&icosahedron, 1}, (Subdivision){SCHEME_LOOP, levels}, work, ball));
    for (size_t i = 0; i < ball->vertex_count; i++) {
        Vec3 p = solid_vertex(ball, i);
        vec3_store(ball->positions + 3 * i,
                   vec3_scale(p, 1 + 0.1 * sin(9 * p.x) * sin(7 * p.y) + (i % 97 ? 0 : 0.04)));
    }
    require(mesh_finish(ball, work));
    return ball;
}

static Mesh simplified(const TaskContext *work, const Mesh *mesh, double ratio, double error) {
    Mesh result;
    require(simplify((Patchwork){&mesh, 1}, (Simplification){ratio, error}, work, &result));
    return result;
}

static double deviation_by_brute_force(const Mesh *fine, const Mesh *coarse) {
    double greatest = 0;
    for (size_t i = 0; i < (size_t)3 * fine->primitive_count; i++)
        greatest = fmax(greatest, solid_distance(coarse, solid_corner(fine, i)));
    for (size_t i = 0; i < (size_t)3 * coarse->primitive_count; i += 3) {
        Vec3 sum = vec3_add(solid_corner(coarse, i),
                            vec3_add(solid_corner(coarse, i + 1), solid_corner(coarse, i + 2)));
        greatest = fmax(greatest, solid_distance(fine, vec3_scale(sum, 1.0 / 3)));
    }
    return greatest;
}

TEST(a_simplified_mesh_stays_within_its_stated_error) {
    const Mesh *ball = lumpy_ball(work, 3);
    size_t before = ball->primitive_count;
    for (int i = 0; i < 3; i++) {
        double error = 0.015 * (1 << i), measured = 0;
        Mesh mesh = simplified(work, ball, 0, error);
        require(KERNEL_FOR(work->isa, mesh_deviation)(ball, &mesh, work, &measured));
        assert_near(measured, deviation_by_brute_force(ball, &mesh), 1e-9);
        require(measured <= error && measured > error / 4);
        assert_in_range(mesh.primitive_count, 12, before * 0.9);
        before = mesh.primitive_count;
    }
}

TEST(a_ratio_is_reached_without_cracks_between_batches) {
    const Mesh *ball = lumpy_ball(work, 6);
    for (int i = 0; i < 2; i++) {
        double ratio = i ? 0.02 : 0.85;
        Mesh mesh = simplified(work, ball, ratio, INFINITY);
        assert_in_range(mesh.primitive_count, 0.85 * ball->primitive_count * ratio,
                        ball->primitive_count * ratio + 8);
        assert_int_equal(solid_open_edges(work, &mesh, 1), 0);
    }
}

TEST(texture_seams_and_the_normals_at_creases_are_kept) {
    Mesh mesh = simplified(work, shape_create(SHAPE_CYLINDER, work), 0.2, INFINITY);
    assert_in_range(mesh.primitive_count, 12, 4 * 192 / 5);
    assert_int_equal(solid_open_edges(work, &mesh, 1), 0);
    for (size_t i = 0; i < (size_t)3 * mesh.primitive_count; i += 3) {
        Vec3 apex = solid_corner(&mesh, i);
        Vec3 normal = vec3_unit(vec3_cross(vec3_sub(solid_corner(&mesh, i + 1), apex),
                                           vec3_sub(solid_corner(&mesh, i + 2), apex)));
        size_t a = mesh.indices[i], b = mesh.indices[i + 1];
        assert_near(vec3_dot(normal, vec3_load(mesh.normals + 3 * a)), 1, 0.1);
        require(fabs(normal.y) > 0.9 || fabsf(mesh.uvs[0][2 * a] - mesh.uvs[0][2 * b]) < 0.2);
    }
}

TEST(levels_state_their_errors_and_keep_two_materials_joined) {
    const Mesh *ball = lumpy_ball(work, 3);
    const Mesh *halves[] = {
        solid_from(work, ball->positions, ball->vertex_count, ball->indices, 640),
        solid_from(work, ball->positions, ball->vertex_count, ball->indices + (size_t)3 * 640, 640)};
    Mesh results[2];
    require(simplify_to_levels((Patchwork){halves, 2}, work, results));
    const Detail *first = mesh_with_levels(halves[0], &results[0], work->arena)->details,
                 *second = mesh_with_levels(halves[1], &results[1], work->arena)->details;
    require(first->level_count >= 3 && first->level_count == second->level_count);
    assert_ptr_equal(first->levels[first->level_count - 1].mesh, halves[0]);
    for (unsigned i = 0; i + 1 < first->level_count; i++) {
        require(first->levels[i].error == second->levels[i].error &&
                first->levels[i].error > first->levels[i + 1].error);
        require(deviation_by_brute_force(halves[0], first->levels[i].mesh) <= first->levels[i].error + 1e-9);
        assert_int_equal(solid_open_edges(work, (Mesh[]){*first->levels[i].mesh, *second->levels[i].mesh}, 2),
                         0);
    }
}

static bool simplify_within_error(const void *mesh, const TaskContext *work, Mesh *result) {
    return simplify((Patchwork){(const Mesh *[]){mesh}, 1}, (Simplification){0.7, 0.1}, work, result);
}

TEST(threads_stops_and_refusals_change_nothing) {
    assert_same_on_threads(work, simplify_within_error, lumpy_ball(work, 6));
    assert_gives_up_cleanly(work, simplify_within_error, lumpy_ball(work, 2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_simplified_mesh_stays_within_its_stated_error),
        cmocka_unit_test(a_ratio_is_reached_without_cracks_between_batches),
        cmocka_unit_test(texture_seams_and_the_normals_at_creases_are_kept),
        cmocka_unit_test(levels_state_their_errors_and_keep_two_materials_joined),
        cmocka_unit_test(threads_stops_and_refusals_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
