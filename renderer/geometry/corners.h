// Reads a mesh a primitive to a lane.
#pragma once

#include "renderer/base/simd_math.h"
#include "renderer/geometry/mesh.h"

// The indices of the LANES primitives from `first` on. Past the end of the mesh its last one is repeated.
INLINE const uint32_t *corners_from(const Mesh *mesh, uint32_t first, unsigned corners,
                                    uint32_t spare[3 * LANES]) {
    if (__builtin_expect(first + LANES <= mesh->primitive_count, 1))
        return mesh->indices + (size_t)first * corners;
    for (unsigned lane = 0; lane < LANES; lane++)
        for (unsigned k = 0; k < corners; k++)
            spare[lane * corners + k] =
                mesh->indices[(size_t)MIN(first + lane, mesh->primitive_count - 1) * corners + k];
    return spare;
}

INLINE v3 gather_v3(const float *xyz, const uint32_t *index, size_t index_step) {
    return v3_of_quad(gather_quads(xyz, 3, index, index_step));
}

// The positions of those primitives as triangles: a line or a point repeats its last corner.
INLINE void corner_positions(const Mesh *mesh, uint32_t first, unsigned corners, v3 positions[3]) {
    uint32_t spare[3 * LANES];
    const uint32_t *indices = corners_from(mesh, first, corners, spare);
    positions[0] = gather_v3(mesh->positions, indices, corners);
    positions[1] = corners > 1 ? gather_v3(mesh->positions, indices + 1, corners) : positions[0];
    positions[2] = corners > 2 ? gather_v3(mesh->positions, indices + 2, corners) : positions[1];
}
