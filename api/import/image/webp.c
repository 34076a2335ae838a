#include "api/import/image/decoder.h"

#include "renderer/base/vec.h"

#include <webp/decode.h>

enum { BYTES_PER_STEP = 16 << 10 };

// The decoder is shown the file a little at a time, so that it can be stopped.
static VP8StatusCode read_rows(const Decoding *decoding) {
    size_t stride = 4 * decoding->stride;
    WebPIDecoder *webp =
        WebPINewRGB(MODE_RGBA, (uint8_t *)decoding->pixels, stride * decoding->height, (int)stride);
    VP8StatusCode status = webp ? VP8_STATUS_SUSPENDED : VP8_STATUS_OUT_OF_MEMORY;
    for (size_t shown = 0; status == VP8_STATUS_SUSPENDED && shown < decoding->file.size;) {
        shown = MIN(shown + BYTES_PER_STEP, decoding->file.size);
        status = is_cancelled(&decoding->work) ? VP8_STATUS_USER_ABORT
                                               : WebPIUpdate(webp, decoding->file.data, shown);
    }
    WebPIDelete(webp);
    return status;
}

static bool report(const Decoding *decoding, VP8StatusCode status) {
    switch (status) {
    case VP8_STATUS_OK:
        return true;
    case VP8_STATUS_OUT_OF_MEMORY:
    case VP8_STATUS_USER_ABORT:
        return problem_interrupted(decoding->problem);
    case VP8_STATUS_SUSPENDED:
    case VP8_STATUS_NOT_ENOUGH_DATA:
        return decoding_damaged(decoding, "WebP", "it is cut off");
    default:
        return decoding_damaged(decoding, "WebP", "its data cannot be decoded");
    }
}

bool decode_webp(Decoding *decoding) {
    WebPBitstreamFeatures features;
    if (!report(decoding, WebPGetFeatures(decoding->file.data, decoding->file.size, &features)))
        return false;
    if (features.has_animation)
        return problem_set(decoding->problem, PROBLEM_UNSUPPORTED,
                           "the WebP image is an animation; save one frame of it as a still image");
    decoding->width = features.width, decoding->height = features.height;
    decoding->has_alpha = features.has_alpha;
    if (!decoding->pixels)
        return true;
    // libwebp takes no allocator. It keeps a whole copy of a lossless image and of an alpha plane, so that
    // much is set aside, untouched, for the memory budget to see.
    enum { LOSSY = 1 };
    size_t pixel_size = (features.format == LOSSY ? 0 : 4) + (features.has_alpha ? 1 : 0);
    if (!arena_alloc(decoding->work.arena, (size_t)features.width * features.height, pixel_size))
        return problem_interrupted(decoding->problem);
    return report(decoding, read_rows(decoding));
}
