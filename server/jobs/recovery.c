// Keeps a copy of each job's current record in a store: its spec while it is open, and then its result. A job
// that the inner queue has lost is restored when it is looked up, or by the next sweep. Its tasks then start
// again.
#include "server/jobs/queue.h"

#include "api/base/clock.h"

#include <math.h>
#include <stdlib.h>

// The suffix of a copy's name. Its number (see queue_record_join) is the task count or the Unix time of
// expiry.
typedef enum RecordKind : unsigned { RECORD_SPEC, RECORD_RESULT } RecordKind;

typedef struct RecoveringQueue {
    Queue queue;
    Queue *inner;
    Store *records;
    double ttl;
} RecoveringQueue;

static Queue *get_inner(Queue *queue) { return ((RecoveringQueue *)queue)->inner; }

static int save_record(const RecoveringQueue *self, const Digest *job, RecordKind kind, double number,
                       Bytes record) {
    SCOPED_ARENA arena = arena_create(NULL);
    Digest name = job_id_with_suffix(*job, kind);
    Bytes text;
    return arena && queue_record_join(number, record, arena, &text)
               ? self->records->put(self->records, &name, text, INFINITY, &(TaskContext){})
               : ENOMEM;
}

static int load_record(const RecoveringQueue *self, const Digest *job, RecordKind kind, Arena *arena,
                       double *number, Bytes *record) {
    Digest name = job_id_with_suffix(*job, kind);
    Bytes text = {};
    int error = self->records->read(self->records, &name, &(TaskContext){.arena = arena}, &text);
    *record = queue_record_split(text, number);
    return error;
}

static int remove_record(const RecoveringQueue *self, const Digest *job, RecordKind kind) {
    Digest name = job_id_with_suffix(*job, kind);
    int error = self->records->remove(self->records, &name, &(TaskContext){});
    return error == ENOENT ? 0 : error;
}

static int save_result(const RecoveringQueue *self, const Digest *job, Bytes result) {
    int error = save_record(self, job, RECORD_RESULT, clock_unix_time() + self->ttl, result);
    return error ? error : remove_record(self, job, RECORD_SPEC);
}

static int recovering_add(Queue *queue, const Digest *job, Bytes spec, unsigned task_count,
                          size_t max_count) {
    const RecoveringQueue *self = (RecoveringQueue *)queue;
    int error = save_record(self, job, RECORD_SPEC, task_count, spec);
    if (!error && (error = self->inner->add(self->inner, job, spec, task_count, max_count)))
        remove_record(self, job, RECORD_SPEC);
    return error;
}

// The inner queue decides which result came first, unless it has gone back to a state before a stored result.
static int recovering_end(Queue *queue, const Digest *job, Bytes result, double ttl) {
    const RecoveringQueue *self = (RecoveringQueue *)queue;
    SCOPED_ARENA arena = arena_create(NULL);
    JobState state = {};
    Bytes stored = {};
    int error = arena ? load_record(self, job, RECORD_RESULT, arena, &(double){}, &stored) : ENOMEM;
    if (!error || error == ENOENT)
        error = self->inner->end(self->inner, job, stored.size ? stored : result, ttl);
    error = error ? error : self->inner->look_up(self->inner, job, arena, &state);
    return error || !state.result.size ? error : save_result(self, job, state.result);
}

static int recovering_look_up(Queue *queue, const Digest *job, Arena *arena, JobState *state) {
    const RecoveringQueue *self = (RecoveringQueue *)queue;
    int error = self->inner->look_up(self->inner, job, arena, state);
    if (error != ENOENT || job_id_get_suffix(job) != 0)
        return error;
    *state = (JobState){};
    double number;
    error = load_record(self, job, RECORD_RESULT, arena, &number, &state->result);
    if (error != ENOENT)
        return !error && !state->result.size ? STORE_DAMAGED : error;
    Bytes spec;
    error = load_record(self, job, RECORD_SPEC, arena, &number, &spec);
    state->task_count = queue_to_task_count(number);
    return error ? error : self->inner->add(self->inner, job, spec, state->task_count, UINT32_MAX);
}

static bool sweep_record(void *context, const Blob *blob) {
    RecoveringQueue *self = context;
    Digest job = job_id_with_suffix(blob->id, 0);
    SCOPED_ARENA arena = arena_create(NULL);
    if (!arena)
        return false;
    int error = 0;
    if (job_id_get_suffix(&blob->id) == RECORD_SPEC) {
        JobState state;
        error = recovering_look_up(&self->queue, &job, arena, &state);
        error = error || !state.result.size ? error : save_result(self, &job, state.result);
    } else if (blob->age >= self->ttl) {
        double expires;
        error = load_record(self, &job, RECORD_RESULT, arena, &expires, &(Bytes){});
        error = error || expires > clock_unix_time() ? error : remove_record(self, &job, RECORD_RESULT);
    }
    return !error || error == ENOENT || error == STORE_DAMAGED;
}

static void recovering_sweep(Queue *queue, const TaskContext *work) {
    store_visit(((RecoveringQueue *)queue)->records, sweep_record, queue, work);
    get_inner(queue)->sweep(get_inner(queue), work);
}

static int forward_claim(Queue *queue, const JobLane *excluded, size_t excluded_count, Arena *arena,
                         Claim *claim) {
    return get_inner(queue)->claim(get_inner(queue), excluded, excluded_count, arena, claim);
}

static int forward_report(Queue *queue, Claim *claim, Report report) {
    return get_inner(queue)->report(get_inner(queue), claim, report);
}

static int forward_count(Queue *queue, size_t *count) {
    return get_inner(queue)->count(get_inner(queue), count);
}

static int forward_visit_specs(Queue *queue, SpecVisitor *visit, void *context) {
    return get_inner(queue)->visit_specs(get_inner(queue), visit, context);
}

static void close_parts(Queue *inner, Store *records) {
    if (inner)
        inner->close(inner);
    if (records)
        records->close(records);
}

static void recovering_close(Queue *queue) {
    close_parts(get_inner(queue), ((RecoveringQueue *)queue)->records);
    free(queue);
}

Queue *queue_add_recovery(Queue *queue, Store *records, double ttl) {
    RecoveringQueue *self = queue && records ? malloc(sizeof *self) : NULL;
    if (!self) {
        close_parts(queue, records);
        return NULL;
    }
    *self = (RecoveringQueue){{queue->flag, recovering_add, forward_claim, forward_report, recovering_end,
                               recovering_look_up, forward_count, forward_visit_specs, recovering_sweep,
                               recovering_close},
                              queue,
                              records,
                              ttl};
    return &self->queue;
}
