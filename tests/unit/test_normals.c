#include "renderer/geometry/normals.h"
#include "renderer/geometry/shapes.h"
#include "tests/support/check.h"

#include <string.h>

static Vec3 corner_vector(const Mesh *mesh, const float *values, size_t corner) {
    require(values);
    return vec3_load(values + (size_t)3 * mesh->indices[corner]);
}

// A copy without normals; unless `indexed`, each corner has a vertex of its own.
static Mesh stripped(const TaskContext *work, const Mesh *source, double scale, bool indexed) {
    size_t corners = (size_t)3 * source->primitive_count;
    Mesh mesh = {.vertex_count = indexed ? source->vertex_count : corners,
                 .primitive_count = source->primitive_count};
    mesh.indices = ARENA_ARRAY(work->arena, uint32_t, corners);
    mesh.positions = mesh_attribute_alloc(work->arena, mesh.vertex_count, 3);
    memset(mesh.positions, 0, 3 * sizeof(float) * mesh.vertex_count);
    for (size_t i = 0; i < corners; i++) {
        mesh.indices[i] = indexed ? source->indices[i] : i;
        vec3_store(mesh.positions + (size_t)3 * mesh.indices[i],
                   vec3_scale(corner_vector(source, source->positions, i), scale));
    }
    return mesh;
}

TEST(round_shapes_get_their_true_normals_at_any_size) {
    const Shape shapes[] = {SHAPE_SPHERE, SHAPE_CYLINDER, SHAPE_CONE, SHAPE_TORUS, SHAPE_CAPSULE};
    const double scales[] = {1, 1e-6, 1e6, 1e-15, 1e15};
    for (size_t i = 0; i < COUNT_OF(shapes) * COUNT_OF(scales); i++) {
        const Mesh *shape = shape_create(shapes[i / COUNT_OF(scales)], work);
        Mesh mesh = stripped(work, shape, scales[i % COUNT_OF(scales)], i % 2);
        require(mesh_add_normals(&mesh, work));
        for (size_t corner = 0; corner < (size_t)3 * mesh.primitive_count; corner++)
            assert_near(vec3_length(vec3_sub(corner_vector(&mesh, mesh.normals, corner),
                                             corner_vector(shape, shape->normals, corner))),
                        0, radians(1.5));
    }
}

TEST(a_box_needs_no_normals) {
    Mesh mesh = stripped(work, shape_create(SHAPE_BOX, work), 1, true);
    require(mesh_add_normals(&mesh, work) && !mesh.normals && mesh.vertex_count == 24);
}

// A sheet 100 wide whose profile goes on by each length, having turned by each angle. Its u counts the steps.
static Mesh sheet(const TaskContext *work, const double (*steps)[2], uint32_t count) {
    Mesh mesh = {.vertex_count = 2 * count + 2, .primitive_count = 2 * count};
    mesh.indices = ARENA_ARRAY(work->arena, uint32_t, 6 * count);
    mesh.positions = mesh_attribute_alloc(work->arena, mesh.vertex_count, 3);
    mesh.uvs[0] = mesh_attribute_alloc(work->arena, mesh.vertex_count, 2);
    double x = 0, z = 0, angle = 0;
    for (size_t i = 0;; i++) {
        memcpy(mesh.positions + 6 * i, (float[]){x, 0, z, x, 100, z}, 6 * sizeof(float));
        memcpy(mesh.uvs[0] + 4 * i, (float[]){i, 0, i, 1}, 4 * sizeof(float));
        if (i == count)
            break;
        memcpy(mesh.indices + 6 * i, (uint32_t[]){2 * i, 2 * i + 2, 2 * i + 3, 2 * i, 2 * i + 3, 2 * i + 1},
               6 * sizeof(uint32_t));
        angle += radians(steps[i][1]), x += steps[i][0] * cos(angle), z -= steps[i][0] * sin(angle);
    }
    require(mesh_add_normals(&mesh, work));
    return mesh;
}

// Each step's normals lean by these angles at its start and at its end.
static void assert_leans(const Mesh *mesh, const double (*leans)[2]) {
    for (size_t corner = 0; corner < (size_t)3 * mesh->primitive_count; corner++) {
        size_t step = corner / 6, end = (size_t)mesh->uvs[0][(size_t)2 * mesh->indices[corner]] - step;
        Vec3 normal = corner_vector(mesh, mesh->normals, corner);
        require(end < 2);
        assert_near(degrees(atan2(normal.x, normal.z)), leans[step][end], 0.01);
    }
}

TEST(large_faces_stay_flat_up_to_a_smooth_fillet) {
    Mesh mesh =
        sheet(work, (const double[][2]){{50, 0}, {1, 11.25}, {1, 22.5}, {1, 22.5}, {1, 22.5}, {8, 11.25}}, 6);
    assert_leans(&mesh, (const double[][2]){{0, 0}, {0, 22.5}, {22.5, 45}, {45, 67.5}, {67.5, 90}, {90, 90}});
}

// Where a CAD program samples the two ends of a bore differently, each facet has a sliver along one side.
TEST(a_sliver_weighs_as_its_facet) {
    float across = cos(radians(20)), down = -sin(radians(20));
    float positions[3 * 7 + 4] = {-1, 0,           0, -1,        30,     0, 0,    0,      0,  0,   30,
                                  0,  across / 10, 0, down / 10, across, 0, down, across, 30, down};
    uint32_t indices[] = {0, 2, 3, 0, 3, 1, 2, 4, 3, 4, 5, 3, 5, 6, 3};
    Mesh mesh = {.vertex_count = 7, .primitive_count = 5, .indices = indices, .positions = positions};
    require(mesh_add_normals(&mesh, work));
    assert_near(degrees(asin(corner_vector(&mesh, mesh.normals, 1).x)), 10, 0.1);
}

TEST(creases_and_chamfers_stay_sharp) {
    Mesh mesh = sheet(work, (const double[][2]){{5, 0}, {5, 30}, {5, 10}, {0.2, 20}, {5, 20}}, 5);
    assert_leans(&mesh, (const double[][2]){{0, 0}, {30, 35}, {35, 40}, {60, 60}, {80, 80}});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(round_shapes_get_their_true_normals_at_any_size),
        cmocka_unit_test(a_box_needs_no_normals),
        cmocka_unit_test(large_faces_stay_flat_up_to_a_smooth_fillet),
        cmocka_unit_test(a_sliver_weighs_as_its_facet),
        cmocka_unit_test(creases_and_chamfers_stay_sharp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
