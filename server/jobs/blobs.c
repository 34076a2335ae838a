#include "server/jobs/blobs.h"

#include "renderer/base/vec.h"

#include <math.h>

enum {
    MAX_BUFFER_SIZE = 4000 << 10, // with its arena's bookkeeping, a block of 4 MiB
    MIN_BUFFERS_IN_MEMORY = 32,
};

size_t job_get_buffer_size(const Config *config) {
    return CLAMP(config->memory_mib * MIB / MIN_BUFFERS_IN_MEMORY, RESULT_CHUNK_SIZE, MAX_BUFFER_SIZE);
}

int job_put_blob(const Jobs *jobs, Digest name, Bytes bytes, const TaskContext *work) {
    int error = jobs->blobs->put(jobs->blobs, &name, bytes, INFINITY, work);
    if (error != EDQUOT)
        return error;
    jobs_sweep(jobs, work);
    return jobs->blobs->put(jobs->blobs, &name, bytes, INFINITY, work);
}

int job_read_blob(const Jobs *jobs, Digest name, Span span, const TaskContext *work, uint8_t *data) {
    size_t size = span.end - span.begin;
    int error = size ? jobs->blobs->read_part(jobs->blobs, &name, span.begin, work, data, &size) : 0;
    return !error && size < span.end - span.begin ? STORE_DAMAGED : error;
}

static unsigned get_first_result_task(const JobResult *result) {
    return result->task_count - result->part_count;
}

size_t job_get_result_size(const JobView *view) {
    size_t size = 0;
    for (size_t i = 0; i < view->result.part_count; i++)
        size += view->result.parts[i].end - view->result.parts[i].begin;
    return size;
}

// The last part is the first to be deleted.
int job_find_result(const Jobs *jobs, const JobView *view, const TaskContext *work) {
    Digest last = job_get_blob_name(&view->id, view->result.task_count - 1);
    return jobs->blobs->find(jobs->blobs, &last, work, &(Blob){});
}

// `range` is relative to the part, and starts at a chunk. `checksums` are those of the part, or NULL.
static int read_chunks(const Jobs *jobs, const JobView *view, size_t part_index, Span range,
                       const uint32_t *checksums, const TaskContext *work, uint8_t *data) {
    size_t offset = view->result.parts[part_index].begin, size = range.end - range.begin;
    int error =
        job_read_blob(jobs, job_get_blob_name(&view->id, get_first_result_task(&view->result) + part_index),
                      (Span){offset + range.begin, offset + range.end}, work, data);
    for (size_t i = 0; !error && checksums && i < chunk_count(size, RESULT_CHUNK_SIZE); i++) {
        Span chunk = chunk_span(i, size, RESULT_CHUNK_SIZE);
        if (checksum_extend(0, (Bytes){data + chunk.begin, chunk.end - chunk.begin}) !=
            checksums[range.begin / RESULT_CHUNK_SIZE + i])
            error = STORE_DAMAGED;
    }
    // A deletion removes the last part first, so any other that is missing before it has been lost.
    if (error == ENOENT && job_find_result(jobs, view, work) == 0)
        error = STORE_DAMAGED;
    if (error == STORE_DAMAGED)
        tenant_report_damage(jobs->tenant, "result of job", &view->id);
    return error;
}

int job_read_result(const Jobs *jobs, const JobView *view, Span *range, const TaskContext *work,
                    uint8_t *data, size_t capacity) {
    const JobResult *result = &view->result;
    const uint32_t *checksums = result->checksums;
    size_t read_size = 0;
    for (size_t i = 0, part_start = 0; i < result->part_count && part_start < range->end; i++) {
        size_t part_size = result->parts[i].end - result->parts[i].begin;
        if (part_start + part_size > range->begin) {
            size_t begin =
                (MAX(range->begin, part_start) - part_start) / RESULT_CHUNK_SIZE * RESULT_CHUNK_SIZE;
            size_t end =
                MIN(chunk_count(range->end - part_start, RESULT_CHUNK_SIZE) * RESULT_CHUNK_SIZE, part_size);
            bool fits = end - begin <= capacity - read_size;
            end = fits ? end : begin + (capacity - read_size) / RESULT_CHUNK_SIZE * RESULT_CHUNK_SIZE;
            int error = read_chunks(jobs, view, i, (Span){begin, end}, checksums, work, data + read_size);
            if (error)
                return error;
            range->begin = read_size ? range->begin : part_start + begin;
            read_size += end - begin;
            if (!fits)
                break;
        }
        part_start += part_size;
        checksums = checksums ? checksums + chunk_count(part_size, RESULT_CHUNK_SIZE) : NULL;
    }
    range->end = range->begin + read_size;
    return 0;
}

static int remove_blob(const Jobs *jobs, Digest name, const TaskContext *work) {
    int error = is_cancelled(work) ? ECANCELED : jobs->blobs->remove(jobs->blobs, &name, work);
    return error == ENOENT ? 0 : error;
}

// What a failure leaves goes when the job expires.
static void remove_tasks(const Jobs *jobs, const Digest *id, unsigned task, unsigned end,
                         const TaskContext *work) {
    while (task < end && remove_blob(jobs, job_get_blob_name(id, task), work) == 0)
        task++;
}

int job_delete_result(const Jobs *jobs, const JobView *view, const TaskContext *work) {
    unsigned last = view->result.task_count - 1;
    int error = job_find_result(jobs, view, work);
    error = error ? error : remove_blob(jobs, job_get_blob_name(&view->id, last), work);
    if (!error)
        remove_tasks(jobs, &view->id, get_first_result_task(&view->result), last, work);
    return error;
}

// The view's pointers are not to be followed.
static int look_up_summary(const Jobs *jobs, const Digest *id, JobView *view) {
    SCOPED_ARENA arena = arena_create(NULL);
    return arena ? jobs_look_up(jobs, id, arena, view) : ENOMEM;
}

void job_delete_intermediates(const Jobs *jobs, const Digest *id, unsigned task_count,
                              const TaskContext *work) {
    JobView view;
    int error = look_up_summary(jobs, id, &view);
    if ((error == ENOENT || (!error && job_has_ended(&view))) && remove_blob(jobs, *id, work) == 0)
        remove_tasks(jobs, id, 0, error ? task_count : get_first_result_task(&view.result), work);
}

typedef struct BlobSweep {
    const Jobs *jobs;
    const TaskContext *work;
    Digest job; // looked up last
    int error;  // of that lookup
} BlobSweep;

// Names sort by their job's age, so the sweep ends at the first job that is too young to have expired.
static bool sweep_blob(void *context, const Blob *blob) {
    BlobSweep *sweep = context;
    const Config *config = sweep->jobs->config;
    Digest job = job_id_with_suffix(blob->id, 0);
    if (job_id_get_age(&job) < config->job_ttl)
        return false;
    // An input is stored before the queue knows its job.
    if (blob->age < fmax(config->job_ttl, job_id_get_suffix(&blob->id) == 0 ? 2 * config->timeout : 0))
        return true;
    if (memcmp(&job, &sweep->job, sizeof job) != 0)
        sweep->error = look_up_summary(sweep->jobs, &job, &(JobView){});
    sweep->job = job;
    return sweep->error == ENOENT ? remove_blob(sweep->jobs, blob->id, sweep->work) == 0
                                  : !sweep->error || sweep->error == STORE_DAMAGED;
}

void jobs_sweep(const Jobs *jobs, const TaskContext *work) {
    store_visit(jobs->blobs, sweep_blob, &(BlobSweep){.jobs = jobs, .work = work}, work);
    jobs->blobs->sweep(jobs->blobs, work);
}
