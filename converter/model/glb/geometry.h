// Turns the polygons of a SourceMesh into indexed primitives, and writes their accessors.
#pragma once

#include "converter/model/glb/output.h"

// The faces of one material slot that have one glTF mode.
typedef struct GlbPrimitive {
    size_t slot;
    const char *attributes; // the JSON members of "attributes", without COLOR_0
    const char *members;    // the JSON members "mode", "indices" and "targets"
    bool has_colors;
    size_t color_accessor;
} GlbPrimitive;

typedef struct GlbGeometry {
    LIST(GlbPrimitive) primitives;
    LIST(const SourceMorph *) morphs; // the morph targets: those that are animated or have a weight
} GlbGeometry;

// Returns the primitives of `mesh`, and writes them on first use. If the mesh has skin weights, the points
// without any follow `default_joint`.
const GlbGeometry *glb_add_geometry(GlbOutput *output, const SourceMesh *mesh, uint32_t default_joint);
