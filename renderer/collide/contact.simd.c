// Walks two trees together. At each step the larger side opens, and the other's box probes its children.
#include "renderer/collide/contact.h"

#include "renderer/bvh/walk.h"

typedef struct Branch {
    Child child;
    Box box; // in its own tree's space
} Branch;

// Each array has the one that moves and then the other.
typedef struct Meeting {
    const PlacedTree *trees[2];
    Affine from_other[2]; // to each tree's space from the other's
    Vec3 others_motion[2], motion;
    const TaskContext *work;
    Contact *first;
    bool found;
} Meeting;

typedef struct Triangles {
    Vec3 corners[TREE_WIDTH][3];
    Box boxes[TREE_WIDTH]; // around the part of their way that matters
} Triangles;

static void unpack(Triangles *triangles, const TrianglePack *pack, const Affine *to_world, Vec3 from,
                   Vec3 to) {
    for (int i = 0; i < TREE_WIDTH; i++) {
        Box box = BOX_EMPTY;
        for (int k = 0; k < 3; k++) {
            const float (*corner)[TREE_WIDTH] = pack->corners[k];
            triangles->corners[i][k] =
                affine_point(to_world, (Vec3){corner[0][i], corner[1][i], corner[2][i]});
            box = box_with_point(box, triangles->corners[i][k]);
        }
        bool vacant = i > 0 && pack->primitives[i] == pack->primitives[i - 1];
        triangles->boxes[i] =
            vacant ? BOX_EMPTY
                   : (Box){vec3_add(box.min, vec3_min(from, to)), vec3_add(box.max, vec3_max(from, to))};
    }
}

static void meet_leaves(Meeting *meeting, const Branch branches[2], double entry) {
    Triangles moving, still;
    unpack(&moving, child_leaf(branches[0].child), &meeting->trees[0]->to_world,
           vec3_scale(meeting->motion, entry), vec3_scale(meeting->motion, MIN(meeting->first->time, 1)));
    unpack(&still, child_leaf(branches[1].child), &meeting->trees[1]->to_world, (Vec3){0, 0, 0},
           (Vec3){0, 0, 0});
    for (int i = 0; i < TREE_WIDTH; i++)
        for (int j = 0; j < TREE_WIDTH; j++)
            if (!box_is_empty(box_overlap(moving.boxes[i], still.boxes[j])))
                meeting->found |=
                    triangles_meet(moving.corners[i], still.corners[j], meeting->motion, meeting->first);
}

static double size_in_world(const Meeting *meeting, const Branch branches[2], int side) {
    Vec3 diagonal = affine_direction(&meeting->trees[side]->to_world, box_size(branches[side].box));
    return child_is_leaf(branches[side].child) ? -1 : vec3_dot(diagonal, diagonal);
}

static Branch branch_of(const Node *node, int i) {
    const float (*sides)[2][TREE_WIDTH] = node->sides;
    return (Branch){
        node->children[i],
        {{sides[0][0][i], sides[1][0][i], sides[2][0][i]}, {sides[0][1][i], sides[1][1][i], sides[2][1][i]}}};
}

static int take_earliest(unsigned *met, const float *entries) {
    int earliest = __builtin_ctz(*met);
    for (unsigned rest = *met; rest;) {
        int i = take_bit(&rest);
        earliest = entries[i] < entries[earliest] ? i : earliest;
    }
    *met ^= 1u << earliest;
    return earliest;
}

// Their boxes do not meet before the time `entry`.
static void meet(Meeting *meeting, const Branch branches[2], double entry) {
    if (child_is_leaf(branches[0].child) && child_is_leaf(branches[1].child)) {
        meet_leaves(meeting, branches, entry);
        return;
    }
    int side = size_in_world(meeting, branches, 1) > size_in_world(meeting, branches, 0);
    const Node *node = (const Node *)branches[side].child;
    Probe probe = probe_of_box(box_transform(branches[!side].box, &meeting->from_other[side]),
                               meeting->others_motion[side]);
    float entries[TREE_WIDTH];
    Branch next[2] = {branches[0], branches[1]};
    for (unsigned met = probe_children(&probe, node, 0, 1, entries); met && !is_cancelled(meeting->work);) {
        int i = take_earliest(&met, entries);
        if (entries[i] >= meeting->first->time)
            return;
        next[side] = branch_of(node, i);
        meet(meeting, next, fmax(entry, entries[i] * (1 - 1e-4)));
    }
}

bool KERNEL(trees_meet)(const PlacedTree *moving, const PlacedTree *still, Vec3 motion,
                        const TaskContext *work, Contact *first) {
    Meeting meeting = {{moving, still},
                       {affine_multiply(&moving->to_tree, &still->to_world),
                        affine_multiply(&still->to_tree, &moving->to_world)},
                       {affine_direction(&moving->to_tree, vec3_scale(motion, -1)),
                        affine_direction(&still->to_tree, motion)},
                       motion,
                       work,
                       first,
                       false};
    meet(&meeting, (Branch[]){{moving->tree->root, moving->tree->box}, {still->tree->root, still->tree->box}},
         0);
    return meeting.found;
}
