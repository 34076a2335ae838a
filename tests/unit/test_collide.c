#include "renderer/collide/collide.h"
#include "renderer/collide/measure.h"
#include "tests/support/clutter.h"

static const Rgb WHITE = {1, 1, 1};
static const Vec3 ONE = {1, 1, 1}, ZERO = {0, 0, 0};

static CollisionWorld world_of(const Stage *stage) {
    Bvh bvh = stage_bvh(stage, stage->work);
    CollisionWorld world = {&stage->scene, bodies_create(&stage->scene, stage->work),
                            arena_copy(stage->work->arena, &bvh, 1, sizeof bvh)};
    require(world.bodies && world.bvh);
    return world;
}

static const Volume *volumes_of(const CollisionWorld *world, VolumeKind kind, const TaskContext *work) {
    Volume *volumes = ARENA_ARRAY(work->arena, Volume, world->scene->object_count);
    for (size_t i = 0; i < world->scene->object_count; i++)
        require(volumes && volume_fit(&volumes[i], kind, &world->bodies[i], work));
    return volumes;
}

static double signed_volume(Vec3 a, Vec3 b, Vec3 c, Vec3 d) {
    return vec3_dot(triangle_normal((Vec3[]){a, b, c}), vec3_sub(d, a));
}

// Triangles in general position cross where an edge of one goes through the other.
static bool edge_pierces(const Vec3 edges[3], const Vec3 c[3]) {
    for (int i = 0; i < 3; i++) {
        Vec3 p = edges[i], q = edges[(i + 1) % 3];
        bool side = signed_volume(p, q, c[0], c[1]) > 0;
        if (signed_volume(c[0], c[1], c[2], p) * signed_volume(c[0], c[1], c[2], q) < 0 &&
            side == (signed_volume(p, q, c[1], c[2]) > 0) && side == (signed_volume(p, q, c[2], c[0]) > 0))
            return true;
    }
    return false;
}

static bool cross_by_brute_force(const Instance *a, Vec3 shift, const Instance *b) {
    for (uint32_t i = 0; i < a->mesh->primitive_count; i++) {
        Vec3 first[3], second[3];
        primitive_corners(a, i, false, first);
        for (int k = 0; k < 3; k++)
            first[k] = vec3_add(first[k], shift);
        for (uint32_t j = 0; j < b->mesh->primitive_count; j++) {
            primitive_corners(b, j, false, second);
            if (edge_pierces(first, second) || edge_pierces(second, first))
                return true;
        }
    }
    return false;
}

static Stage *clutter(const TaskContext *work, Random *random, uint32_t count, double reach) {
    Stage *stage = stage_create(work, 1, 1);
    for (uint32_t i = 0; i < count; i++)
        stage_add(stage, random_triangles(stage, random, 1 + random_bits(random) % 40, 0.4),
                  random_placement(random, reach), WHITE);
    return stage;
}

TEST(pairs_are_those_of_brute_force_and_no_volume_misses_one) {
    enum { COUNT = 30 };
    Stage *stage = clutter(work, &(Random){1}, COUNT, 2.5);
    CollisionWorld world = world_of(stage);
    TaskContext threaded = {work->arena, threads_for_test(work->arena, 3), ISA_BASELINE};
    for (int kind = -1; kind < VOLUME_KIND_COUNT; kind++) {
        const Volume *volumes = kind < 0 ? NULL : volumes_of(&world, kind, work);
        Pairs pairs;
        require(world_collide_all(&world, volumes, SIZE_MAX, &threaded, &pairs));
        size_t found = 0;
        for (uint32_t a = 0; a < COUNT; a++)
            for (uint32_t b = a + 1; b < COUNT; b++) {
                bool hit = world_collide(&world, volumes, b, a, work);
                if (volumes)
                    assert_true(hit || !world_collide(&world, NULL, a, b, work));
                else
                    assert_int_equal(hit,
                                     cross_by_brute_force(&stage->instances[a], ZERO, &stage->instances[b]));
                require(!hit || (found < pairs.count && pairs.objects[found][0] == a &&
                                 pairs.objects[found][1] == b));
                found += hit;
            }
        assert_int_equal(found, pairs.count);
        assert_in_range(found, 10, COUNT * (COUNT - 1) / 2 - 50);
        require(world_collide_all(&world, volumes, found - 1, work, &pairs));
        assert_null(pairs.objects);
    }
}

