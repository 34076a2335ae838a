// COLLADA <geometry> elements.
#pragma once

#include "converter/model/collada/document.h"

// One element of primitives, such as <triangles>.
typedef struct ColladaSlot {
    Bytes material_symbol;
    double uv_set_numbers[MAX_UV_SETS]; // the attribute "set" of the input for each of the mesh's UV sets
    size_t uv_set_count;
} ColladaSlot;

typedef struct ColladaMesh {
    SourceMesh mesh;
    LIST(ColladaSlot) slots;
} ColladaMesh;

// Returns the mesh of `geometry`, converting it on first use; NULL, with a warning, if it is not a <mesh>.
ColladaMesh *collada_get_mesh(ColladaDocument *document, XmlElement *geometry);
// Returns the *count positions of `geometry`, which may be NULL.
const Vec3 *collada_read_points(ColladaDocument *document, const XmlElement *geometry, size_t *count);
