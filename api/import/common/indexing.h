// Turns corners into vertices and indices: corners that are alike share a vertex.
#pragma once

#include "api/import/common/reader.h"

// All that tells one vertex from another. The meaning of the words is the caller's.
typedef struct VertexKey {
    uint32_t words[4];
} VertexKey;

// Both are called from any thread.
typedef struct VertexSource {
    // Writes the keys of some corners. The span holds whole primitives.
    void (*describe)(const void *context, Span corners, VertexKey *keys);
    // Fills in some vertices of the mesh.
    void (*store)(const void *context, const VertexKey *keys, Span vertices, const Mesh *mesh);
    const void *context;
    bool normals, uvs, colors; // which arrays there are besides the positions
} VertexSource;

// Gives a mesh that has its mode and its primitive count all its arrays, with the vertices in the order of
// their first use. A few may be there twice. False with the import's problem set.
[[nodiscard]] bool index_corners(const Import *import, const VertexSource *source, Mesh *mesh);

// Allocates the vertex arrays that `source` names. The caller checks that the import continues.
void vertices_alloc(const Import *import, const VertexSource *source, size_t count, Mesh *mesh);

// Replaces the vertex arrays of `mesh` with copies that hold only the vertices it uses, and its indices to
// match. `mesh` has no tangents or second uv set. On failure, returns false and sets the import's problem.
[[nodiscard]] bool mesh_compact_vertices(const Import *import, Mesh *mesh);
