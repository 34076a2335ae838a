// Decodes image files (PNG, JPEG, WebP, Radiance .hdr, DDS, TGA, BMP, GIF, TIFF) to pixels and textures.
#pragma once

#include "api/import/common/reader.h"
#include "renderer/base/memo.h"

// Returns the format's name ("png", "jpeg", "webp", "hdr", "dds", "tga", "bmp", "gif" or "tiff") from the
// content of `file`; NULL for any other file.
const char *image_format(Bytes file);
// Returns a phrase such as "a PNG image", also for the image formats that are not read; NULL for other files.
const char *image_describe_format(Bytes file);

// Reads only the header. Like the decoders, it rejects a side longer than `limits->texture_side`.
[[nodiscard]] bool image_measure(Bytes file, const Limits *limits, int *width, int *height, Problem *problem);
// Decodes to linear RGB, in `work->arena`.
[[nodiscard]] bool image_decode_hdr(Bytes file, const Limits *limits, const TaskContext *work,
                                    HdrImage *image, Problem *problem);
// `uses` is a set of TextureUse.
[[nodiscard]] bool image_decode_texture(Bytes file, unsigned uses, const Limits *limits,
                                        const TaskContext *work, Texture *texture, Problem *problem);

// The images of one model, collected while it is read, so that each is decoded once and all in parallel.
// Initialize with {.import = import}.
typedef struct TextureSet {
    const Import *import;
    Memo by_address;
    struct PendingTexture **items; // in the order of first use
    size_t count, capacity;
} TextureSet;

// Assigns the texture of `file` to `slot` of a material whose other fields are already set; or NULL if the
// header is unreadable. The same bytes (by address) give the same texture. `name` is used in warnings.
// Returns false with the import's problem set.
bool texture_set_assign(TextureSet *set, Material *material, MapSlot slot, Bytes file, const char *name);
// Decodes the assigned textures, and empties `set`. An unreadable image gets a warning and a zeroed Texture.
bool texture_set_decode(TextureSet *set);
