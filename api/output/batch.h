// Consecutive pieces as bytes, which pass between the processes that work on a job. A batch is an index,
// which is all that joining needs, and then a payload: a range of the response as it will be sent. For a zip
// the payload is the pieces' entries, so no process ever holds the whole archive. For other layouts it is
// empty.
#pragma once

#include "api/output/piece.h"

// The start of an index.
typedef struct BatchHeader {
    uint32_t header_checksum; // of the rest of this struct
    uint32_t format;
    uint64_t struct_sizes;
    Span payload_range; // in the batch; all before it is the index
    uint32_t index_checksum, payload_checksum;
} BatchHeader;

typedef enum BatchStatus { BATCH_VALID, BATCH_OTHER_FORMAT, BATCH_DAMAGED } BatchStatus;

// False if the work was cancelled or allocation failed.
[[nodiscard]] bool batch_write(const Piece *pieces, size_t count, const TaskContext *work, Bytes *batch);

// `start` is any prefix of a batch.
[[nodiscard]] BatchStatus batch_read_header(Bytes start, BatchHeader *header);
[[nodiscard]] bool batch_verify_index(Bytes index);

// The pieces refer to the indexes' bytes; a zip's files have only their sizes. NULL unless the indexes are
// valid and hold every piece of one request in order, and if the work was cancelled or allocation failed.
[[nodiscard]] Piece *batches_read(const Bytes *indexes, size_t count, const TaskContext *work);
