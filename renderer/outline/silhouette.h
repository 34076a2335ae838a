// The meshes that outline one instance in one view. Their positions are in view space. Both are made in the
// work's arena, and are NULL if the work was stopped or memory was refused.
#pragma once

#include "renderer/camera/view.h"
#include "renderer/outline/edges.h"

typedef struct Drafting {
    const View *view;
    const Mesh *mesh;
    FloatAffine to_view;
    float width; // pixels
} Drafting;

// Lines on the borders, on the edges between a front face and a back face, and on those where the surface
// turns by more than `crease_angle` degrees. There may be none.
[[nodiscard]] Mesh *draft_silhouette(const Drafting *drafting, const EdgeList *edges, float crease_angle,
                                     const TaskContext *work);

// The triangles, each moved out by the width. `welded` is from weld_positions.
[[nodiscard]] Mesh *draft_hull(const Drafting *drafting, const uint32_t *welded, const TaskContext *work);

// Returns how many of the edges are drawn, and writes the two ends of each unless `ends` is NULL.
typedef uint32_t SilhouetteKernel(const Drafting *drafting, const MeshEdge *edges, Span span,
                                  float crease_cosine, float *ends);
KERNEL_ENTRY(SilhouetteKernel, silhouette_select);

// Adds to each corner's sum the triangle's normal times the corner's angle, and that angle.
typedef void HullSumKernel(const Drafting *drafting, const uint32_t *welded, Span triangles,
                           float (*sums)[4]);
KERNEL_ENTRY(HullSumKernel, hull_sum_normals);

typedef void HullMoveKernel(const Drafting *drafting, const uint32_t *welded, Span vertices,
                            const float *sums, float *positions);
KERNEL_ENTRY(HullMoveKernel, hull_move_vertices);
