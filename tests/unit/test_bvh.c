#include "renderer/collide/body.h"
#include "renderer/collide/pick.h"
#include "tests/support/clutter.h"
#include "tests/support/scarcity.h"

#include <string.h>

static const Rgb WHITE = {1, 1, 1};

static RayHit cast(const Bvh *bvh, Ray ray, RayCaster *caster) {
    RayHit hit;
    caster(bvh, &(RayBatch){&ray, &hit, .count = 1});
    return hit;
}

static RayHit closest(const Bvh *bvh, Vec3 origin, Vec3 direction) {
    return cast(bvh, (Ray){origin, direction, 0, INFINITY}, KERNEL_FOR(isa_best(), bvh_closest_hits));
}

// Moller and Trumbore's test in doubles, on every triangle.
static RayHit by_brute_force(const Stage *stage, Ray ray) {
    RayHit best = {ray.far, .instance = RAY_MISSED};
    for (uint32_t i = 0; i < stage->scene.instance_count; i++)
        for (uint32_t primitive = 0; primitive < stage->instances[i].mesh->primitive_count; primitive++) {
            Vec3 c[3];
            primitive_corners(&stage->instances[i], primitive, false, c);
            Vec3 first = vec3_sub(c[1], c[0]), second = vec3_sub(c[2], c[0]),
                 from = vec3_sub(ray.origin, c[0]);
            Vec3 p = vec3_cross(ray.direction, second), q = vec3_cross(from, first);
            double size = vec3_dot(first, p), t = vec3_dot(second, q) / size;
            double u = vec3_dot(from, p) / size, v = vec3_dot(ray.direction, q) / size;
            if (u >= 0 && v >= 0 && u + v <= 1 && t >= ray.near && t < best.t)
                best = (RayHit){t, i, primitive,
                                u, v, size * affine_determinant(&stage->instances[i].to_world) < 0};
        }
    return best;
}

TEST(hits_are_those_of_brute_force) {
    Random random = {1};
    Stage *stage = stage_create(work, 1, 1);
    for (uint32_t i = 0; i < 12; i++)
        stage_add(stage, random_triangles(stage, &random, 1 + 3 * i * i, 0.25), random_placement(&random, 2),
                  WHITE);
    Bvh bvh = stage_bvh(stage, work);
    int hits = 0;
    for (int i = 0; i < 600; i++) {
        Vec3 origin = random_vector(&random, i % 3 ? 3 : 3000);
        Ray ray = {origin, vec3_sub(random_vector(&random, 2), origin), i % 5 ? 0 : 0.9,
                   i % 4 ? INFINITY : 1};
        ray.direction = i % 7 ? ray.direction : (Vec3){0, -5, 0};
        RayHit expected = by_brute_force(stage, ray),
               hit = cast(&bvh, ray, KERNEL_FOR(work->isa, bvh_closest_hits));
        assert_int_equal(hit.instance, expected.instance);
        assert_int_equal(cast(&bvh, ray, KERNEL_FOR(work->isa, bvh_any_hits)).instance == RAY_MISSED,
                         expected.instance == RAY_MISSED);
        if (expected.instance == RAY_MISSED)
            continue;
        hits++;
        assert_int_equal(hit.primitive, expected.primitive);
        assert_int_equal(hit.back, expected.back);
        assert_near((hit.t - expected.t) * vec3_length(ray.direction), 0, 1e-4);
        assert_near(hit.u, expected.u, 2e-3);
        assert_near(hit.v, expected.v, 2e-3);
    }
    assert_in_range(hits, 200, 550);
}

TEST(no_ray_leaves_a_closed_mesh_by_an_edge_or_a_corner) {
    Random random = {2};
    Stage *stage = stage_create(work, 1, 1);
    stage_add(stage, shape_create(SHAPE_SPHERE, work), random_placement(&random, 0), WHITE);
    Bvh bvh = stage_bvh(stage, work);
    for (uint32_t i = 0; i < 2 * stage->instances->mesh->primitive_count; i++) {
        Vec3 c[3], origin = i % 4 < 2 ? random_vector(&random, 0.1) : (Vec3){0, 0, 0};
        primitive_corners(stage->instances, i / 2, false, c);
        Vec3 target = i % 2 ? c[0] : vec3_scale(vec3_add(c[1], c[2]), 0.5);
        RayHit hit = closest(&bvh, origin, vec3_sub(target, origin));
        assert_true(hit.instance == 0 && hit.back);
        assert_near(hit.t, 1, 1e-5);
    }
}

