#include "api/output/bands.h"

#include "renderer/raster/pass.h"
#include "renderer/trace/film.h"

// Each band builds the top of the BVH again, and for the denoiser traces some rows of its neighbours.
enum { MIN_SAMPLES = 1 << 25, MAX_BANDS = 32 };

size_t bands_count(const Scene *scene, const Output *output) {
    const PassKind *pass = output_pass(output, 0);
    if (scene->method == METHOD_RASTER || output->view_count > 1 || output_pass_count(output) > 1 ||
        pass->coding != CODING_PICTURE || pass->explain != EXPLAIN_NONE)
        return 1;
    size_t samples = (size_t)output->width * output->height * scene->tracing.samples,
           by_height = output->height / (scene->tracing.denoise ? 8 * FILM_REACH : TILE_SIZE);
    return CLAMP(MIN(samples / MIN_SAMPLES, by_height), 1, MAX_BANDS);
}

Span band_rows(const Output *output, size_t index, size_t count) {
    size_t tiles = chunk_count(output->height, TILE_SIZE);
    return (Span){tiles * index / count * TILE_SIZE,
                  MIN(tiles * (index + 1) / count * TILE_SIZE, (size_t)output->height)};
}

PieceFile band_file(const Raster *picture, Span rows) {
    size_t stride = raster_row_size(picture);
    return (PieceFile){
        .bytes = {(const uint8_t *)picture->values + rows.begin * stride, (rows.end - rows.begin) * stride},
        .channels = picture->channels};
}

bool bands_join(Piece *bands, const TaskContext *work) {
    const Output *output = &bands->output;
    size_t size = 0;
    for (size_t i = 0; i < bands->band_count; i++)
        size += bands[i].files->bytes.size;
    uint8_t *end = ARENA_ARRAY(work->arena, uint8_t, size);
    Raster raster = {output_pass(output, 0), output->width, output->height, bands->files->channels, end};
    for (size_t i = 0; end && i < bands->band_count; i++) {
        end = mempcpy(end, bands[i].files->bytes.data, bands[i].files->bytes.size);
        // A band that shows a surface knows best.
        if (bands[i].emptiness == EMPTY_NOT || bands[i].emptiness == EMPTY_NO_LIGHT)
            bands->emptiness = bands[i].emptiness;
    }
    return end && piece_file_encode(bands->files, &raster, output, work);
}
