// What a view chooses among levels of detail, and what that looks like.
#include "renderer/geometry/derived.h"
#include "renderer/geometry/levels.h"
#include "renderer/prepare/lod.h"
#include "tests/support/solids.h"
#include "tests/support/stage.h"

static const Rgb WHITE = {1, 1, 1};

static double distance_to(Shape shape, Vec3 p) {
    double out = hypot(p.x, p.z);
    switch (shape) {
    case SHAPE_SPHERE:
        return fabs(vec3_length(p) - 0.5);
    case SHAPE_TORUS:
        return fabs(hypot(out - 0.35, p.y) - 0.15);
    case SHAPE_CAPSULE:
        return fabs(hypot(out, fmax(fabs(p.y) - 0.25, 0)) - 0.25);
    case SHAPE_CYLINDER:
        return fmin(0.5 - out, 0.5 - fabs(p.y));
    default:
        return fmin(((0.5 - p.y) / 2 - out) * 2 / sqrt(5), p.y + 0.5);
    }
}

TEST(each_level_of_a_shape_is_closed_within_its_error_and_has_the_same_box) {
    for (Shape shape = 0; shape < SHAPE_COUNT; shape++) {
        const Mesh *usual = shape_create(shape, work);
        for (unsigned level = 0; usual->details && level < 8; level++) {
            const Level *at = &usual->details->levels[level];
            assert_int_equal(at->primitive_count, at->mesh->primitive_count);
            assert_int_equal(solid_open_edges(work, at->mesh, 1), 0);
            assert_near(vec3_length(vec3_sub(box_size(at->mesh->bounds), box_size(usual->bounds))), 0, 1e-6);
            for (size_t i = 0; i < 3 * at->primitive_count; i++) {
                Vec3 sum =
                    vec3_add(solid_corner(at->mesh, i), solid_corner(at->mesh, i / 3 * 3 + (i + 1) % 3));
                assert_near(distance_to(shape, vec3_scale(sum, 0.5)), 0, at->error + 1e-6);
            }
        }
    }
}

// The larger ones reach into the picture with a piece of their rim, and need levels that are not kept.
TEST(a_sphere_of_any_size_has_its_outline_within_a_third_of_a_pixel) {
    static const double radii[] = {2, 7, 30, 400, 4000};
    for (size_t i = 0; i < COUNT_OF(radii); i++) {
        double radius = radii[i], x = radius > 30 ? -radius * 0.8 : 0, y = x * 0.75;
        Stage *stage = stage_create(work, 128, 128);
        stage_look_flat(stage);
        stage_add_shape(stage, SHAPE_SPHERE, (Vec3){x, y, 0}, (Vec3){2 * radius, 2 * radius, 2}, WHITE)
            ->shading = SHADING_UNLIT;
        Picture picture = stage_draw(stage);
        for (int row = 0; row < 128; row++)
            for (int column = 0; column < 128; column++) {
                double outside = hypot(column - 63.5 - x, 63.5 - row - y) - radius;
                if (outside > 0.01 || outside < -0.34)
                    assert_int_equal(pixel_at(&picture, column, row)[0], outside < 0 ? 255 : 0);
            }
        assert_in_range(stage_measure(stage).triangles, 8, 70 * radius);
    }
}

typedef struct Shelf {
    const TaskContext *work;
    Memo entries;
    int builds;
} Shelf;

static const void *keep(void *host, Bytes key, DerivedBuilder *derive, void *context) {
    Shelf *shelf = host;
    const void **slot = memo_slot(&shelf->entries, key.data, key.size);
    require(slot);
    shelf->builds += !*slot;
    return *slot ? *slot : (*slot = derive(context, shelf->work));
}

TEST(a_very_fine_level_of_a_cached_shape_is_made_once) {
    arena_set_stamp(work->arena, 1);
    Stage *stage = stage_create(work, 16, 16);
    stage_look_flat(stage);
    stage_add_shape(stage, SHAPE_SPHERE, (Vec3){1500, 0, 0}, (Vec3){3000, 3000, 2}, WHITE);
    uint64_t triangles = stage_measure(stage).triangles;
    Shelf shelf = {work, .entries = {.arena = work->arena}};
    stage->scene.derived = &(DerivedCache){&shelf, keep, {.arena = work->arena}};
    for (int view = 0; view < 2; view++)
        assert_int_equal(stage_measure(stage).triangles, triangles);
    assert_int_equal(shelf.builds, 1);
}

