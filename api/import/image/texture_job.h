// The steps of image_decode_texture, for texture_set.c, which runs them on many images.
#pragma once

#include "api/base/limits.h"
#include "api/import/image/converter_protocol.h"
#include "api/import/image/decoder.h"
#include "renderer/texture/texture.h"

typedef struct TextureJob {
    Decoding decoding; // after image_read_header
    unsigned uses;     // a set of TextureUse
    Texture *texture;  // the result; zeroed on failure
} TextureJob;

// Returns IMAGE_CODEC_NONE for a file that does not go through the converter.
ImageCodec image_get_codec(Bytes file);

// Fills in the size of `decoding` and validates it against `limits`. `work->arena` may be NULL.
[[nodiscard]] bool image_read_header(Decoding *decoding, const Limits *limits, const TaskContext *work);
bool image_is_too_large(const Decoding *decoding, const Limits *limits);

// Decodes `count` textures, at most IMAGE_BATCH_MAX_COUNT, into `work->arena` with at most one converter
// process. Sets the problem of each job that fails, and skips a job whose problem is already set.
void texture_jobs_run(TextureJob *const *jobs, size_t count, const Limits *limits, const TaskContext *work);
