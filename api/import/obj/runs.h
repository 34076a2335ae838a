// Interprets the directives of an OBJ: its objects, groups, materials and smoothing groups.
#pragma once

#include "api/import/obj/mtl.h"
#include "api/import/obj/statements.h"

// A name in a usemtl statement. Each name has one such record.
typedef struct ObjMaterial {
    const char *name;                // in the work's arena; NULL for faces without a material
    const MtlProperties *properties; // NULL if no MTL file defines it
    bool is_tiled;                   // it has UDIM textures
} ObjMaterial;

// Consecutive faces to which the same directives apply.
typedef struct FaceRun {
    Span faces[MESH_MODE_COUNT]; // by MeshMode; at least one is not empty
    const ObjMaterial *material;
    Text object_name, group_names; // empty if there are none
    Text smoothing_group;          // the argument of `s`; empty before the first
} FaceRun;

typedef struct FaceRunList {
    FaceRun *items; // in the scratch arena
    size_t count;
} FaceRunList;

// On failure, each returns false and sets the import's problem.

// Loads the MTL files, and lists the runs in file order.
[[nodiscard]] bool obj_list_runs(const Import *import, const ObjData *obj, FaceRunList *runs);
// Sets *groups to the smoothing group of each polygon (see normals.h), in the scratch arena; or to NULL if
// the file has no `s` statement, or has a normal for every corner.
[[nodiscard]] bool obj_list_smoothing_groups(const Import *import, const ObjData *obj, FaceRunList runs,
                                             const uint32_t **groups);
