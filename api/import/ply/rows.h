// The second pass over a PLY's body, which reads its rows into arrays.
#pragma once

#include "api/import/common/surface.h"
#include "api/import/ply/header.h"

// The arrays are in the scratch arena. One that the file has no properties for is NULL.
typedef struct PlyData {
    size_t point_count, face_count, corner_count, edge_count;
    bool has_strips; // the faces are triangle strips

    Vec3 *points;
    float *normals, *uvs;    // by point
    uint32_t *face_starts;   // NULL if all faces have three corners
    uint32_t *face_textures; // by face: an index into PlyHeader.textures, or their count for none
    uint32_t *corners, *corner_uv_indices;
    float *corner_uvs;
    uint32_t *edge_corners;    // two for each edge. In a file with faces, an invalid index is NO_INDEX
    Color *colors[KIND_OTHER]; // by point, face corner, edge corner and material
} PlyData;

// On failure, returns false and sets the import's problem.
[[nodiscard]] bool ply_read_rows(const Import *import, const PlyHeader *header, PlyData *data);
