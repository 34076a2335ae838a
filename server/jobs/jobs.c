#include "server/jobs/jobs.h"

#include "api/base/clock.h"
#include "server/jobs/blobs.h"
#include "server/jobs/input.h"
#include "server/jobs/tasks.h"

#include <math.h>
#include <stdlib.h>

typedef struct AssetCollector {
    Arena *arena;
    DigestList *ids;
    bool failed;
} AssetCollector;

// A job whose spec is damaged will fail, and needs no asset.
static void collect_assets(void *context, Bytes record) {
    AssetCollector *collector = context;
    SCOPED_ARENA scratch = arena_create(NULL);
    JobSpec spec;
    bool is_valid = scratch && job_spec_read(record, scratch, &spec);
    collector->failed |= !scratch || arena_failed(scratch);
    for (size_t i = 0; is_valid && i < spec.assets.count; i++)
        collector->failed |= !digest_list_append(collector->ids, &spec.assets.items[i], collector->arena);
}

static int list_assets_in_use(const void *context, Arena *arena, DigestList *ids) {
    Queue *queue = ((const Jobs *)context)->queue;
    AssetCollector collector = {.arena = arena, .ids = ids};
    int error = queue->visit_specs(queue, collect_assets, &collector);
    return collector.failed ? ENOMEM : error;
}

static Queue *open_queue(RedisClient *redis, const Tenant *tenant, Problem *problem) {
    if (!redis) {
        char path[PATH_MAX];
        tenant_get_path(tenant, "job-queue", path);
        return queue_open_directory(path, problem);
    }
    StoreConfig records = {.name = "job-records", .capacity = INT64_MAX, .is_persistent = true};
    return queue_add_recovery(queue_open_redis(redis, tenant->name, tenant->config->job_lease),
                              tenant_open_store(tenant, "job-backup", records, problem),
                              tenant->config->job_ttl);
}

static bool open_jobs(Jobs *jobs, const JobSystem *system, Tenant *tenant, Problem *problem) {
    StoreConfig blobs = {.name = "jobs",
                         .capacity = tenant->config->job_store_mib * MIB,
                         .full_hint = "delete results, lower --job-ttl, or raise --max-job-store",
                         .is_persistent = true};
    *jobs = (Jobs){system, tenant, tenant->config, open_queue(system->redis, tenant, problem),
                   tenant_open_store(tenant, "job-store", blobs, problem)};
    tenant->assets->config.list_retained = list_assets_in_use;
    tenant->assets->config.retained_context = jobs;
    return jobs->queue && jobs->blobs;
}

bool job_system_open(JobSystem *system, Service *service, Problem *problem) {
    const char *redis_url = service->config->redis_url;
    *system = (JobSystem){.tenants = calloc(service->tenant_count, sizeof(Jobs)),
                          .redis = redis_url ? redis_client_create(redis_url, problem) : NULL};
    bool opened = system->tenants && (system->redis || !redis_url);
    for (; opened && system->tenant_count < service->tenant_count; system->tenant_count++)
        opened = open_jobs(&system->tenants[system->tenant_count], system,
                           &service->tenants[system->tenant_count], problem);
    return opened;
}

void job_system_close(JobSystem *system) {
    for (size_t i = 0; i < system->tenant_count; i++) {
        const Jobs *jobs = &system->tenants[i];
        if (jobs->queue)
            jobs->queue->close(jobs->queue);
        if (jobs->blobs)
            jobs->blobs->close(jobs->blobs);
    }
    if (system->redis)
        redis_client_destroy(system->redis);
    free(system->tenants);
}

bool jobs_fail(const Jobs *jobs, Call *call, int error) {
    if (error == ENOMEM)
        return problem_interrupted(&call->problem);
    if (error == STORE_DAMAGED)
        return call_fail(call, 500, "the job's record is damaged, or not in format %d; submit the job again",
                         RECORD_FORMAT);
    if (error == EDQUOT)
        return call_fail(call, 503,
                         "too many jobs have yet to end; try again, or raise --max-jobs, which is %llu",
                         (unsigned long long)jobs->config->jobs);
    return call_fail(
        call, 503, "the job queue in %s%s cannot be used: %s", jobs->queue->flag,
        !jobs->system->redis   ? ""
        : jobs->config->s3_url ? ", or its backup in --s3-url,"
                               : ", or its backup in --data-dir,",
        error == EKEYREJECTED
            ? "its TLS certificate is not trusted, or is for another host; SSL_CERT_FILE names a private CA"
        : error == EXDEV ? "it is a cluster, and only a single server will do"
                         : strerror(error));
}

