// The first pass over a PLY's body. It counts the corners, and finds where each chunk of rows starts, so that
// the chunks can be read in parallel.
#pragma once

#include "api/import/ply/header.h"

// A position within an element. A row without corners is not a face.
typedef struct PlyCursor {
    size_t row, face, corner;
} PlyCursor;

typedef struct PlyChunk {
    const PlyElement *element; // not of KIND_OTHER
    Text text;                 // from its first row to the end of the file
    PlyCursor first;
    size_t row_count;
} PlyChunk;

typedef struct PlyLayout {
    PlyChunk *chunks; // in the scratch arena
    size_t chunk_count, chunk_capacity;
    PlyCursor totals[KIND_OTHER + 1]; // by kind; may exceed the counts of the header
} PlyLayout;

// Rows beyond the last count of the header are included, with a warning. On failure, returns false and sets
// the import's problem.
[[nodiscard]] bool ply_scan_layout(const Import *import, const PlyHeader *header, PlyLayout *layout);