static Stage *row_of_shapes(const TaskContext *work) {
    Stage *stage = stage_create(work, 96, 64);
    for (Shape shape = 0; shape < SHAPE_COUNT; shape++)
        stage_add_shape(stage, shape, (Vec3){shape, 0.1 * shape, -0.5 * shape}, (Vec3){1, 0.7, 0.9}, WHITE);
    stage_add_light(stage, LIGHT_DIRECTIONAL, (Vec3){1, -2, -1}, 1);
    return stage;
}

TEST(the_fitted_camera_and_the_bounds_do_not_depend_on_the_detail) {
    Stage *stage = row_of_shapes(work);
    Picture fitted = stage_draw(stage);
    FrameStats small = stage_measure(stage);
    stage->scene.width *= 4, stage->scene.height *= 4;
    FrameStats large = stage_measure(stage);
    require(large.triangles > 2 * small.triangles);
    assert_memory_equal(&small.bounds, &large.bounds, sizeof(Box));
    assert_memory_equal(&small.camera.position, &large.camera.position, sizeof(Vec3));
    stage->scene.width /= 4, stage->scene.height /= 4;
    stage->scene.camera = small.camera;
    Picture sent_back = stage_draw(stage);
    assert_int_equal(pictures_differ_by(&fitted, &sent_back), 0);
}

TEST(the_limit_counts_what_the_view_needs) {
    Stage *stage = row_of_shapes(work);
    Frame *frame;
    stage->scene.primitive_limit = stage_measure(stage).triangles;
    assert_int_equal(frame_prepare(&stage->scene, work, &frame), RENDER_OK);
    stage->scene.primitive_limit--;
    assert_int_equal(frame_prepare(&stage->scene, work, &frame), RENDER_TOO_DETAILED);
}

TEST(a_long_thin_rod_is_as_coarse_as_it_is_thin) {
    Stage *stage = stage_create(work, 64, 64);
    stage_look_flat(stage);
    stage_add_shape(stage, SHAPE_CYLINDER, (Vec3){}, (Vec3){4, 4000, 4}, WHITE);
    assert_int_equal(stage_measure(stage).triangles, 4 * 8);
}

// A square of side 2 that faces +Z: a grid, or points at random that are four times as dense on the left.
typedef struct Cloud {
    uint32_t side;
    bool grid;
} Cloud;

static bool make_cloud(const void *context, const TaskContext *work, Mesh *mesh) {
    const Cloud *cloud = context;
    uint32_t count = cloud->side * cloud->side;
    *mesh = (Mesh){MESH_POINTS, count, count, ARENA_ARRAY(work->arena, uint32_t, count),
                   .positions = mesh_attribute_alloc(work->arena, count, 3)};
    Random random = {9};
    for (uint32_t i = 0; !arena_failed(work->arena) && i < count; i++) {
        uint32_t row = i / cloud->side;
        Vec3 even = {2.0 * (i % cloud->side) / cloud->side - 1, 2.0 * row / cloud->side - 1, 0};
        Vec3 uneven = {random_between(&random, -1, 0) + (i % 5 == 0), random_between(&random, -1, 1), 0};
        vec3_store(mesh->positions + (size_t)3 * i, cloud->grid ? even : uneven);
        mesh->indices[i] = i;
    }
    return !arena_failed(work->arena) && mesh_finish(mesh, work);
}

TEST(the_spacing_of_a_grid_closes_it_without_a_blur) {
    Mesh mesh;
    require(make_cloud(&(Cloud){100, true}, work, &mesh));
    require(mesh.point_spacing > 0.02 * M_SQRT1_2 && mesh.point_spacing < 0.02 * 1.5);
}