bool jobs_check_store(const Jobs *jobs, Call *call, int error) {
    if (error == ENOENT)
        return call_fail(call, 500, "the job's files are not in %s; all replicas must share one store",
                         jobs->blobs->flag);
    return !error || call_fail_in_store(call, jobs->blobs, error);
}

// Called once the job is in the queue. A deletion hides an asset before it looks for jobs, so either it finds
// this job and retains the asset, or this check fails.
static bool check_assets_remain(Call *call, const Host *host, const DigestList *assets) {
    for (size_t i = 0; i < assets->count; i++)
        if (!host->has_asset(host->self, &assets->items[i]))
            return call_fail(call, 422, "the asset %s was deleted or expired while the job was validated",
                             hex_of(&assets->items[i]).text);
    return true;
}

bool jobs_add(const Jobs *jobs, Call *call, const Request *request, const Host *host, const TaskContext *work,
              Digest *id) {
    Digest key;
    if (!digest_as_key(request->body, work, &key))
        return problem_interrupted(&call->problem);
    Request hashed = *request;
    hashed.body_digest = &key;
    PieceCount pieces;
    JobInput input = {.blob = body_bytes(&call->body), .body_size = call->body.size};
    Host wrapped_host = job_input_wrap_host(&input, call, host);
    if (!request_count_pieces(&hashed, &wrapped_host, work, &pieces, &call->problem))
        return false;
    Bytes record;
    JobSpec spec = {.pieces = pieces.count,
                    .input_size = input.blob.size,
                    .body_size = input.body_size,
                    .body_digest = key,
                    .options = request->options,
                    .option_count = request->option_count,
                    .input_checksum = checksum_extend(0, input.blob),
                    .assets = input.assets};
    if (!job_id_create(client_get_short_id(call->item.client), id) ||
        !job_spec_write(&spec, work->arena, &record))
        return problem_interrupted(&call->problem);
    if (input.blob.size && !jobs_check_store(jobs, call, job_put_blob(jobs, *id, input.blob, work)))
        return false;
    unsigned task_count = job_count_tasks(pieces, jobs->config);
    int error = jobs->queue->add(jobs->queue, id, record, task_count, jobs->config->jobs);
    bool added = error ? jobs_fail(jobs, call, error) : check_assets_remain(call, host, &input.assets);
    if (!added && !error) // if this fails too, the job runs although nobody knows its id
        (void)jobs_end(jobs, id, &(JobResult){.status = STATUS_CANCELLED, .task_count = task_count});
    if (!added && input.blob.size)
        jobs->blobs->remove(jobs->blobs, id, work);
    return added;
}

int jobs_end(const Jobs *jobs, const Digest *id, JobResult *result) {
    double ttl = jobs->config->job_ttl;
    result->expires = clock_unix_time() + ttl;
    Arena *arena = arena_create(NULL);
    Bytes record;
    int error = arena && job_result_write(result, arena, &record)
                    ? jobs->queue->end(jobs->queue, id, record, ttl)
                    : ENOMEM;
    arena_destroy(arena);
    if (!error && jobs->system->on_end)
        jobs->system->on_end(jobs->system->listener, id);
    return error;
}

int jobs_look_up(const Jobs *jobs, const Digest *id, Arena *arena, JobView *view) {
    JobState state;
    int error = jobs->queue->look_up(jobs->queue, id, arena, &state);
    if (error)
        return error;
    *view = (JobView){.id = *id};
    if (!state.result.size) {
        view->result.status = state.begun ? STATUS_RUNNING : STATUS_QUEUED;
        view->result.task_count = state.task_count;
        view->progress = fmin(state.progress / state.task_count, 0.999);
        return 0;
    }
    if (!job_result_read(state.result, arena, &view->result))
        return arena_failed(arena) ? ENOMEM : STORE_DAMAGED;
    view->progress = view->result.status == STATUS_DONE;
    return view->result.expires > clock_unix_time() ? 0 : ENOENT;
}
