// One view, encoded as far as it can be without the others.
#pragma once

#include "api/base/problem.h"
#include "api/output/encode.h"
#include "api/output/zip.h"
#include "renderer/camera/pinhole.h"
#include "renderer/scene/results.h"

typedef struct PieceFile {
    Bytes bytes; // for a sheet the raster's values, for a zip packed, and otherwise the file
    Scale scale;
    ZipFacts facts;
    int channels; // of the raster
} PieceFile;

typedef struct Piece {
    Output output;
    size_t index;      // of the view, or of the band
    size_t band_count; // above 1 if this is a band (bands.h), whose file is its rows
    Emptiness emptiness;
    Pinhole camera;
    PieceFile *files; // one for each pass
    const Warning *warnings;
    size_t warning_count;
} Piece;

static inline size_t piece_total(const Piece *piece) { return piece->output.view_count * piece->band_count; }

static inline bool piece_is_like(const Piece *a, const Piece *b) {
    return a->band_count == b->band_count && output_is_like(&a->output, &b->output);
}

// Both are false if the work was stopped or memory was refused.

[[nodiscard]] bool piece_file_encode(PieceFile *file, const Raster *raster, const Output *output,
                                     const TaskContext *work);
// Copies all that the piece points to into the arena.
[[nodiscard]] bool piece_keep(Piece *piece, Arena *arena);
