// libwebp takes no allocator, so what it will use is set aside, untouched, for the memory budget to see.
#include "renderer/image/webp_encode.h"

#include "renderer/image/mark.h"

#include <math.h>
#include <webp/encode.h>
#include <webp/mux.h>

// Of 0 to 6. Higher ones take two or three times as long to save a few percent.
enum { LOSSY_METHOD = 2, LOSSLESS_LEVEL = 1 };
enum { LOSSY_BYTES_PER_PIXEL = 12, LOSSLESS_BYTES_PER_PIXEL = 32, FRAME_HEAD_BYTES = 64 };

static int keep_going(int, const WebPPicture *picture) { return !is_cancelled(picture->user_data); }

static bool compress(const Image *image, int quality, const TaskContext *work, WebPMemoryWriter *writer) {
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigPreset(&config, WEBP_PRESET_DEFAULT, (float)quality) || !WebPPictureInit(&picture))
        return false;
    config.method = LOSSY_METHOD;
    config.alpha_filtering =
        0; // trying filters takes a quarter of the time, and none helps a rendering's alpha
    if (quality == 100)
        WebPConfigLosslessPreset(&config, LOSSLESS_LEVEL);
    picture.use_argb = config.lossless;
    picture.width = image->width, picture.height = image->height;
    picture.writer = WebPMemoryWrite, picture.custom_ptr = writer;
    picture.progress_hook = keep_going, picture.user_data = (void *)work;
    bool compressed = (image->channels == 4 ? WebPPictureImportRGBA : WebPPictureImportRGB)(
                          &picture, image->pixels, image->width * image->channels) &&
                      WebPEncode(&config, &picture);
    WebPPictureFree(&picture);
    return compressed;
}

// Copies `riff` to `arena` and appends the mark. The data is NULL if allocation fails.
static Bytes copy_with_mark(Bytes riff, Arena *arena) {
    constexpr size_t RIFF_SIZE_OFFSET = 4;
    constexpr size_t RIFF_HEADER_SIZE = 8;
    size_t size = riff.size + MARK_WEBP_SIZE;
    uint8_t *file = ARENA_ARRAY(arena, uint8_t, size);
    if (!file)
        return (Bytes){};
    uint32_t payload_size = size - RIFF_HEADER_SIZE;
    memcpy(file, riff.data, riff.size);
    memcpy(file + RIFF_SIZE_OFFSET, &payload_size, sizeof payload_size);
    mark_write(MARK_WEBP, file, size);
    return (Bytes){file, size};
}

bool webp_encode(const Image *image, int quality, const TaskContext *work, Bytes *file) {
    WebPMemoryWriter writer;
    WebPMemoryWriterInit(&writer);
    Arena *reserve = arena_create_beside(work->arena);
    bool compressed = reserve &&
                      arena_alloc(reserve, (size_t)image->width * image->height,
                                  quality == 100 ? LOSSLESS_BYTES_PER_PIXEL : LOSSY_BYTES_PER_PIXEL) &&
                      compress(image, quality, work, &writer);
    arena_destroy(reserve);
    *file = compressed ? copy_with_mark((Bytes){writer.mem, writer.size}, work->arena) : (Bytes){};
    WebPMemoryWriterClear(&writer);
    return file->data;
}

static bool push_frames(WebPMux *mux, const Bytes *frames, size_t count, double fps,
                        const TaskContext *work) {
    for (size_t i = 0; i < count; i++) {
        // Whole milliseconds, rounded so that the errors do not add up.
        long start = lround(1000 * (double)i / fps), end = lround(1000 * (double)(i + 1) / fps);
        WebPMuxFrameInfo frame = {.bitstream = {frames[i].data, frames[i].size},
                                  .duration = (int)(end - start),
                                  .id = WEBP_CHUNK_ANMF,
                                  .blend_method = WEBP_MUX_NO_BLEND};
        if (is_cancelled(work) || WebPMuxPushFrame(mux, &frame, false) != WEBP_MUX_OK)
            return false;
    }
    return WebPMuxSetAnimationParams(mux, &(WebPMuxAnimParams){.loop_count = 0}) == WEBP_MUX_OK;
}

bool webp_animate(const Bytes *frames, size_t count, double fps, const TaskContext *work, Bytes *file) {
    size_t bound = FRAME_HEAD_BYTES;
    for (size_t i = 0; i < count; i++)
        bound += FRAME_HEAD_BYTES + frames[i].size;
    SCOPED_ARENA reserve = arena_create_beside(work->arena);
    WebPMux *mux = reserve && arena_alloc(reserve, bound, 1) ? WebPMuxNew() : NULL;
    WebPData joined = {};
    bool assembled =
        mux && push_frames(mux, frames, count, fps, work) && WebPMuxAssemble(mux, &joined) == WEBP_MUX_OK;
    *file = assembled ? copy_with_mark((Bytes){joined.bytes, joined.size}, work->arena) : (Bytes){};
    WebPDataClear(&joined);
    WebPMuxDelete(mux);
    return file->data;
}
