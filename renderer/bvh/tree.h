// The bounding volume hierarchy: a tree of boxes, eight to a node at any SIMD width. Its leaves are packs of
// a mesh's triangles, or single items such as instances.
#pragma once

#include "renderer/geometry/mesh.h"

enum {
    TREE_WIDTH = 8,
    TREE_MAX_DEPTH = 36,
    TREE_MAX_PENDING = TREE_MAX_DEPTH * TREE_WIDTH, // children that a depth-first walk has yet to visit
};

// The address of a Node, or one past that of a leaf.
typedef const char *Child;

static inline bool child_is_leaf(Child child) { return (uintptr_t)child & 1; }
static inline const void *child_leaf(Child child) { return child - 1; }

// A place that holds no child has an empty box.
typedef struct Node {
    float sides[3][2][TREE_WIDTH]; // for each axis, the low and the high side of each child
    Child children[TREE_WIDTH];
} Node;

// A place that holds no triangle repeats the number before it, with all corners at the origin.
typedef struct TrianglePack {
    float corners[3][3][TREE_WIDTH]; // by corner, then by axis
    uint32_t primitives[TREE_WIDTH]; // in the mesh
} TrianglePack;

// A tree has a space of its own in which all lies within 1 of the origin, so that floats neither overflow nor
// vanish. It refers to nothing outside its arena.
typedef struct Tree {
    Child root;  // NULL if there is nothing in it
    Box box;     // in its own space
    Vec3 origin; // a point p is at (p - origin) * scale there
    double scale;
} Tree;

static inline Affine tree_space(const Tree *tree) {
    Affine shrink = affine_scaling((Vec3){tree->scale, tree->scale, tree->scale}),
           move = affine_translation(vec3_scale(tree->origin, -1));
    return affine_multiply(&shrink, &move);
}

// Both build in the work's arena, the same tree for any threads and instruction set, and are false if the
// work was stopped or memory was refused.

// Leaves are TrianglePacks, whose corners are the mesh's exactly. Lines and points give an empty tree.
[[nodiscard]] bool tree_of_mesh(Tree *tree, const Mesh *mesh, const TaskContext *work);
// A leaf is a uint32_t: the index of a box. Empty boxes are left out.
[[nodiscard]] bool tree_of_boxes(Tree *tree, const Box *boxes, uint32_t count, const TaskContext *work);

// A box that moves by `motion` from time 0 to time 1.
typedef struct MovingBox {
    Box box;
    Vec3 motion;
} MovingBox;

// Returns the time after which nothing is of interest any more; below 0 to end the search.
typedef double ItemVisitor(void *context, uint32_t item);

// Visits every item of a tree of boxes that the moving box touches, and perhaps some that it nearly does.
typedef void TreeSearch(const Tree *tree, MovingBox moving, ItemVisitor *visit, void *context);
KERNEL_ENTRY(TreeSearch, tree_search);
