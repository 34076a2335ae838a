#include "renderer/bvh/build.h"

// A power of two, so that scaling by it is exact, and one that a float can hold.
static double scale_to_unit(Box box) {
    Vec3 reach = vec3_max(vec3_scale(box.min, -1), box.max);
    int exponent;
    frexp(fmax(fmax(reach.x, reach.y), fmax(reach.z, 0x1p-126)), &exponent);
    return ldexp(1, -exponent);
}

bool tree_of_mesh(Tree *tree, const Mesh *mesh, const TaskContext *work) {
    *tree = (Tree){.scale = 1};
    if (mesh->mode != MESH_TRIANGLES || mesh->primitive_count == 0)
        return true;
    tree->scale = scale_to_unit(mesh->bounds);
    return KERNEL_FOR(work->isa, tree_grow)(tree, &(TreeItems){mesh->primitive_count, .mesh = mesh}, work);
}

bool tree_of_boxes(Tree *tree, const Box *boxes, uint32_t count, const TaskContext *work) {
    *tree = (Tree){.scale = 1};
    uint32_t *listed = ARENA_ARRAY(work->arena, uint32_t, count);
    if (!listed)
        return false;
    TreeItems items = {.boxes = boxes, .listed = listed};
    Box all = BOX_EMPTY;
    for (uint32_t i = 0; i < count; i++)
        if (!box_is_empty(boxes[i]))
            listed[items.count++] = i, all = box_union(all, boxes[i]);
    if (items.count == 0)
        return true;
    tree->origin = box_centre(all);
    tree->scale = scale_to_unit((Box){vec3_sub(all.min, tree->origin), vec3_sub(all.max, tree->origin)});
    return KERNEL_FOR(work->isa, tree_grow)(tree, &items, work);
}
