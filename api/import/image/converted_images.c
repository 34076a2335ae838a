#include "api/import/image/converted_images.h"

#include "api/import/common/converter.h"
#include "api/import/image/images.h"
#include "api/import/image/texture_job.h"
#include "renderer/base/vec.h"

// The converter's limits grow with the images.
constexpr size_t BASE_HEAP_SIZE = 24 << 20;
constexpr size_t BASE_SECONDS = 2;
constexpr size_t BYTES_PER_SECOND = 16 << 20;

typedef struct BatchProgress {
    Decoding *const *images;
    size_t count, decoded_count;
} BatchProgress;

static void copy_pixels(void *context, Bytes output) {
    BatchProgress *progress = context;
    for (; progress->decoded_count < progress->count; progress->decoded_count++) {
        const Decoding *image = progress->images[progress->decoded_count];
        size_t row_size = (size_t)4 * image->width;
        if (output.size < row_size * image->height)
            return;
        for (int y = 0; y < image->height; y++, output = bytes_from(output, row_size))
            memcpy(decoding_row(image, y), output.data, row_size);
    }
}

// Returns the number of leading images that were decoded. If that is less than `count`, `problem` is set.
static size_t run_batch(Decoding *const *images, size_t count, const Limits *limits, const TaskContext *work,
                        Problem *problem) {
    ImageBatch batch = {.count = count};
    Bytes files[IMAGE_BATCH_MAX_COUNT];
    size_t max_heap_size = 0, total_heap_size = 0;
    for (size_t i = 0; i < count; i++) {
        const Decoding *image = images[i];
        files[i] = image->file;
        batch.entries[i] = (ImageBatchEntry){image->file.size, image_get_codec(image->file), image->width,
                                             image->height, image->is_color};
        size_t heap_size =
            (size_t)image->width * image->height * image->converter_bytes_per_pixel + image->file.size;
        max_heap_size = MAX(max_heap_size, heap_size);
        total_heap_size += heap_size;
    }
    ConverterRequest request = {.format = IMAGE_BATCH_FORMAT,
                                .input = {(const uint8_t *)&batch, sizeof batch},
                                .attachments = files,
                                .attachment_count = count,
                                .max_memory =
                                    BASE_HEAP_SIZE + max_heap_size + image_batch_get_output_size(&batch),
                                .max_seconds = BASE_SECONDS + total_heap_size / BYTES_PER_SECOND};
    BatchProgress progress = {images, count, 0};
    if (converter_run_with_handler(&request, limits, work, copy_pixels, &progress, problem) &&
        progress.decoded_count < count)
        problem_set(problem, PROBLEM_INVALID, "the converter's output is incomplete");
    return progress.decoded_count;
}

void convert_images(Decoding *const *images, size_t count, const Limits *limits, const TaskContext *work) {
    Problem failure = {};
    for (size_t index = 0; index < count; index++) {
        // Any failure other than an invalid image applies to all remaining images.
        if (index == 0 || failure.kind == PROBLEM_INVALID) {
            failure = (Problem){};
            index += run_batch(images + index, count - index, limits, work, &failure);
        }
        if (index < count)
            converter_report_failure(image_describe_format(images[index]->file), &failure,
                                     images[index]->problem);
    }
}
