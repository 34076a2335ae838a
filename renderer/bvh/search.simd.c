#include "renderer/bvh/walk.h"

typedef struct Search {
    ItemVisitor *visit;
    void *context;
} Search;

INLINE float visit_item(void *context, const void *leaf, float until) {
    const Search *search = context;
    return fmin(until, search->visit(search->context, *(const uint32_t *)leaf));
}

void KERNEL(tree_search)(const Tree *tree, MovingBox moving, ItemVisitor *visit, void *context) {
    if (!tree->root || box_is_empty(moving.box))
        return;
    Box box = {vec3_scale(vec3_sub(moving.box.min, tree->origin), tree->scale),
               vec3_scale(vec3_sub(moving.box.max, tree->origin), tree->scale)};
    Probe probe = probe_of_box(box, vec3_scale(moving.motion, tree->scale));
    tree_walk(tree->root, &probe, 0, 1, true, visit_item, &(Search){visit, context});
}
