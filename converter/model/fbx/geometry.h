// FBX Geometry objects, with their layer elements, skins and blend shapes.
#pragma once

#include "converter/model/fbx/objects.h"

typedef struct FbxMesh {
    SourceMesh mesh;
    Bytes uv_names[MAX_UV_SETS];
    LIST(const FbxObject *) clusters; // by joint
} FbxMesh;

// What a BlendShapeChannel object is converted to.
typedef struct FbxMorphChannel {
    const SourceMesh *mesh;
    double weight;
} FbxMorphChannel;

// Returns the mesh of a Geometry object of the subclass "Mesh" or "Line", converting it on first use. Call it
// after all nodes exist.
FbxMesh *fbx_get_mesh(FbxDocument *document, FbxObject *geometry);
// Returns the skin of `mesh` when it is drawn at `geometric` from `node`; NULL if it has no weights.
const SourceSkin *fbx_get_skin(FbxDocument *document, const FbxMesh *mesh, const SourceNode *node,
                               Affine geometric);
