// Polygons over shared points, as OBJ, PLY and 3MF describe them, and the way from there to a model's parts.
#pragma once

#include "api/import/common/paint.h"
#include "api/import/common/parts.h"

constexpr uint32_t NO_INDEX = UINT32_MAX;

typedef struct Channel {
    const float *values;     // NULL: the surface has none. They need not be finite
    const uint32_t *indices; // by corner, and NO_INDEX for none. NULL: there is a value for each point
} Channel;

// Every index in it has been checked, and its size has passed primitives_allowed.
typedef struct Surface {
    MeshMode mode;
    const Vec3 *points;
    size_t point_count;
    size_t face_count;       // polygons, lines or points
    const uint32_t *starts;  // of each polygon among the corners, and their end. NULL: all are primitives
    const uint32_t *corners; // the point of each. NULL for a cloud of all the points
    Channel uvs, normals;    // uvs with their origin bottom left; normals of any length
    const Color *point_colors, *corner_colors; // at most one of them

    const MaterialSlot *slots;
    size_t slot_count;
    const uint32_t *slot_indices;     // by face; NULL if all have the first
    const uint32_t *smoothing_groups; // by face (see normals.h); may be NULL
} Surface;

// On failure, both return false and set the import's problem.

// Triangulates and indexes `surface`, which has at least one face.
[[nodiscard]] bool surface_build_mesh(const Import *import, const Surface *surface, RawMesh *raw);
// Calls surface_build_mesh and parts_add_mesh, unless `surface` has no faces.
[[nodiscard]] bool parts_add_surface(const Import *import, PartList *parts, const Surface *surface);
