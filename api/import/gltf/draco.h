// KHR_draco_mesh_compression: a primitive's accessors take their elements from one compressed blob.
#pragma once

#include "api/import/gltf/accessors.h"

typedef struct DracoMesh DracoMesh;

// NULL if the primitive is not compressed, or if there is a problem.
DracoMesh *gltf_plan_draco(Item primitive);
// The accessor of a named attribute of the primitive, or NULL. With no DracoMesh, it is the plain one.
Accessor *gltf_draco_attribute(DracoMesh *draco, Item attributes, const char *name);
// Always a list of triangles.
Accessor *gltf_draco_indices(DracoMesh *draco);

bool gltf_decode_draco(Document *document);
