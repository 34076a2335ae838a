#include "renderer/geometry/shapes.h"
#include "tests/support/check.h"

static const struct {
    double area, volume;
    Vec3 size;
} EXPECTED[SHAPE_COUNT] = {
    [SHAPE_BOX] = {6, 1, {1, 1, 1}},
    [SHAPE_SPHERE] = {M_PI, M_PI / 6, {1, 1, 1}},
    [SHAPE_PLANE] = {1, 0, {1, 0, 1}},
    [SHAPE_CYLINDER] = {1.5 * M_PI, M_PI / 4, {1, 1, 1}},
    [SHAPE_CONE] = {M_PI / 4 * (1 + 2.2360680), M_PI / 12, {1, 1, 1}},
    [SHAPE_TORUS] = {4 * M_PI * M_PI * 0.35 * 0.15, 2 * M_PI * M_PI * 0.35 * 0.15 * 0.15, {1, 0.3, 1}},
    [SHAPE_CAPSULE] = {M_PI / 2, M_PI / 32 + M_PI / 48, {0.5, 1, 0.5}},
};

TEST(shapes_have_their_size_and_face_outwards_with_unmirrored_textures) {
    for (Shape shape = 0; shape < SHAPE_COUNT; shape++) {
        const Mesh *mesh = shape_create(shape, work);
        double area = 0, volume = 0;
        for (size_t i = 0; i < mesh->primitive_count; i++) {
            size_t a = mesh->indices[3 * i], b = mesh->indices[3 * i + 1], c = mesh->indices[3 * i + 2];
            Vec3 apex = vec3_load(mesh->positions + 3 * a);
            Vec3 cross = vec3_cross(vec3_sub(vec3_load(mesh->positions + 3 * b), apex),
                                    vec3_sub(vec3_load(mesh->positions + 3 * c), apex));
            area += vec3_length(cross) / 2, volume += vec3_dot(apex, cross) / 6;
            assert_near(vec3_dot(vec3_unit(cross), vec3_load(mesh->normals + 3 * b)), 1, 0.003);
            // With v downwards, counter-clockwise has a negative area.
            const float *uv = mesh->uvs[0];
            require((uv[2 * b] - uv[2 * a]) * (uv[2 * c + 1] - uv[2 * a + 1]) <
                    (uv[2 * b + 1] - uv[2 * a + 1]) * (uv[2 * c] - uv[2 * a]));
        }
        assert_near(area, EXPECTED[shape].area, 0.003 * area);
        assert_near(volume, EXPECTED[shape].volume, 0.003 * volume);
        assert_near(vec3_length(vec3_sub(box_size(mesh->bounds), EXPECTED[shape].size)), 0, 1e-6);
        assert_near(vec3_length(box_centre(mesh->bounds)), 0, 1e-6);
    }
}

TEST(the_top_of_a_texture_is_up_and_its_middle_faces_the_viewer) {
    const Mesh *sphere = shape_create(SHAPE_SPHERE, work);
    for (size_t i = 0; i < sphere->vertex_count; i++) {
        double around = 2 * M_PI * (sphere->uvs[0][2 * i] - 0.5), down = M_PI * sphere->uvs[0][2 * i + 1];
        Vec3 expected = {sin(down) * sin(around) / 2, cos(down) / 2, sin(down) * cos(around) / 2};
        assert_near(vec3_length(vec3_sub(vec3_load(sphere->positions + 3 * i), expected)), 0, 1e-6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_have_their_size_and_face_outwards_with_unmirrored_textures),
        cmocka_unit_test(the_top_of_a_texture_is_up_and_its_middle_faces_the_viewer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
