// One piece of geometry at several levels of detail, for a view to choose among (see renderer/prepare/lod.h).
#pragma once

#include "renderer/geometry/mesh.h"

typedef struct Level {
    const Mesh *mesh; // NULL for a large one that is tessellated only when a view needs it
    double error;     // how far it may be from the true surface, in the mesh's units
    uint64_t primitive_count;
} Level;

// Fills in a mesh, but does not finish it. False if the work was stopped or memory was refused.
typedef bool Tessellator(const void *form, unsigned level, const TaskContext *work, Mesh *mesh);

typedef struct Detail {
    Level *levels; // coarsest first
    unsigned level_count;
    Vec3 centre; // of a sphere around them all
    double radius;
    bool exact_along_y; // stretching it that way adds no error
    Tessellator *tessellate;
    const void *form; // what that reads; NULL if every level has its mesh
} Detail;

// Both return NULL if the work was stopped or memory was refused.
[[nodiscard]] Mesh *level_tessellate(const Detail *detail, unsigned level, const TaskContext *work);
// Tessellates level `usual` and the small ones below it, and returns its mesh with a copy of the detail
// attached.
[[nodiscard]] const Mesh *levels_tessellate(const Detail *detail, unsigned usual, const TaskContext *work);

// What a mesh is sure to cost. A tessellated one may be drawn with far fewer primitives than it has.
static inline uint64_t mesh_least_primitives(const Mesh *mesh) {
    return mesh->details && mesh->details->tessellate ? mesh->details->levels[0].primitive_count
                                                      : mesh->primitive_count;
}
