// When two meshes first touch, as one of them moves in a straight line from time 0 to time 1. Without motion
// that is whether they touch now. Triangles are compared in doubles.
#pragma once

#include "renderer/bvh/bvh.h"

typedef struct Contact {
    double time; // INFINITY if there is none
    Vec3 normal; // of length 1, toward the one that moves; zero if they touch from the start
} Contact;

#define CONTACT_NONE ((Contact){.time = INFINITY})

// Both replace *first if they find an earlier one, and return whether they did.
bool triangles_meet(const Vec3 moving[3], const Vec3 still[3], Vec3 motion, Contact *first);

// Ends early if the work is stopped.
typedef bool TreesMeet(const PlacedTree *moving, const PlacedTree *still, Vec3 motion,
                       const TaskContext *work, Contact *first);
KERNEL_ENTRY(TreesMeet, trees_meet);
