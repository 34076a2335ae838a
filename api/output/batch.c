// An index is a BatchHeader and then, for each piece, the Piece, its files' structs, its warnings and, unless
// they are in the payload, its files' bytes. Pointers are set anew on reading.
#include "api/output/batch.h"

#include "api/base/checksum.h"
#include "api/output/layout.h"

// A job draws its batches of another format again. Raise this when a struct or an enum in a Piece changes its
// meaning, and when a release changes what a scene looks like. A change of size is detected without that.
constexpr uint32_t BATCH_FORMAT = 2;
constexpr uint64_t STRUCT_SIZES = sizeof(Piece) << 32 | sizeof(PieceFile) << 16 | sizeof(Warning);

static uint32_t compute_header_checksum(const BatchHeader *header) {
    return checksum_extend(
        0, bytes_from((Bytes){(const uint8_t *)header, sizeof *header}, sizeof header->header_checksum));
}

static uint32_t compute_index_checksum(Bytes index) {
    return checksum_extend(0, bytes_from(index, sizeof(BatchHeader)));
}

static bool has_payload(const Piece *piece) { return piece->output.layout == LAYOUT_ZIP; }

static Span measure(const Piece *pieces, size_t count) {
    size_t index = sizeof(BatchHeader), payload = 0;
    for (const Piece *piece = pieces; piece < pieces + count; piece++) {
        index += sizeof *piece + piece->warning_count * sizeof(Warning);
        for (size_t i = 0; i < output_pass_count(&piece->output); i++) {
            ZipEntry entry = layout_entry(piece, i);
            index += sizeof(PieceFile) + (has_payload(piece) ? 0 : entry.packed.size);
            payload += has_payload(piece) ? zip_entry_size(&entry) : 0;
        }
    }
    return (Span){index, index + payload};
}

bool batch_write(const Piece *pieces, size_t count, const TaskContext *work, Bytes *batch) {
    BatchHeader header = {
        .format = BATCH_FORMAT, .struct_sizes = STRUCT_SIZES, .payload_range = measure(pieces, count)};
    uint8_t *start = ARENA_ARRAY(work->arena, uint8_t, header.payload_range.end);
    if (!start)
        return false;
    uint8_t *index = mempcpy(start, &header, sizeof header), *payload = start + header.payload_range.begin;
    for (const Piece *piece = pieces; piece < pieces + count; piece++) {
        size_t files = output_pass_count(&piece->output);
        index = mempcpy(index, piece, sizeof *piece);
        index = mempcpy(index, piece->files, files * sizeof(PieceFile));
        index = mempcpy(index, piece->warnings, piece->warning_count * sizeof(Warning));
        for (size_t i = 0; i < files; i++) {
            ZipEntry entry = layout_entry(piece, i);
            if (has_payload(piece))
                payload = zip_put_entry(payload, &entry);
            else
                index = mempcpy(index, entry.packed.data, entry.packed.size);
        }
        if (is_cancelled(work))
            return false;
    }
    Bytes whole = {start, header.payload_range.end};
    header.index_checksum = compute_index_checksum((Bytes){start, header.payload_range.begin});
    header.payload_checksum = checksum_extend(0, bytes_from(whole, header.payload_range.begin));
    header.header_checksum = compute_header_checksum(&header);
    memcpy(start, &header, sizeof header);
    *batch = whole;
    return true;
}

BatchStatus batch_read_header(Bytes start, BatchHeader *header) {
    if (start.size < sizeof *header)
        return BATCH_DAMAGED;
    memcpy(header, start.data, sizeof *header);
    if (header->format && header->format < BATCH_FORMAT)
        return BATCH_OTHER_FORMAT;
    if (header->header_checksum != compute_header_checksum(header))
        return BATCH_DAMAGED;
    return header->format == BATCH_FORMAT && header->struct_sizes == STRUCT_SIZES ? BATCH_VALID
                                                                                  : BATCH_OTHER_FORMAT;
}

bool batch_verify_index(Bytes index) {
    BatchHeader header;
    return batch_read_header(index, &header) == BATCH_VALID && header.payload_range.begin == index.size &&
           header.index_checksum == compute_index_checksum(index);
}

// NULL if there are not so many.
static const uint8_t *take(Bytes *bytes, size_t size) {
    const uint8_t *start = size <= bytes->size ? bytes->data : NULL;
    *bytes = bytes_from(*bytes, size);
    return start;
}

static bool take_piece(Bytes *rest, Arena *arena, Piece *piece) {
    const uint8_t *start = take(rest, sizeof *piece);
    if (!start)
        return false;
    memcpy(piece, start, sizeof *piece);
    size_t count = output_pass_count(&piece->output);
    const uint8_t *files = take(rest, count * sizeof(PieceFile));
    piece->files = files ? arena_copy(arena, files, count, sizeof(PieceFile)) : NULL;
    piece->warnings = (const Warning *)take(rest, piece->warning_count * sizeof(Warning));
    if (!piece->files || !piece->warnings)
        return false;
    for (PieceFile *file = piece->files; file < piece->files + count; file++) {
        file->bytes.data = has_payload(piece) ? NULL : take(rest, file->bytes.size);
        if (!file->bytes.data && !has_payload(piece))
            return false;
    }
    return true;
}

Piece *batches_read(const Bytes *indexes, size_t count, const TaskContext *work) {
    Piece *pieces = NULL, piece;
    size_t taken = 0;
    for (const Bytes *index = indexes; index < indexes + count; index++) {
        if (!batch_verify_index(*index))
            return NULL;
        for (Bytes rest = bytes_from(*index, sizeof(BatchHeader)); rest.size; pieces[taken++] = piece) {
            if (is_cancelled(work) || !take_piece(&rest, work->arena, &piece) || piece.index != taken)
                return NULL;
            pieces = pieces ? pieces : ARENA_ARRAY(work->arena, Piece, piece_total(&piece));
            if (!pieces || (taken && !piece_is_like(&piece, pieces)))
                return NULL;
        }
    }
    return taken && taken == piece_total(pieces) ? pieces : NULL;
}
