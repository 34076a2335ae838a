// Generated tangents against MikkTSpace's own results, and against a sphere's parallels.
#include "renderer/geometry/tangents.h"
#include "tests/support/stage.h"

enum { GRID_SIDE = 3, GRID_CORNER_COUNT = 24 };

// What generateTangents of the npm package mikktspace 1.1.1 returns for create_grid's corners, given v
// upward.
static const double EXPECTED_TANGENTS[GRID_CORNER_COUNT][4] = {
    {0.99698, 0.07769, 0, 1},          {0.99583, 0.06336, 0.06563, 1},    {0.95188, 0.05113, 0.30218, 1},
    {0.99698, 0.07769, 0, 1},          {0.95188, 0.05113, 0.30218, 1},    {0.96556, 0.08052, 0.24743, 1},
    {-0.98548, 0.16967, -0.00686, -1}, {-0.97362, 0.22758, 0.01643, -1},  {-0.93847, 0.31135, -0.14944, -1},
    {-0.98548, 0.16967, -0.00686, -1}, {-0.93847, 0.31135, -0.14944, -1}, {-0.95664, 0.18111, -0.22813, -1},
    {0.96556, 0.08052, 0.24743, 1},    {0.95188, 0.05113, 0.30218, 1},    {0.87019, 0.02456, 0.49211, 1},
    {0.96556, 0.08052, 0.24743, 1},    {0.87019, 0.02456, 0.49211, 1},    {0.87998, 0.08879, 0.46663, 1},
    {-0.95664, 0.18111, -0.22813, -1}, {-0.93847, 0.31135, -0.14944, -1}, {-0.90541, 0.27834, -0.32057, -1},
    {-0.95664, 0.18111, -0.22813, -1}, {-0.90541, 0.27834, -0.32057, -1}, {-0.89965, 0.16373, -0.40475, -1}};

static void set_grid_vertex(Mesh *mesh, size_t vertex, int row, int column) {
    static const double COLUMN_U[GRID_SIDE] = {0, 0.6, 0.1};
    double x = column + 0.3 * row * row, y = row + 0.2 * column;
    vec3_store(mesh->positions + 3 * vertex, (Vec3){x, y, 0.25 * x * y});
    vec3_store(mesh->normals + 3 * vertex, vec3_unit((Vec3){-0.25 * y, -0.25 * x, 1}));
    mesh->uvs[0][2 * vertex] = COLUMN_U[column] + 0.1 * row * column;
    mesh->uvs[0][2 * vertex + 1] = 1 - (0.4 * row + 0.05 * column * column);
}

// Returns an uneven saddle of 2 by 2 quads, whose texture is mirrored at the middle column.
static Mesh create_grid(bool shares_vertices, Arena *arena) {
    static const int QUAD_CORNERS[6][2] = {{0, 0}, {0, 1}, {1, 1}, {0, 0}, {1, 1}, {1, 0}};
    Mesh mesh;
    require(mesh_alloc(&mesh, MESH_TRIANGLES, GRID_CORNER_COUNT, GRID_CORNER_COUNT / 3, arena));
    mesh.vertex_count = shares_vertices ? GRID_SIDE * GRID_SIDE : GRID_CORNER_COUNT;
    mesh.primitive_count = GRID_CORNER_COUNT / 3;
    for (int corner = 0; corner < GRID_CORNER_COUNT; corner++) {
        int row = corner / 12 + QUAD_CORNERS[corner % 6][0],
            column = corner / 6 % 2 + QUAD_CORNERS[corner % 6][1];
        mesh.indices[corner] = shares_vertices ? GRID_SIDE * row + column : corner;
        set_grid_vertex(&mesh, mesh.indices[corner], row, column);
    }
    return mesh;
}

TEST(tangents_match_mikktspace_with_or_without_shared_vertices) {
    for (int shares_vertices = 0; shares_vertices < 2; shares_vertices++) {
        Mesh mesh = create_grid(shares_vertices, work->arena);
        const float *tangents = mesh_generate_tangents(&mesh, 0, work);
        require(tangents);
        for (int i = 0; i < 4 * GRID_CORNER_COUNT; i++)
            assert_near(tangents[i], EXPECTED_TANGENTS[i / 4][i % 4], 2e-5);
    }
}

TEST(tangents_of_a_sphere_follow_its_parallels) {
    const Mesh *sphere = shape_create(SHAPE_SPHERE, work);
    require(sphere);
    const float *tangents = mesh_generate_tangents(sphere, 0, work);
    require(tangents);
    for (size_t corner = 0; corner < (size_t)3 * sphere->primitive_count; corner++) {
        Vec3 normal = vec3_load(sphere->normals + (size_t)3 * sphere->indices[corner]);
        if (fabs(normal.y) < 0.99)
            assert_near(vec3_dot(vec3_load(tangents + 4 * corner), vec3_unit((Vec3){normal.z, 0, -normal.x})),
                        1, 1e-3);
        assert_near(tangents[4 * corner + 3], 1, 0);
    }
}

TEST(tangents_have_unit_length_where_texture_coordinates_are_degenerate) {
    Mesh mesh = create_grid(true, work->arena);
    for (size_t i = 0; i < (size_t)2 * 2 * GRID_SIDE; i++)
        mesh.uvs[0][i] = 0.5f;
    const float *tangents = mesh_generate_tangents(&mesh, 0, work);
    require(tangents);
    for (size_t corner = 0; corner < GRID_CORNER_COUNT; corner++)
        assert_near(vec3_length(vec3_load(tangents + 4 * corner)), 1, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tangents_match_mikktspace_with_or_without_shared_vertices),
        cmocka_unit_test(tangents_of_a_sphere_follow_its_parallels),
        cmocka_unit_test(tangents_have_unit_length_where_texture_coordinates_are_degenerate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
