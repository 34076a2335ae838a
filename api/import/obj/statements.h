// The statements of an OBJ file, parsed into arrays.
#pragma once

#include "api/import/common/surface.h"
#include "api/import/common/text.h"

enum { MESH_MODE_COUNT = MESH_POINTS + 1 };

// The colour of a `v` statement without one. All others are opaque.
constexpr Color OBJ_NO_COLOR = 0x00FFFFFF;

// A "face" is a polygon, one segment of a polyline, or a point.
typedef struct ObjCounts {
    size_t points, uvs, normals, directives;
    size_t faces[MESH_MODE_COUNT], corners[MESH_MODE_COUNT]; // by MeshMode
} ObjCounts;

typedef enum DirectiveKind {
    DIRECTIVE_LIBRARY,   // mtllib
    DIRECTIVE_MATERIAL,  // usemtl
    DIRECTIVE_OBJECT,    // o
    DIRECTIVE_GROUP,     // g
    DIRECTIVE_SMOOTHING, // s
    DIRECTIVE_POLYPAINT, // #MRGB
    DIRECTIVE_FREE_FORM, // surf, curv
    DIRECTIVE_CALL,      // call
} DirectiveKind;

// A statement that is interpreted in file order, after the parallel parse.
typedef struct Directive {
    Text arguments;
    DirectiveKind kind;
    uint32_t point_count, face_counts[MESH_MODE_COUNT]; // of the statements before it
} Directive;

// Indices by corner, from 0. `uvs` and `normals` are NULL if the file has no such values, and hold NO_INDEX
// for a corner without one.
typedef struct ObjCorners {
    uint32_t *points, *uvs, *normals;
} ObjCorners;

// The arrays are in the import's scratch arena.
typedef struct ObjData {
    ObjCounts counts;
    Vec3 *points;
    Color *colors;            // by point
    bool has_colors;          // some element of `colors` is not OBJ_NO_COLOR
    float *uvs, *normals;     // NULL if there are none
    uint32_t *polygon_starts; // the first corner of each polygon, and then the corner count
    ObjCorners corners[MESH_MODE_COUNT];
    Directive *directives;
} ObjData;

// On failure, returns false and sets the import's problem.
[[nodiscard]] bool obj_parse_statements(const Import *import, ObjData *obj);

static inline size_t obj_count_triangles(const ObjCounts *counts) {
    return counts->corners[MESH_TRIANGLES] - 2 * counts->faces[MESH_TRIANGLES];
}

static inline size_t obj_count_primitives(const ObjCounts *counts) {
    return obj_count_triangles(counts) + counts->faces[MESH_LINES] + counts->faces[MESH_POINTS];
}

// Returns the corners of the range `faces` of one mode.
static inline Span obj_get_corner_span(const ObjData *obj, MeshMode mode, Span faces) {
    if (mode == MESH_TRIANGLES)
        return (Span){obj->polygon_starts[faces.begin], obj->polygon_starts[faces.end]};
    return (Span){faces.begin * mesh_corners(mode), faces.end * mesh_corners(mode)};
}

// Returns the name that `arguments` holds, without quotes or a trailing comment.
Text obj_parse_name(Text arguments);
