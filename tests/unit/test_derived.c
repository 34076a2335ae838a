// A mesh's tree is built once for as long as the mesh lives, and is kept no longer.
#include "renderer/geometry/derived.h"
#include "tests/support/clutter.h"

// A host that keeps trees in its own arena.
typedef struct TreeHost {
    const TaskContext *work;
    Memo entries;
    int lookups, builds;
} TreeHost;

static const void *keep(void *self, Bytes key, DerivedBuilder *build, void *context) {
    TreeHost *host = self;
    const void **slot = memo_slot(&host->entries, key.data, key.size);
    require(slot);
    host->lookups++;
    host->builds += !*slot;
    return *slot ? *slot : (*slot = build(context, host->work));
}

static TaskContext work_beside(const TaskContext *work) {
    TaskContext own = context_with_arena(work, arena_create_beside(work->arena));
    require(own.arena);
    return own;
}

static Instance triangles_in(const TaskContext *work, Random *random) {
    return (Instance){.mesh = random_triangles(&(Stage){.work = work}, random, 20, 0.3),
                      .to_world = AFFINE_IDENTITY};
}

TEST(a_tree_lives_as_long_as_its_mesh) {
    Random random = {1};
    TaskContext asset = work_beside(work);
    arena_set_stamp(asset.arena, 7);
    const Instance first_part = triangles_in(&asset, &random), second_part = triangles_in(&asset, &random);
    TreeHost host = {work, .entries = {.arena = work->arena}};
    for (int requests = 1; requests <= 2; requests++) {
        TaskContext request = work_beside(work);
        const Instance written = triangles_in(&request, &random);
        DerivedCache cache = {&host, keep, {.arena = request.arena}};
        const Tree *of_written = NULL;
        for (int view = 0; view < 30; view++) {
            TaskContext frame = work_beside(work);
            const Instance posed = triangles_in(&frame, &random);
            const Instance *instances[] = {&posed, &first_part, &written, &second_part, &posed};
            size_t held = arena_size(request.arena);
            Bvh bvh;
            require(bvh_create(&bvh, instances, COUNT_OF(instances), &cache, &frame));
            for (size_t i = 0; i < COUNT_OF(instances); i++) {
                const Tree *tree = bvh.placed[i].tree;
                Vec3 corner = vec3_add(vec3_scale(tree->box.max, 1 / tree->scale), tree->origin);
                assert_true(vec3_length(vec3_sub(corner, instances[i]->mesh->bounds.max)) < 1e-4);
            }
            assert_ptr_equal(bvh.placed[0].tree, bvh.placed[4].tree);
            assert_true(view == 0 || (bvh.placed[2].tree == of_written && arena_size(request.arena) == held));
            of_written = bvh.placed[2].tree;
            arena_destroy(frame.arena);
        }
        assert_int_equal(host.lookups, requests); // the asset's small parts share an entry
        assert_int_equal(host.builds, 1);
        arena_destroy(request.arena);
    }
    arena_destroy(asset.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_tree_lives_as_long_as_its_mesh)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
