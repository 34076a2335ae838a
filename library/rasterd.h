// rasterd as a library: a JSON scene or a model file in, a picture out. Build with
// `pkg-config --cflags --libs rasterd`. It prints nothing, never exits, and sets no signal handler.
#ifndef RASTERD_H
#define RASTERD_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Worker threads, a memory budget and a cache of decoded models. Any number of threads may render with one at
// the same time. It does not survive a fork.
typedef struct Rasterd Rasterd;

typedef enum RasterdSample { RASTERD_UINT8, RASTERD_UINT32, RASTERD_FLOAT } RasterdSample;

// In rows from the top, with no padding. Colour is 8-bit sRGB, with straight alpha if it has four channels.
// Depth, normals and the like are floats, and ids are 32-bit.
typedef struct RasterdPixels {
    const void *samples;
    int width, height, channels;
    RasterdSample type;
} RasterdPixels;

// All that it points to lasts until rasterd_free.
typedef struct RasterdResult {
    const char *error;           // what is wrong and what would be right; NULL on success
    const char *error_pointer;   // JSON Pointer of the scene's field at fault, or ""
    const char *const *warnings; // such as a missing texture; ends with NULL

    const void *file; // a PNG, unless the scene or an option asks for another format
    size_t file_size;
    const char *media_type; // such as "image/png"
    RasterdPixels pixels;   // with "format=npy", which spends no time on encoding; else zeroed
} RasterdResult;

// With 0 threads, it has one for each core. `flags` is NULL, or a list that ends with NULL of the flags for
// drawing in `rasterd --help`, such as "--max-memory=512" or "--timeout=10". No RASTERD_ variable is read.
// The handle needs no check: if it could not be opened, every result has the reason as its error.
Rasterd *rasterd_open(unsigned threads, const char *const *flags);
// Every result must have been freed.
void rasterd_close(Rasterd *rasterd);

// Draws a scene, a model, or a zip of a model's files, and returns when that is done. Never returns NULL.
// `options` is NULL, or a list that ends with NULL of texts such as "width=512" or "camera.azimuth=30", each
// of which sets a field of the scene. A model that was drawn lately is not decoded again.
const RasterdResult *rasterd_render(Rasterd *rasterd, const void *input, size_t size,
                                    const char *const *options);
// The same from a file, which is read anew each time. The models, materials and textures that it names are
// looked for in its directory and below, and nowhere else. A file that changes while it is read is an error.
const RasterdResult *rasterd_render_file(Rasterd *rasterd, const char *path, const char *const *options);
void rasterd_free(const RasterdResult *result);

#ifdef __cplusplus
}
#endif
#endif
