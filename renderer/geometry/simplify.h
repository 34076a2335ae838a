// Fewer triangles for the same shape, by edge collapse with quadrics (Garland and Heckbert, in
// meshoptimizer). The vertices that remain do not move. Seams of texture, colour and material are kept.
#pragma once

#include "renderer/geometry/facets.h"
#include "renderer/geometry/levels.h"

// It stops at whichever it reaches first.
typedef struct Simplification {
    double ratio; // the share of triangles to keep; 0 for any
    double error; // the greatest mesh_deviation, in the mesh's units; INFINITY for any
} Simplification;

// All are false or NULL if the work was stopped or memory was refused.
[[nodiscard]] bool simplify(Patchwork patchwork, Simplification simplification, const TaskContext *work,
                            Mesh *results);

// Gives each result nothing but the levels coarser than its mesh, with no pointer to that. All have the same
// errors and sphere, so that a view takes the same level of each and they stay joined.
[[nodiscard]] bool simplify_to_levels(Patchwork patchwork, const TaskContext *work, Mesh *results);
// A copy of the mesh that has those levels, and itself as the finest.
[[nodiscard]] const Mesh *mesh_with_levels(const Mesh *mesh, const Mesh *result, Arena *arena);
