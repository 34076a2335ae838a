// Raw deflate (RFC 1951) by ISA-L, at its fastest level that fits codes to the data.
#pragma once

#include "renderer/base/bytes.h"
#include "renderer/base/work.h"

#include <isa-l/igzip_lib.h>

// Scratch, which need not be cleared and may be used again.
typedef struct Deflater {
    struct isal_zstream stream;
    alignas(64) uint8_t memory[ISAL_DEF_LVL1_LARGE];
} Deflater;

// Bytes that do not compress are stored, at five more for each block.
static inline size_t deflated_bound(size_t size) { return size + size / 256 + 1024; }

// Unless the piece is the `last`, it ends on a byte boundary, and the next may be laid after it. It is not
// empty, and `deflated` has room for its bound. Returns the size; 0 if the work was stopped.
size_t deflate_piece(Deflater *deflater, Bytes piece, bool last, const TaskContext *work, uint8_t *deflated);