TEST(a_sweep_stops_where_the_meshes_begin_to_cross) {
    Random random = {2};
    int hits = 0;
    for (int round = 0; round < 40; round++) {
        Stage *stage = clutter(work, &random, 2, 4);
        const Instance *mover = &stage->instances[0], *other = &stage->instances[1];
        CollisionWorld world = world_of(stage);
        Vec3 motion =
            vec3_scale(vec3_sub(affine_column(&other->to_world, 3), affine_column(&mover->to_world, 3)), 2);
        double time = world_sweep(&world, 0, motion, work).contact.time;
        for (int step = 1; step <= 8 && time > 0; step++)
            assert_false(
                cross_by_brute_force(mover, vec3_scale(motion, (fmin(time, 1) - 1e-7) * step / 8), other));
        assert_true(time > 1 || cross_by_brute_force(mover, vec3_scale(motion, time + 1e-7), other));
        hits += time <= 1;
    }
    assert_in_range(hits, 20, 40);
}

TEST(a_fast_bullet_hits_a_thin_wall) {
    Stage *stage = stage_create(work, 1, 1);
    stage_add_shape(stage, SHAPE_SPHERE, (Vec3){-50, 0, 0}, (Vec3){0.01, 0.01, 0.01}, WHITE);
    stage_add_shape(stage, SHAPE_BOX, (Vec3){20, 0, 0}, (Vec3){0.001, 3, 3}, WHITE);
    stage_add_shape(stage, SHAPE_BOX, (Vec3){13.37, 0, 0}, (Vec3){0.001, 3, 3}, WHITE);
    CollisionWorld world = world_of(stage);
    Impact impact = world_sweep(&world, 0, (Vec3){100, 0, 0}, work);
    assert_int_equal(impact.object, 2);
    assert_near(impact.contact.time, (63.37 - 0.0055) / 100, 1e-9);
    assert_near(impact.contact.normal.x, -1, 1e-9);
    assert_true(isinf(world_sweep(&world, 0, (Vec3){63.364, 0, 0}, work).contact.time));
    assert_true(isinf(world_sweep(&world, 0, (Vec3){100, 2.4, 0}, work).contact.time));
}

TEST(triangles_in_one_plane_meet_edge_on) {
    const Vec3 left[3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, right[3] = {{1, 1, 0}, {2, 1, 0}, {1, 2, 0}};
    Contact contact = CONTACT_NONE;
    assert_false(triangles_meet(left, right, ZERO, &contact));
    assert_true(triangles_meet(left, right, (Vec3){2, 2, 0}, &contact));
    assert_near(contact.time, 0.25, 1e-15);
}

static double overhang(const Volume *volume, Vec3 point) {
    const OrientedBox *box = &volume->oriented;
    if (volume->kind == VOLUME_OBB) {
        double most = -INFINITY;
        for (int i = 0; i < 3; i++)
            most = fmax(most, fabs(vec3_dot(vec3_sub(point, box->centre), box->axes[i])) - box->half[i]);
        return most;
    }
    const Vec3 *ends = volume->capsule.ends;
    Vec3 along = vec3_sub(ends[1], ends[0]), from = vec3_sub(point, ends[0]);
    double share = CLAMP(vec3_dot(from, along) / fmax(vec3_dot(along, along), 1e-300), 0, 1);
    return vec3_length(vec3_sub(from, vec3_scale(along, share))) - volume->capsule.radius;
}

// The mesh is large enough to be fitted in slices. The last placement makes no copy.
TEST(a_volume_taken_from_a_copy_holds_and_touches_its_own_body) {
    Stage *stage = stage_create(work, 1, 1);
    const Mesh *mesh = random_triangles(stage, &(Random){5}, 20000, 0.1);
    const Vec3 scales[] = {{3, 1, 0.5}, {6, 2, 1}, {-0.3, 0.1, 0.05}, {1, 1, 4}};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        Affine turn = affine_rotation((Vec3){10 + 25.0 * i, 40, 70.0 * i}), scale = affine_scaling(scales[i]);
        turn.m[0][3] = 5.0 * i;
        stage_add(stage, mesh, affine_multiply(&turn, &scale), WHITE);
    }
    const Body *bodies = bodies_create(&stage->scene, work);
    const VolumeKind kinds[] = {VOLUME_SPHERE, VOLUME_OBB, VOLUME_CAPSULE};
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        Volume first, volume;
        require(bodies && volume_fit(&first, kinds[k], bodies, work));
        for (size_t i = 0; i < COUNT_OF(scales); i++) {
            assert_int_equal(body_is_copy(&bodies[i], bodies, 1e-9, &(Affine){}), i < 3);
            require(volume_fit_like(&volume, &bodies[i], &first, bodies, work));
            double most = -INFINITY;
            for (size_t v = 0; v < mesh->vertex_count; v++)
                most = fmax(most, overhang(&volume, affine_point(&stage->instances[i].to_world,
                                                                 vec3_load(mesh->positions + 3 * v))));
            assert_near(most, 0, volume.slack);
        }
    }
}