TEST(a_cloud_has_no_holes_from_near_or_far_and_is_thinned_to_the_picture) {
    static const double widths[] = {24, 90, 300, 1200}; // of the square, in pixels
    Mesh mesh;
    require(make_cloud(&(Cloud){500, false}, work, &mesh));
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        Stage *stage = stage_create(work, 256, 256);
        stage_look_flat(stage);
        Affine scale = affine_scaling((Vec3){widths[i] / 2, widths[i] / 2, widths[i] / 2}),
               turn = affine_rotation((Vec3){0, 0, 30});
        stage_add(stage, &mesh, affine_multiply(&turn, &scale), WHITE);
        Picture picture = stage_draw(stage);
        size_t holes = 0, inside = 0;
        for (int y = 0; y < 256; y++)
            for (int x = 0; x < 256; x++) {
                double from_centre = hypot(x - 127.5, y - 127.5);
                inside += from_centre < widths[i] / 2;
                holes += from_centre < widths[i] / 2 && pixel_at(&picture, x, y)[0] == 0;
                require(from_centre < widths[i] * M_SQRT1_2 + 2 || pixel_at(&picture, x, y)[0] == 0);
            }
        assert_in_range(holes, 0, inside / 5000);
        assert_int_equal(stage_measure(stage).points, 250000);
        Frame *frame;
        stage->scene.primitive_limit = 5 * widths[i] * widths[i];
        assert_int_equal(frame_prepare(&stage->scene, work, &frame), RENDER_OK);
    }
}

TEST(a_cloud_is_the_same_on_any_threads_and_gives_up_cleanly) {
    assert_same_on_threads(work, make_cloud, &(Cloud){400, false});
    assert_gives_up_cleanly(work, make_cloud, &(Cloud){70, false});
}

// The check must refuse a heap of large spheres, and never a scene that its fitted view can draw.
TEST(the_limit_is_checked_before_the_fit_without_false_refusals) {
    enum { SPHERE_COUNT = 1100 };
    const Mesh *sphere = shape_create(SHAPE_SPHERE, work);
    Instance *instances = ARENA_ARRAY(work->arena, Instance, SPHERE_COUNT);
    require(sphere && instances);
    Material material = material_default();
    Random random = {17};
    for (int spread = 0; spread <= 40; spread += 8) {
        for (size_t i = 0; i < SPHERE_COUNT; i++) {
            Vec3 position = {random_between(&random, 0, spread), 0, random_between(&random, 0, spread / 4.0)};
            instances[i] =
                (Instance){.mesh = sphere, .material = &material, .to_world = affine_translation(position)};
        }
        Scene scene = {.width = 800,
                       .height = 600,
                       .camera = CAMERA_FITTED,
                       .instances = instances,
                       .instance_count = SPHERE_COUNT};
        Frame *frame;
        require(frame_prepare(&scene, work, &frame) == RENDER_OK);
        scene.primitive_limit = draw_list_primitive_count(frame_draw_list(frame), MESH_TRIANGLES);
        assert_int_equal(lod_check_limit(&scene, work), RENDER_OK);
        scene.primitive_limit /= 10;
        if (spread == 0)
            assert_int_equal(lod_check_limit(&scene, work), RENDER_TOO_DETAILED);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_level_of_a_shape_is_closed_within_its_error_and_has_the_same_box),
        cmocka_unit_test(a_sphere_of_any_size_has_its_outline_within_a_third_of_a_pixel),
        cmocka_unit_test(the_fitted_camera_and_the_bounds_do_not_depend_on_the_detail),
        cmocka_unit_test(the_limit_counts_what_the_view_needs),
        cmocka_unit_test(the_limit_is_checked_before_the_fit_without_false_refusals),
        cmocka_unit_test(a_long_thin_rod_is_as_coarse_as_it_is_thin),
        cmocka_unit_test(the_spacing_of_a_grid_closes_it_without_a_blur),
        cmocka_unit_test(a_cloud_has_no_holes_from_near_or_far_and_is_thinned_to_the_picture),
        cmocka_unit_test(a_cloud_is_the_same_on_any_threads_and_gives_up_cleanly),
        cmocka_unit_test(a_very_fine_level_of_a_cached_shape_is_made_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
