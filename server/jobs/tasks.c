// A batch is only an intermediate, so one that is damaged, missing or of another format is drawn again by the
// task that assembles the result.
#include "server/jobs/tasks.h"

#include "api/output/batch.h"
#include "renderer/base/vec.h"
#include "server/jobs/blobs.h"
#include "server/jobs/input.h"

enum {
    // Each batch prepares the scene again, so there are only enough to balance the load and to lose little in
    // a crash.
    DEFAULT_BATCH_COUNT = 32,
    LARGE_BATCH = 32, // views; larger jobs get more batches
    MAX_BATCHES_BY_VIEW_COUNT = 256,
    // Large views get yet more, since a batch is in memory twice over, and several are drawn at once.
    MAX_BATCH_BYTES = 128 << 20,
    BATCHES_IN_MEMORY = 64,
    MAX_BATCHES = UINT16_MAX - 1,
    INDEX_READ_SIZE = 16 << 10, // enough for most indexes
};

unsigned job_count_tasks(PieceCount pieces, const Config *config) {
    size_t batch_bytes = MIN(config->memory_mib * MIB / BATCHES_IN_MEMORY, MAX_BATCH_BYTES);
    size_t by_count =
        CLAMP(chunk_count(pieces.count, LARGE_BATCH), DEFAULT_BATCH_COUNT, MAX_BATCHES_BY_VIEW_COUNT);
    size_t by_size = MIN(chunk_count(pieces.count, MAX(batch_bytes / pieces.largest, 1)), MAX_BATCHES);
    return pieces.count == 1 ? 1 : MIN(MAX(by_count, by_size), pieces.count) + 1;
}

typedef struct Execution {
    const Jobs *jobs;
    Call *call;
    const Claim *claim;
    const TaskContext *work;
    JobSpec spec;

    // load_request wraps the host, and sets the rest.
    const Host *host;
    Host wrapped_host;
    JobInput input;
    Request request;

    Arena *result_arena;
    uint32_t *checksums; // of the result's chunks so far
    size_t checksum_count, checksum_capacity;
} Execution;

static bool fail_for_damage(const Execution *execution, const char *subject) {
    tenant_report_damage(execution->jobs->tenant, subject, &execution->claim->job);
    return call_fail(execution->call, 500, "the stored %s is damaged; submit the job again", subject);
}

// Idempotent.
static bool load_request(Execution *execution) {
    if (execution->host == &execution->wrapped_host)
        return true;
    const JobSpec *spec = &execution->spec;
    uint8_t *data = arena_alloc(execution->work->arena, spec->input_size, 1);
    Bytes blob = {data, spec->input_size};
    int error = data ? job_read_blob(execution->jobs, execution->claim->job, (Span){0, blob.size},
                                     execution->work, data)
                     : ENOMEM;
    if (error == STORE_DAMAGED ||
        (!error && spec->has_checksum && checksum_extend(0, blob) != spec->input_checksum))
        return fail_for_damage(execution, "job input");
    if (!jobs_check_store(execution->jobs, execution->call, error))
        return false;
    execution->input = (JobInput){.blob = blob, .body_size = spec->body_size, .assets = spec->assets};
    execution->wrapped_host = job_input_wrap_host(&execution->input, execution->call, execution->host);
    execution->host = &execution->wrapped_host;
    execution->request = (Request){
        .body = {data, spec->body_size}, .options = spec->options, .option_count = spec->option_count};
    // An unverified body must not enter the cache under the digest of the intact one.
    return call_unpack(execution->call, &execution->request, spec->has_checksum ? &spec->body_digest : NULL);
}

static bool put_blob(const Execution *execution, unsigned task, Bytes blob) {
    int error =
        job_put_blob(execution->jobs, job_get_blob_name(&execution->claim->job, task), blob, execution->work);
    return jobs_check_store(execution->jobs, execution->call, error);
}

static bool draw_batch(Execution *execution, unsigned task) {
    size_t piece_count = execution->spec.pieces, batch_count = execution->claim->task_count - 1;
    Span pieces = {piece_count * task / batch_count, piece_count * (task + 1) / batch_count};
    Problem *problem = &execution->call->problem;
    SCOPED_CONTEXT scratch = context_create_scratch(execution->work);
    Response response = {};
    return (scratch.arena || problem_interrupted(problem)) && load_request(execution) &&
           request_render_pieces(&execution->request, execution->host, &scratch, pieces, &response,
                                 problem) &&
           put_blob(execution, task, response.body);
}

// `bytes` start at a chunk boundary of a part.
static bool append_checksums(Execution *execution, Bytes bytes) {
    size_t count = chunk_count(bytes.size, RESULT_CHUNK_SIZE);
    uint32_t *checksums =
        arena_grow(execution->result_arena, execution->checksums, &execution->checksum_capacity,
                   execution->checksum_count + count, sizeof *checksums);
    if (!checksums)
        return false;
    execution->checksums = checksums;
    for (size_t i = 0; i < count; i++) {
        Span chunk = chunk_span(i, bytes.size, RESULT_CHUNK_SIZE);
        checksums[execution->checksum_count++] =
            checksum_extend(0, (Bytes){bytes.data + chunk.begin, chunk.end - chunk.begin});
    }
    return true;
}

