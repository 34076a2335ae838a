// Indexed geometry in its own space. Fill one in, call mesh_finish, and it is immutable from then on.
#pragma once

#include "renderer/base/vec.h"
#include "renderer/base/work.h"

#include <stdint.h>

typedef enum MeshMode { MESH_TRIANGLES, MESH_LINES, MESH_POINTS } MeshMode;

enum { MESH_UV_SETS = 2 };

typedef struct Mesh {
    MeshMode mode;
    uint32_t vertex_count, primitive_count;
    uint32_t *indices; // mesh_corners(mode) to a primitive, each below vertex_count

    // Each comes from mesh_attribute_alloc and holds finite numbers. All but the positions may be NULL.
    float *positions; // xyz
    float *normals;   // xyz, of length 1 or 0. Without them triangles are flat, lines and points unlit
    float *tangents;  // xyz and the bitangent's sign, as in glTF. Without them they follow from the uvs
    float *uvs[MESH_UV_SETS]; // origin top left
    float *colors;            // linear RGBA; multiplies the material's colour and opacity

    // For each triangle, whether it was cut from the same polygon as the one before. NULL if none was.
    bool *same_polygon;

    // What a view draws in its place: a level of each of these pieces (see levels.h). May be NULL.
    const struct Detail *details;
    uint32_t detail_count;

    // Set by mesh_finish.
    Box bounds;          // of the vertices that the indices name
    bool closed;         // every edge is met once each way, so one side of the surface hides the other
    bool translucent;    // a vertex colour has alpha below 1
    float point_spacing; // the radius at which points close into a surface; 0 if they are too few for one
    const uint32_t *given_indices; // before any sorting, and so in the order of `same_polygon`
    uint32_t cluster_count, group_count;
    const struct BoundPack *clusters, *groups;
    const uint32_t
        *given_order;   // for each primitive, its number before they were sorted; NULL if they were not
    const Arena *arena; // that it was finished in, and lives as long as
} Mesh;

// What is derived from a finished mesh is kept under this. No other mesh has the address while this one
// lives, and with a stamp other than 0 none will ever have the key.
typedef struct MeshKey {
    uint64_t stamp, address;
} MeshKey;

static inline MeshKey mesh_key(const Mesh *mesh) {
    return (MeshKey){mesh->arena ? arena_stamp(mesh->arena) : 0, (uintptr_t)mesh->clusters};
}

static inline unsigned mesh_corners(MeshMode mode) { return 3 - (unsigned)mode; }

// Room for `width` floats to a vertex, and padding that lets kernels read 16 bytes at the last one.
[[nodiscard]] float *mesh_attribute_alloc(Arena *arena, size_t vertex_count, unsigned width);

// Gives a mesh of that mode room for its indices, positions, normals and first uvs, with its counts still 0.
[[nodiscard]] bool mesh_alloc(Mesh *mesh, MeshMode mode, size_t vertex_count, size_t primitive_count,
                              Arena *arena);

// Builds what the rasterizer culls by, in the work's arena. It writes to none of the arrays, so meshes may
// share them. False if the work was stopped or memory was refused.
[[nodiscard]] bool mesh_finish(Mesh *mesh, const TaskContext *work);
