// Joins the views of a request into its answer.
#pragma once

#include "api/host/messages.h"
#include "api/output/piece.h"

// A piece's entry in a zip.
ZipEntry layout_entry(const Piece *piece, size_t pass_index);

// Sets all of the answer but its timings and warnings, from every piece in order. If the pieces come from
// batches, a zip lacks the entries that those hold. False if the work was stopped or memory was refused.
[[nodiscard]] bool layout_join(const Piece *pieces, bool from_batches, const TaskContext *work,
                               Response *response);
