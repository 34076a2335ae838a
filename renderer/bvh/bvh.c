#include "renderer/bvh/bvh.h"

enum { INSTANCES_PER_TASK = 1 << 10 };
constexpr double MIN_THICKNESS = 0x1p-26; // of an instance's size

static double linear_norm(const Affine *a) {
    return vec3_length(
        (Vec3){vec3_length(affine_row(a, 0)), vec3_length(affine_row(a, 1)), vec3_length(affine_row(a, 2))});
}

// A transform that flattens has cofactors that take the direction it loses to the normal of what is left.
static Affine thickened(Affine a) {
    Affine cofactors = affine_for_normals(&a);
    double size = linear_norm(&a), share = MIN_THICKNESS * size / linear_norm(&cofactors);
    Affine thick = a;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            thick.m[i][j] += share * cofactors.m[i][j];
    return fabs(affine_determinant(&thick)) > 2 * fabs(affine_determinant(&a)) ? thick : a;
}

typedef struct Placing {
    const Instance *const *instances;
    const void *const *trees; // NULL for lines and points
    uint32_t count;
    PlacedTree *placed;
    Box *boxes;
} Placing;

static void place_trees(void *context, size_t index, unsigned) {
    const Placing *placing = context;
    Span span = chunk_span(index, placing->count, INSTANCES_PER_TASK);
    for (size_t i = span.begin; i < span.end; i++) {
        const Tree *tree = placing->trees[i] ? placing->trees[i] : &(Tree){.scale = 1};
        Affine space = tree_space(tree), to_mesh = affine_inverse(&space);
        Affine to_world = affine_multiply(&placing->instances[i]->to_world, &to_mesh);
        to_world = thickened(to_world);
        Affine to_tree = affine_inverse(&to_world);
        bool has_surface = tree->root && isfinite(linear_norm(&to_tree));
        placing->placed[i] = (PlacedTree){to_tree, has_surface ? tree : NULL, to_world};
        placing->boxes[i] = has_surface ? box_transform(tree->box, &to_world) : BOX_EMPTY;
    }
}

static bool build_tree(void *tree, const Mesh *mesh, const TaskContext *work) {
    return tree_of_mesh(tree, mesh, work);
}

static const void **find_trees(const Instance *const *instances, uint32_t count, DerivedCache *cache,
                               const TaskContext *work) {
    static const Derivation TREES = {sizeof(Tree), build_tree};
    const Mesh **meshes = ARENA_ARRAY(work->arena, const Mesh *, count);
    for (uint32_t i = 0; meshes && i < count; i++)
        meshes[i] = instances[i]->mesh->mode == MESH_TRIANGLES ? instances[i]->mesh : NULL;
    return meshes ? meshes_derive(meshes, count, &TREES, cache, work) : NULL;
}

bool bvh_create(Bvh *bvh, const Instance *const *instances, uint32_t count, DerivedCache *cache,
                const TaskContext *work) {
    Placing placing = {instances, find_trees(instances, count, cache, work), count,
                       ARENA_ARRAY(work->arena, PlacedTree, count), ARENA_ARRAY(work->arena, Box, count)};
    if (!placing.trees || !placing.placed || !placing.boxes ||
        !parallel_for(work, chunk_count(count, INSTANCES_PER_TASK), place_trees, &placing) ||
        !tree_of_boxes(&bvh->top, placing.boxes, count, work))
        return false;
    bvh->to_top = tree_space(&bvh->top);
    bvh->instances = instances;
    bvh->placed = placing.placed;
    return true;
}
