// The last steps of the mesh readers: from a filled-in Mesh to the finished parts of a Model.
#pragma once

#include "api/import/common/reader.h"

// False, with the import's problem set, if so many triangles, lines and points are past the limit.
[[nodiscard]] bool primitives_allowed(const Import *import, uint64_t count);

// What to subtract from a mesh's coordinates so that floats keep their detail: 0 unless it is far out for its
// size. `point` gives the position of a corner, of which a few are sampled.
Vec3 choose_origin(size_t corner_count, Vec3 (*point)(const void *context, size_t corner),
                   const void *context);

// Returns whether `mesh` has no normals, or one of length 0.
bool mesh_lacks_normals(const Mesh *mesh);

// The primitives of a RawMesh that use one slot become one ModelPart, with these members.
typedef struct MaterialSlot {
    const Material *material;
    const char *name;          // of the part; in the work's arena, or NULL
    bool ignores_colors;       // the part has no vertex colours
    const char *material_name; // in the work's arena, or NULL
    uint32_t node;             // an index into Model.nodes; the slots of a node must be consecutive
} MaterialSlot;

typedef struct RawMesh {
    Mesh mesh; // in the work's arena. Positions need not be finite yet, and normals may be missing or 0
    Vec3 origin;
    const MaterialSlot *slots;
    size_t slot_count;
    uint32_t *slot_indices; // by primitive, and overwritten; NULL if all have the first
    uint32_t
        *number_of; // each primitive's place in the file, if the reader sorted them; not with slot_indices
    uint32_t *smoothing_groups; // by primitive (see normals.h), and overwritten; may be NULL
} RawMesh;

typedef struct PartList {
    ModelPart *items; // in the work's arena
    size_t count, capacity;
} PartList;

// Becomes Model.nodes and Model.node_count.
typedef struct ModelNodeList {
    ModelNode *items; // in the work's arena
    size_t count, capacity;
} ModelNodeList;

// On failure, each returns false and sets the import's problem.

// Appends `node`, whose index is then nodes->count - 1. Fails beyond 4 nodes per allowed object.
[[nodiscard]] bool nodes_append(const Import *import, ModelNodeList *nodes, ModelNode node);
[[nodiscard]] bool parts_append(const Import *import, PartList *parts, ModelPart part);
// Leaves out what is not finite, makes the missing normals, and adds a part for each slot in use. Each
// part keeps its primitives in order. A few parts share their vertices; many get a copy of those they use.
[[nodiscard]] bool parts_add_mesh(const Import *import, PartList *parts, RawMesh *raw);