TEST(size_distance_and_flatness_cost_no_precision) {
    const struct {
        double position, size, thickness;
    } cases[] = {{0, 1e-25, 1e-25}, {0, 1e25, 1e25}, {1e9, 0.01, 0.01}, {3, 2, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double at = cases[i].position, size = cases[i].size;
        Stage *stage = stage_create(work, 1, 1);
        stage_add_shape(stage, SHAPE_BOX, (Vec3){at, 0, 0}, (Vec3){size, cases[i].thickness, size}, WHITE);
        stage_add_shape(stage, SHAPE_BOX, (Vec3){-at - 5 * size, 0, 0}, (Vec3){size, size, size}, WHITE);
        Bvh bvh = stage_bvh(stage, work);
        RayHit hit = closest(&bvh, (Vec3){at + 0.4999 * size, 1e6 * size, 0}, (Vec3){0, -1, 0});
        assert_true(hit.instance == 0 && !hit.back);
        assert_near((1e6 * size - hit.t) / size, cases[i].thickness / size / 2, 1e-5);
        assert_true(closest(&bvh, (Vec3){at + 0.5001 * size, 1e6 * size, 0}, (Vec3){0, -1, 0}).instance ==
                    RAY_MISSED);
    }
}

// All in one place, and then each twice as far out as the last, which no balanced tree suits.
TEST(piles_and_outliers_make_a_tree_too) {
    enum { PILED = 300, COUNT = 400 };
    float positions[COUNT][9];
    for (int i = 0; i < COUNT; i++) {
        float z = i < PILED ? 0 : -ldexpf(1, i - COUNT);
        memcpy(positions[i], (float[]){-1, -1, z, 1, -1, z, 0, 1, z}, sizeof positions[i]);
    }
    Stage *stage = stage_create(work, 1, 1);
    stage_add_triangles(stage, positions[0], 3 * COUNT, WHITE);
    Bvh bvh = stage_bvh(stage, work);
    assert_int_equal(closest(&bvh, (Vec3){0, 0, -1}, (Vec3){0, 0, 1}).primitive, COUNT - 1);
    assert_int_equal(closest(&bvh, (Vec3){0, 0, 0}, (Vec3){0, 0, 1}).primitive, PILED - 1);
}

static bool is_left_of_middle(void *context, size_t ray, const RayHit *hit) {
    const Ray *rays = context;
    return rays[ray].origin.x + hit->t * rays[ray].direction.x < 0;
}

TEST(rays_pass_culled_faces_and_cut_outs) {
    Stage *stage = stage_create(work, 1, 1);
    for (int z = 3; z >= 0; z--)
        stage_add_quad(stage, 2, z, WHITE);
    Bvh bvh = stage_bvh(stage, work);
    Ray rays[] = {{{-0.5, 0, 9}, {0, 0, -1}, 0, 20},
                  {{0.5, 0, 9}, {0, 0, -1}, 0, 20},
                  {{0.5, 0, -9}, {0, 0, 1}, 0, 20}};
    RayHit hits[3];
    const uint8_t treatments[] = {RAYS_PASS_FRONT, RAYS_ASK, RAYS_PASS_FRONT | RAYS_PASS_BACK,
                                  RAYS_PASS_BACK};
    RayBatch batch = {rays, hits, 3, treatments, is_left_of_middle, rays};
    KERNEL_FOR(work->isa, bvh_closest_hits)(&bvh, &batch);
    assert_true(hits[0].instance == 1 && hits[1].instance == 3 && hits[2].instance == 0);
    KERNEL_FOR(work->isa, bvh_any_hits)(&bvh, &batch);
    assert_true(hits[1].instance == 3 && hits[2].instance == 0);
}

static void assert_same_tree(Child a, Child b) {
    require(child_is_leaf(a) == child_is_leaf(b) && !a == !b);
    if (child_is_leaf(a)) {
        require(memcmp(child_leaf(a), child_leaf(b), sizeof(TrianglePack)) == 0);
    } else if (a) {
        require(memcmp(a, b, offsetof(Node, children)) == 0);
        for (int i = 0; i < TREE_WIDTH; i++)
            assert_same_tree(((const Node *)a)->children[i], ((const Node *)b)->children[i]);
    }
}

// Large enough for every parallel step, and scattered enough to have been sorted.
TEST(threads_and_instruction_sets_change_nothing) {
    Random random = {3};
    Stage *stage = stage_create(work, 1, 1);
    const Mesh *mesh = random_triangles(stage, &random, 140000, 0.002);
    stage_add(stage, mesh, AFFINE_IDENTITY, WHITE);
    Bvh plain = stage_bvh(stage, &(TaskContext){work->arena, NULL, ISA_BASELINE});
    Bvh fast = stage_bvh(stage, &(TaskContext){work->arena, threads_for_test(work->arena, 3), work->isa});
    assert_same_tree(plain.placed->tree->root, fast.placed->tree->root);
    assert_non_null(mesh->given_order);
    for (size_t given = 0; given < mesh->primitive_count; given += 499) {
        const float *p = mesh->positions + 9 * given;
        Vec3 c[3] = {vec3_load(p), vec3_load(p + 3), vec3_load(p + 6)},
             normal = vec3_unit(triangle_normal(c));
        Vec3 middle = vec3_scale(vec3_add(vec3_add(c[0], c[1]), c[2]), 1.0 / 3);
        Ray ray = {vec3_sub(middle, normal), normal, 1 - 1e-5, 2};
        RayHit a = cast(&plain, ray, bvh_closest_hits_baseline),
               b = cast(&fast, ray, KERNEL_FOR(work->isa, bvh_closest_hits));
        assert_true(a.t == b.t && a.u == b.u && a.v == b.v && a.primitive == b.primitive);
        assert_int_equal(ray_find(&fast, &ray, work->isa).triangle, given);
    }
}

TEST(a_build_that_is_stopped_or_refused_memory_says_so) {
    const Mesh *mesh = random_triangles(stage_create(work, 1, 1), &(Random){4}, 34000, 0.01);
    Tree tree;
    for (int allowed = 1; allowed < 12; allowed += 2) {
        TaskContext starved = context_with_arena(work, arena_refusing_after(work->arena, MIN(allowed, 7)));
        assert_false(tree_of_mesh(&tree, mesh, &starved));
        arena_destroy(starved.arena);
        assert_false(tree_of_mesh(
            &tree, mesh,
            &(TaskContext){work->arena, threads_stopping_after(work->arena, allowed), work->isa}));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_are_those_of_brute_force),
        cmocka_unit_test(no_ray_leaves_a_closed_mesh_by_an_edge_or_a_corner),
        cmocka_unit_test(size_distance_and_flatness_cost_no_precision),
        cmocka_unit_test(piles_and_outliers_make_a_tree_too),
        cmocka_unit_test(rays_pass_culled_faces_and_cut_outs),
        cmocka_unit_test(threads_and_instruction_sets_change_nothing),
        cmocka_unit_test(a_build_that_is_stopped_or_refused_memory_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
