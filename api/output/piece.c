#include "api/output/piece.h"

bool piece_file_encode(PieceFile *file, const Raster *raster, const Output *output, const TaskContext *work) {
    *file = (PieceFile){.bytes = {raster->values, raster_row_size(raster) * raster->height},
                        .channels = raster->channels};
    if (output->layout == LAYOUT_SHEET)
        return true;
    return raster_encode(raster, output, work, &file->bytes, &file->scale) &&
           (output->layout != LAYOUT_ZIP ||
            zip_pack(&file->bytes, output->format == FORMAT_NPY, work, &file->facts));
}

bool piece_keep(Piece *piece, Arena *arena) {
    size_t count = output_pass_count(&piece->output);
    piece->files = arena_copy(arena, piece->files, count, sizeof(PieceFile));
    piece->warnings = arena_copy(arena, piece->warnings, piece->warning_count, sizeof(Warning));
    for (size_t i = 0; piece->files && i < count; i++) {
        Bytes *bytes = &piece->files[i].bytes;
        bytes->data = arena_copy(arena, bytes->data, bytes->size, 1);
    }
    return !arena_failed(arena);
}
