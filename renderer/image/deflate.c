#include "renderer/image/deflate.h"

#include "renderer/base/vec.h"

enum { STEP = 1 << 20 };

// In a stream with no history, ISA-L 2.30 files the third byte under a hash of the stream's own address, and
// one file in a thousand then differs from run to run. So the first byte is stored, and becomes the history.
size_t deflate_piece(Deflater *deflater, Bytes piece, bool last, const TaskContext *work, uint8_t *deflated) {
    const uint8_t stored_block[] = {0, 1, 0, 0xFE, 0xFF, piece.data[0]};
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->memory, stream->level_buf_size = sizeof deflater->memory;
    stream->next_out = mempcpy(deflated, stored_block, sizeof stored_block);
    isal_deflate_set_dict(stream, (uint8_t *)piece.data, 1);
    for (size_t done = 1; done == 1 || done < piece.size; done += STEP) {
        bool ends = piece.size - done <= STEP;
        stream->next_in = (uint8_t *)piece.data + done, stream->avail_in = MIN(piece.size - done, STEP);
        stream->avail_out = MIN(deflated + deflated_bound(piece.size) - stream->next_out, UINT32_MAX);
        stream->end_of_stream = ends && last;
        stream->flush = ends && !last ? SYNC_FLUSH : NO_FLUSH;
        if (is_cancelled(work) || isal_deflate(stream) != COMP_OK || stream->avail_out == 0)
            return 0;
    }
    return stream->next_out - deflated;
}