// Each volume of a unit cube against that of another at (x, y, 0), just where they part.
TEST(volumes_are_solid_and_part_where_their_shapes_do) {
    const struct {
        VolumeKind kind;
        double turn;
        Vec3 scale, touching;
    } cases[] = {
        {VOLUME_AABB, 0, ONE, {1, 1, 0}},
        {VOLUME_AABB, 45, ONE, {M_SQRT2, M_SQRT2, 0}},
        {VOLUME_SPHERE, 0, ONE, {1, 1, 1}},
        {VOLUME_OBB, 30, ONE, {sqrt(0.75), 0.5, 0}},
        {VOLUME_K_DOP, 45, ONE, {M_SQRT1_2, M_SQRT1_2, 0}},
        {VOLUME_CAPSULE, 45, {9, 1, 1}, {-1, 1, 0}},
        {VOLUME_CAPSULE, 0, {9, 1, 1}, {9 + M_SQRT2, 0, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Stage *stage = stage_create(work, 1, 1);
        Affine turn = affine_rotation((Vec3){0, 0, cases[i].turn}), scale = affine_scaling(cases[i].scale);
        const double shares[] = {0, 1, 1.001};
        for (size_t k = 0; k < COUNT_OF(shares); k++) {
            Affine move = affine_translation(vec3_scale(cases[i].touching, shares[k])),
                   shape = affine_multiply(&turn, &scale);
            stage_add(stage, shape_create(SHAPE_BOX, work), affine_multiply(&move, &shape), WHITE);
        }
        stage_add_shape(stage, SHAPE_BOX, ZERO, (Vec3){0.1, 0.1, 0.1}, WHITE);
        CollisionWorld world = world_of(stage);
        const Volume *volumes = volumes_of(&world, cases[i].kind, work);
        assert_true(world_collide(&world, volumes, 0, 1, work));
        assert_false(world_collide(&world, volumes, 0, 2, work));
        assert_true(world_collide(&world, volumes, 0, 3, work));
        assert_false(world_collide(&world, NULL, 0, 3, work));
    }
}

// The turn is in the vertices, so the fit cannot take it from the instance.
TEST(an_oriented_box_finds_the_axes_of_a_cube_and_of_an_egg) {
    Affine turn = affine_rotation((Vec3){20, 35, 50});
    for (int egg = 0; egg < 2; egg++) {
        Affine scale = affine_scaling(egg ? (Vec3){1, 2, 3} : ONE), baked = affine_multiply(&turn, &scale);
        const Mesh *shape = shape_create(egg ? SHAPE_SPHERE : SHAPE_BOX, work);
        float *positions = ARENA_ARRAY(work->arena, float, (size_t)9 * shape->primitive_count);
        for (size_t i = 0; i < (size_t)3 * shape->primitive_count; i++)
            vec3_store(positions + 3 * i,
                       affine_point(&baked, vec3_load(shape->positions + (size_t)3 * shape->indices[i])));
        Stage *stage = stage_create(work, 1, 1);
        stage_add_triangles(stage, positions, 3 * shape->primitive_count, WHITE);
        CollisionWorld world = world_of(stage);
        const double *half = volumes_of(&world, VOLUME_OBB, work)->oriented.half;
        assert_near(8 * half[0] * half[1] * half[2], egg ? 6 : 1, egg ? 0.02 : 1e-5);
    }
}

TEST(shapes_have_the_areas_and_volumes_of_their_formulas) {
    const struct {
        Shape shape;
        double area, volume;
    } cases[] = {{SHAPE_BOX, 24, 8},
                 {SHAPE_SPHERE, 4 * M_PI, 4 * M_PI / 3},
                 {SHAPE_CYLINDER, 6 * M_PI, 2 * M_PI},
                 {SHAPE_CONE, M_PI * (1 + sqrt(5)), 2 * M_PI / 3},
                 {SHAPE_PLANE, 4, NAN}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Stage *stage = stage_create(work, 1, 1);
        stage_add_shape(stage, cases[i].shape, (Vec3){1e6, 5, 0}, (Vec3){2, -2, 2}, WHITE);
        Measures measures = body_measure(bodies_create(&stage->scene, work), work);
        assert_near(measures.area / cases[i].area, 1, 0.005);
        assert_int_equal(measures.watertight, !isnan(cases[i].volume));
        assert_true(measures.watertight ? fabs(measures.volume / cases[i].volume - 1) < 0.01
                                        : isnan(measures.volume));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_are_those_of_brute_force_and_no_volume_misses_one),
        cmocka_unit_test(a_sweep_stops_where_the_meshes_begin_to_cross),
        cmocka_unit_test(a_volume_taken_from_a_copy_holds_and_touches_its_own_body),
        cmocka_unit_test(a_fast_bullet_hits_a_thin_wall),
        cmocka_unit_test(triangles_in_one_plane_meet_edge_on),
        cmocka_unit_test(volumes_are_solid_and_part_where_their_shapes_do),
        cmocka_unit_test(an_oriented_box_finds_the_axes_of_a_cube_and_of_an_egg),
        cmocka_unit_test(shapes_have_the_areas_and_volumes_of_their_formulas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
