#include "renderer/geometry/shapes.h"
#include "renderer/geometry/subdivide.h"
#include "tests/support/models.h"
#include "tests/support/solids.h"

#define CUBE_POINTS "v -1 -1 -1\nv 1 -1 -1\nv -1 1 -1\nv 1 1 -1\nv -1 -1 1\nv 1 -1 1\nv -1 1 1\nv 1 1 1\n"

static Mesh subdivided(const TaskContext *work, const Mesh *mesh, Scheme scheme, int levels) {
    Mesh result;
    require(subdivide((Patchwork){&mesh, 1}, (Subdivision){scheme, levels}, work, &result));
    assert_int_equal(result.primitive_count, subdivided_count(mesh, (Subdivision){scheme, levels}));
    return result;
}

static void assert_has_vertex(const Mesh *mesh, Vec3 point) {
    double nearest = INFINITY;
    for (size_t i = 0; i < mesh->vertex_count; i++)
        nearest = fmin(nearest, vec3_length(vec3_sub(solid_vertex(mesh, i), point)));
    assert_near(nearest, 0, 1e-6);
}

// By the limit mask (n^2 v + 4 sum e + sum f) / (n (n + 5)), after one step worked out by hand: that gives
// corners at 5/9, edge points at 3/4 and face points at 1.
TEST(a_cube_has_the_counts_and_limit_points_of_catmull_clark) {
    const Model *cube = model_of(
        load_text(work, CUBE_POINTS "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n"));
    for (int levels = 1; levels <= 4; levels++) {
        Mesh mesh = subdivided(work, cube->parts[0].mesh, SCHEME_CATMULL_CLARK, levels);
        assert_int_equal(mesh.primitive_count, 12 << 2 * levels);
        assert_int_equal(mesh.vertex_count, (6 << 2 * levels) + 2);
        assert_has_vertex(&mesh, (Vec3){0.5, -0.5, 0.5});
        assert_has_vertex(&mesh, (Vec3){0, 68.0 / 81, 0});
        assert_has_vertex(&mesh, (Vec3){395.0 / 648, 0, -395.0 / 648});
        assert_int_equal(solid_open_edges(work, &mesh, 1), 0);
        for (size_t i = 0; i < mesh.vertex_count; i++)
            assert_near(vec3_dot(vec3_load(mesh.normals + 3 * i), vec3_unit(solid_vertex(&mesh, i))), 1,
                        0.02);
    }
}

// The five neighbours of a corner average to 1 / sqrt 5 of it.
TEST(an_icosahedron_has_the_counts_and_limit_points_of_loop) {
    const Mesh *icosahedron = solid_icosahedron(work);
    double beta = (5.0 / 8 - pow(3.0 / 8 + cos(2 * M_PI / 5) / 4, 2)) / 5, own = 3 / (8 * beta);
    double radius = (own + sqrt(5)) / (own + 5);
    for (int levels = 1; levels <= 4; levels++) {
        Mesh mesh = subdivided(work, icosahedron, SCHEME_LOOP, levels);
        assert_int_equal(mesh.primitive_count, 20 << 2 * levels);
        assert_int_equal(mesh.vertex_count, (10 << 2 * levels) + 2);
        for (size_t i = 0; i < 12; i++)
            assert_has_vertex(&mesh, vec3_scale(solid_vertex(icosahedron, i), radius));
        assert_int_equal(solid_open_edges(work, &mesh, 1), 0);
    }
}

TEST(a_boundary_is_a_cubic_b_spline_and_a_lone_corner_stays) {
    const Model *tube = model_of(load_text(work, CUBE_POINTS "f 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n"));
    for (Scheme scheme = 0; scheme <= SCHEME_LOOP; scheme++) {
        Mesh mesh = subdivided(work, tube->parts[0].mesh, scheme, 2);
        assert_has_vertex(&mesh, (Vec3){2.0 / 3, 2.0 / 3, 1});
        assert_has_vertex(&mesh, (Vec3){11.0 / 12, 0, -1});
        assert_int_equal(solid_open_edges(work, &mesh, 1), 32);
    }
    Mesh plane = subdivided(work, shape_create(SHAPE_PLANE, work), SCHEME_CATMULL_CLARK, 3);
    for (size_t i = 0; i < plane.vertex_count; i++) {
        assert_near(solid_vertex(&plane, i).x + 0.5, plane.uvs[0][2 * i], 1e-6);
        assert_near(solid_vertex(&plane, i).z + 0.5, plane.uvs[0][2 * i + 1], 1e-6);
    }
}

