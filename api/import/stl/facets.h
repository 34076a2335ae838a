// The facets of an STL file, as its binary and its ASCII parser provide them.
#pragma once

#include "api/import/common/indexing.h"
#include "api/import/common/paint.h"
#include "api/import/common/text.h"

typedef struct StlSolid {
    Text name; // may be empty
    size_t first_facet;
} StlSolid;

typedef struct StlFacets StlFacets;

struct StlFacets {
    size_t count;
    bool has_facet_colors;
    Color color;      // of facets without their own
    StlSolid *solids; // in file order, each with at least one facet; the first starts at facet 0
    size_t solid_count;

    // Returns the position of a corner, in file order. `facets` is this struct.
    Vec3 (*get_point)(const void *facets, size_t corner);
    // A VertexSource.describe for this struct. A key is three floats, relative to `origin` if
    // `are_keys_relative`, and a Color.
    void (*describe_corners)(const void *facets, Span corners, VertexKey *keys);
    bool are_keys_relative;
    const void *parser_data;

    // The caller sets these before describe_corners is called.
    uint32_t *order; // the file's index of each facet; NULL for the file's order
    Vec3 origin;
};

bool stl_is_binary(Bytes file);
bool stl_is_ascii(Bytes file);

// Both allocate in the scratch arena. On failure, they return false and set the import's problem.
[[nodiscard]] bool stl_parse_binary(const Import *import, StlFacets *facets);
[[nodiscard]] bool stl_parse_ascii(const Import *import, StlFacets *facets);