// Appends the payload's checksums.
static int verify_payload(Execution *execution, Digest name, const BatchHeader *header) {
    Span payload = header->payload_range;
    size_t step = job_get_buffer_size(execution->jobs->config) / RESULT_CHUNK_SIZE * RESULT_CHUNK_SIZE;
    SCOPED_ARENA scratch = arena_create_beside(execution->work->arena);
    uint8_t *buffer = scratch ? arena_alloc(scratch, MIN(step, payload.end - payload.begin), 1) : NULL;
    if (!buffer)
        return ENOMEM;
    uint32_t checksum = 0;
    for (size_t offset = payload.begin; offset < payload.end; offset += step) {
        Bytes bytes = {buffer, MIN(step, payload.end - offset)};
        int error = job_read_blob(execution->jobs, name, (Span){offset, offset + bytes.size}, execution->work,
                                  buffer);
        if (error || !append_checksums(execution, bytes))
            return error ? error : ENOMEM;
        checksum = checksum_extend(checksum, bytes);
    }
    return checksum == header->payload_checksum ? 0 : STORE_DAMAGED;
}

// Returns ENOEXEC for a batch of another format.
static int read_batch(Execution *execution, unsigned task, Bytes *index, Span *payload_range) {
    Store *blobs = execution->jobs->blobs;
    Digest name = job_get_blob_name(&execution->claim->job, task);
    uint8_t start[INDEX_READ_SIZE];
    size_t size = sizeof start;
    int error = blobs->read_part(blobs, &name, 0, execution->work, start, &size);
    if (error)
        return error;
    BatchHeader header;
    BatchStatus status = batch_read_header((Bytes){start, size}, &header);
    if (status != BATCH_VALID)
        return status == BATCH_OTHER_FORMAT ? ENOEXEC : STORE_DAMAGED;
    *payload_range = header.payload_range;
    uint8_t *data = arena_alloc(execution->work->arena, payload_range->begin, 1);
    if (!data)
        return ENOMEM;
    *index = (Bytes){data, payload_range->begin};
    size = MIN(size, index->size);
    memcpy(data, start, size);
    error = job_read_blob(execution->jobs, name, (Span){size, index->size}, execution->work, data + size);
    return error                        ? error
           : batch_verify_index(*index) ? verify_payload(execution, name, &header)
                                        : STORE_DAMAGED;
}

static bool read_or_redraw_batch(Execution *execution, unsigned task, Bytes *index, Span *payload_range) {
    size_t checksum_count = execution->checksum_count;
    int error = read_batch(execution, task, index, payload_range);
    if (error == STORE_DAMAGED || error == ENOENT)
        tenant_report_damage(execution->jobs->tenant, "batch of job", &execution->claim->job);
    if (error == STORE_DAMAGED || error == ENOENT || error == ENOEXEC) {
        execution->checksum_count = checksum_count;
        if (!draw_batch(execution, task))
            return false;
        error = read_batch(execution, task, index, payload_range);
    }
    return error == STORE_DAMAGED ? fail_for_damage(execution, "batch")
                                  : jobs_check_store(execution->jobs, execution->call, error);
}

static bool assemble(Execution *execution, Span *parts) {
    Call *call = execution->call;
    unsigned batch_count = execution->claim->task;
    Bytes *indexes = ARENA_ARRAY(execution->work->arena, Bytes, batch_count);
    if (!indexes)
        return problem_interrupted(&call->problem);
    for (unsigned task = 0; task < batch_count; task++)
        if (!read_or_redraw_batch(execution, task, &indexes[task], &parts[task]))
            return false;
    if (request_assemble(indexes, batch_count, execution->work, &call->response, &call->problem))
        return true;
    if (call->problem.kind == PROBLEM_UNAVAILABLE)
        call->status = 500; // a retry would find the same batches
    return false;
}

static bool run_last_task(Execution *execution, JobResult *result) {
    Call *call = execution->call;
    unsigned task = execution->claim->task;
    Span *parts = ARENA_ZEROED(execution->result_arena, Span, task + 1);
    if (!parts)
        return problem_interrupted(&call->problem);
    if (!(task ? assemble(execution, parts)
               : load_request(execution) &&
                     call_render(call, &execution->request, execution->host, execution->work)))
        return false;
    Bytes blob = call->response.body;
    call->response.body.size = 0; // so that the call keeps no copy
    parts[task] = (Span){0, blob.size};
    if (!append_checksums(execution, blob))
        return problem_interrupted(&call->problem);
    size_t first = 0;
    while (first < task && parts[first].begin == parts[first].end)
        first++;
    result->parts = parts + first, result->part_count = task + 1 - first;
    result->checksums = execution->checksums, result->checksum_count = execution->checksum_count;
    return put_blob(execution, task, blob);
}

bool job_run_task(const Jobs *jobs, Call *call, const Claim *claim, const Host *host, const TaskContext *work,
                  Arena *arena, JobResult *result) {
    Execution execution = {
        .jobs = jobs, .call = call, .claim = claim, .work = work, .host = host, .result_arena = arena};
    if (!job_spec_read(claim->spec, work->arena, &execution.spec)) {
        if (arena_failed(work->arena))
            return problem_interrupted(&call->problem);
        tenant_report_damage(jobs->tenant, "job record", &claim->job);
        return call_fail(call, 500, "the job's record is damaged, or not in format %d; submit the job again",
                         RECORD_FORMAT);
    }
    return claim->task < claim->task_count - 1 ? draw_batch(&execution, claim->task)
                                               : run_last_task(&execution, result);
}
