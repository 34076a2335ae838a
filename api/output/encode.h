// From the values of one pass to a file.
#pragma once

#include "api/output/output.h"
#include "renderer/base/bytes.h"

// In rows from the top. A picture has a byte to a channel, and a plane four.
typedef struct Raster {
    const PassKind *pass;
    int width, height, channels;
    void *values;
} Raster;

static inline size_t raster_row_size(const Raster *raster) {
    return (size_t)raster->width * raster->channels * (raster->pass->coding == CODING_PICTURE ? 1 : 4);
}

// A 16-bit sample stands for offset + scale * sample. The scale is 0 for a file that needs none.
typedef struct Scale {
    double scale, offset;
} Scale;

// A NumPy file is a magic number, a line of text, and then the values.
enum { NPY_MAGIC_SIZE = 10, NPY_HEAD_SIZE = 128 };

// The file goes to the work's arena. False if the work was stopped or memory was refused.
[[nodiscard]] bool raster_encode(const Raster *raster, const Output *output, const TaskContext *work,
                                 Bytes *file, Scale *scale);

const char *format_media_type(Format format);