TEST(texture_seams_stay_apart_while_the_surface_stays_whole) {
    Mesh mesh = subdivided(work, shape_create(SHAPE_BOX, work), SCHEME_CATMULL_CLARK, 2);
    assert_int_equal(solid_open_edges(work, &mesh, 1), 0);
    for (size_t corner = 0; corner < (size_t)3 * mesh.primitive_count; corner += 3) {
        const float *a = mesh.uvs[0] + (size_t)2 * mesh.indices[corner],
                    *b = mesh.uvs[0] + (size_t)2 * mesh.indices[corner + 1],
                    *c = mesh.uvs[0] + (size_t)2 * mesh.indices[corner + 2];
        assert_near((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]), -1.0 / 16, 0);
    }
}

TEST(a_model_in_two_materials_is_one_surface) {
    const Model *cube = model_of(LOAD_FILES(
        work,
        text_file("cube.obj", "mtllib m.mtl\n" CUBE_POINTS
                              "usemtl a\nf 1 3 4 2\nusemtl b\nf 5 6 8 7\nf 1 2 6 5\nusemtl a\nf 3 7 8 4\n"
                              "usemtl b\nf 1 5 7 3\nf 2 4 8 6\n"),
        text_file("m.mtl", "newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 1 0\n")));
    require(cube->part_count == 2);
    Mesh results[2];
    require(subdivide((Patchwork){(const Mesh *[]){cube->parts[0].mesh, cube->parts[1].mesh}, 2},
                      (Subdivision){SCHEME_CATMULL_CLARK, 2}, work, results));
    assert_true(results[0].primitive_count == 2 * 32 && results[1].primitive_count == 4 * 32);
    assert_int_equal(solid_open_edges(work, results, 2), 0);
    for (int i = 0; i < 2; i++)
        assert_has_vertex(&results[i], (Vec3){0.5, 0.5, 0.5});
}

TEST(a_concave_polygon_of_a_ply_is_one_face) {
    const Model *model = model_of(load_text(
        work,
        "ply\nformat ascii 1.0\nelement vertex 6\nproperty float x\nproperty float y\nproperty float z\n"
        "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
        "0 0 0\n3 0 0\n3 2 0\n2 2 0\n2 3 0\n0 3 0\n6 0 1 2 3 4 5\n"));
    Mesh mesh = subdivided(work, model->parts[0].mesh, SCHEME_CATMULL_CLARK, 1);
    assert_int_equal(mesh.primitive_count, 12);
    assert_int_equal(mesh.vertex_count, 13);
}

TEST(any_soup_of_polygons_stays_within_its_box) {
    Random random = {7};
    for (int round = 0; round < 200; round++) {
        Draft draft = {.arena = work->arena};
        draft_print(&draft, CUBE_POINTS);
        for (int face = 0; face < 1 + round % 12; face++) {
            draft_print(&draft, "\nf");
            for (uint32_t corner = 3 + random_bits(&random) % 5; corner > 0; corner--)
                draft_print(&draft, " %u", 1 + random_bits(&random) % 8);
        }
        const Mesh *soup = model_of(load_bytes(work, draft_bytes(&draft)))->parts[0].mesh;
        Mesh mesh;
        require(subdivide((Patchwork){&soup, 1}, (Subdivision){round % 2, 2}, work, &mesh));
        for (size_t i = 0; i < (size_t)3 * mesh.vertex_count; i++)
            require(fabsf(mesh.positions[i]) <= 1.000001f && isfinite(mesh.normals[i]));
    }
}

typedef struct Job {
    const Mesh *mesh;
    Subdivision subdivision;
} Job;

static bool run_job(const void *context, const TaskContext *work, Mesh *result) {
    const Job *job = context;
    return subdivide((Patchwork){&job->mesh, 1}, job->subdivision, work, result);
}

TEST(threads_stops_and_refusals_change_nothing) {
    for (Scheme scheme = 0; scheme <= SCHEME_LOOP; scheme++) {
        assert_same_on_threads(work, run_job, &(Job){shape_create(SHAPE_BOX, work), {scheme, 6}});
        assert_gives_up_cleanly(work, run_job, &(Job){shape_create(SHAPE_BOX, work), {scheme, 3}});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cube_has_the_counts_and_limit_points_of_catmull_clark),
        cmocka_unit_test(an_icosahedron_has_the_counts_and_limit_points_of_loop),
        cmocka_unit_test(a_boundary_is_a_cubic_b_spline_and_a_lone_corner_stays),
        cmocka_unit_test(texture_seams_stay_apart_while_the_surface_stays_whole),
        cmocka_unit_test(a_model_in_two_materials_is_one_surface),
        cmocka_unit_test(a_concave_polygon_of_a_ply_is_one_face),
        cmocka_unit_test(any_soup_of_polygons_stays_within_its_box),
        cmocka_unit_test(threads_stops_and_refusals_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
