// The edges of a triangle mesh, each once, however its vertices are split.
#pragma once

#include "renderer/geometry/mesh.h"

// The wings are the far corners of the two triangles. On a border they are the same.
typedef struct MeshEdge {
    uint32_t ends[2], wings[2];
} MeshEdge;

enum { EDGE_PADDING = 8 }; // edges that a kernel may read past the last

typedef struct EdgeList {
    MeshEdge *edges;
    uint32_t count;
} EdgeList;

// In the work's arena, and in the order of the triangles. False if the work was stopped or memory was
// refused.
[[nodiscard]] bool edges_find(const Mesh *mesh, const TaskContext *work, EdgeList *list);

// The same as a finished mesh of lines, which shares the positions. It may have none, and is then unfinished.
[[nodiscard]] bool edges_as_lines(const Mesh *mesh, const TaskContext *work, Mesh *lines);
