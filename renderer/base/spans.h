// A parallel loop over items, a span at a time. A task that needs its own number or its worker's takes
// parallel_for itself.
#pragma once

#include "renderer/base/work.h"

typedef void SpanTask(void *context, Span span);

// Cuts `count` items into spans of `size`, which must not depend on the number of threads. False if the work
// was stopped or its arena ran out.
[[nodiscard]] bool for_each_span(const TaskContext *work, size_t count, size_t size, SpanTask *task,
                                 void *context);

// Over the rows of a whole picture.
[[nodiscard]] static inline bool for_each_band(const TaskContext *work, size_t rows, SpanTask *task,
                                               void *context) {
    enum { BAND_ROWS = 16 };
    return for_each_span(work, rows, BAND_ROWS, task, context);
}
