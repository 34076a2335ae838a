// What the files that build trees share.
#pragma once

#include "renderer/bvh/tree.h"

// Gives a tree, whose space is set, the items: a mesh's triangles, or else those boxes that `listed` names.
typedef struct TreeItems {
    uint32_t count;
    const Mesh *mesh;
    const Box *boxes;
    const uint32_t *listed;
} TreeItems;

typedef bool TreeGrower(Tree *tree, const TreeItems *items, const TaskContext *work);
KERNEL_ENTRY(TreeGrower, tree_grow);
