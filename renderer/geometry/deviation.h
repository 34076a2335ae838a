// How far two triangle meshes are from each other: the Hausdorff distance, taken at samples.
#pragma once

#include "renderer/geometry/mesh.h"

// Raises *deviation to the greatest distance from a vertex of `fine` to `coarse`, and from the middle of a
// triangle of `coarse` to `fine`. Both are finished. False if the work was stopped or memory was refused.
typedef bool MeshDeviation(const Mesh *fine, const Mesh *coarse, const TaskContext *work, double *deviation);
KERNEL_ENTRY(MeshDeviation, mesh_deviation);
