// Multi-material painting, as PrusaSlicer (mmu_segmentation) and Bambu Studio (paint_color) encode it.
//
// A triangle's code is a tree in pre-order, one hexadecimal digit per node, read from the last digit to the
// first. A digit's low two bits are the number of edges that the node splits at their midpoints. With none,
// the node is a leaf and the high two bits are its filament, where 3 continues in the following digits.
// Otherwise they are the corner that the split is relative to, and one child per split edge plus one follow.
#pragma once

#include "api/import/3mf/document.h"

// Returns the filament if `paint` is valid and does not split its triangle, else NO_INDEX. Filament 0 means
// unpainted.
uint32_t segmentation_get_filament(const TrianglePaint *paint);

// Where a triangle of a subdivided mesh comes from.
typedef struct PaintedTriangle {
    uint32_t source;   // a triangle of the source mesh
    uint32_t filament; // from 1 to MAX_FILAMENTS; 0 if unpainted
} PaintedTriangle;

typedef struct SegmentationInput {
    const Resource *object;      // for messages
    const Mesh *mesh;            // finished; its triangle 0 is triangle `first_triangle` of the object
    const TrianglePaint *paints; // by ascending triangle, all within the mesh
    size_t first_triangle, paint_count;
} SegmentationInput;

// Subdivides the mesh as its paints specify, and interpolates all vertex attributes. Adjacent triangles are
// split at the same points, so a closed mesh stays closed. A triangle with an invalid code is left unpainted,
// with a warning. `*output` is an unfinished mesh in the model's arena, and `*triangles` has one element per
// triangle of it, in the scratch arena. On failure, returns false and sets the import's problem.
[[nodiscard]] bool segmentation_subdivide(const Import *import, const SegmentationInput *input, Mesh *output,
                                          const PaintedTriangle **triangles);
