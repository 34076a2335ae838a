// Derives glTF's vertices from the points and corners of a SourceMesh.
#pragma once

#include "converter/model/scene.h"

// Merges the corners of a primitive that have the same point and attributes into one vertex.
typedef struct VertexTable {
    const SourceMesh *mesh;
    uint32_t *corners;       // by vertex: its first corner
    uint32_t *previous;      // by vertex: the previous vertex of its point, plus 1; 0 for none
    uint32_t *last_of_point; // by point: its last vertex, plus 1; 0 for none
    uint32_t count, primitive_start;
} VertexTable;

typedef struct VertexRange {
    const uint32_t *corners; // a corner of each vertex
    size_t count;
} VertexRange;

VertexTable vertex_table_create(const SourceMesh *mesh, Arena *arena);
// Starts a primitive, which shares no vertex with earlier ones.
void vertex_table_begin_primitive(VertexTable *table);
// Returns the index of the vertex for `corner` within the current primitive.
uint32_t vertex_table_add_corner(VertexTable *table, uint32_t corner);
// Returns the vertices of the current primitive.
VertexRange vertex_table_get_primitive(const VertexTable *table);

enum { MAX_INFLUENCES = 8 };

// In descending order of weight; unused entries are 0.
typedef struct PointInfluences {
    uint32_t joints[MAX_INFLUENCES];
    float weights[MAX_INFLUENCES];
} PointInfluences;

// Returns the strongest influences on each point, and the most that any point has in *max_count. A point
// without weights follows `default_joint`.
const PointInfluences *mesh_get_influences(const SourceMesh *mesh, uint32_t default_joint, Arena *arena,
                                           unsigned *max_count);
