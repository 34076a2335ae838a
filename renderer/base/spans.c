#include "renderer/base/spans.h"

typedef struct Spans {
    size_t count, size;
    SpanTask *task;
    void *context;
} Spans;

static void run_span(void *context, size_t index, unsigned) {
    const Spans *spans = context;
    spans->task(spans->context, chunk_span(index, spans->count, spans->size));
}

bool for_each_span(const TaskContext *work, size_t count, size_t size, SpanTask *task, void *context) {
    return parallel_for(work, chunk_count(count, size), run_span, &(Spans){count, size, task, context});
}
