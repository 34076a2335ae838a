// A long trace of one picture is cut into bands of rows, which different processes may draw.
#pragma once

#include "api/output/piece.h"
#include "renderer/scene/scene.h"

// 1 if the output is not worth cutting.
size_t bands_count(const Scene *scene, const Output *output);
Span band_rows(const Output *output, size_t index, size_t count);
PieceFile band_file(const Raster *picture, Span rows);
// Makes the first piece the whole picture. False if the work was stopped or memory was refused.
[[nodiscard]] bool bands_join(Piece *bands, const TaskContext *work);
