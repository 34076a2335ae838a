#include "renderer/post/smoothing.h"

#include <string.h>

enum { WIDEST_LOAD = 32 }; // bytes

static void copy_rows(void *context, Span rows) {
    const Smoothing *job = context;
    size_t row = (size_t)job->before.width * job->before.channels;
    memcpy(job->before.pixels + rows.begin * row, job->after->pixels + rows.begin * row,
           (rows.end - rows.begin) * row);
}

static bool smooth(Image *image, SpanTask *mark, SpanTask *blend, const TaskContext *work) {
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    if (!scratch)
        return false;
    size_t stride = chunk_count(image->width + 2 * SMOOTHING_MARGIN, WIDEST_LOAD) * WIDEST_LOAD,
           rows = image->height + 2 * SMOOTHING_MARGIN;
    Smoothing job = {*image, image, arena_alloc(scratch, rows, stride), (int)stride};
    job.before.pixels = arena_alloc(scratch, (size_t)image->width * image->height, image->channels);
    bool done = !arena_failed(scratch);
    if (done) {
        job.marks += SMOOTHING_MARGIN * (stride + 1);
        done = for_each_band(work, image->height, copy_rows, &job) && for_each_band(work, rows, mark, &job) &&
               for_each_band(work, image->height, blend, &job);
    }
    return done;
}

bool fxaa_apply(Image *image, const TaskContext *work) {
    return smooth(image, KERNEL_FOR(work->isa, fxaa_mark), KERNEL_FOR(work->isa, fxaa_blend), work);
}

bool mlaa_apply(Image *image, const TaskContext *work) {
    return smooth(image, KERNEL_FOR(work->isa, mlaa_mark), KERNEL_FOR(work->isa, mlaa_blend), work);
}
