// Requests that are answered later. A job's body, the batches of views that its tasks draw, and its result
// are blobs in a Store; all else is in a Queue. No process keeps anything of its own, so any can accept a
// job, work on it or report on it. Functions that return an int give 0 or an errno.
#pragma once

#include "server/jobs/queue.h"
#include "server/jobs/record.h"
#include "server/service/call.h"

typedef struct JobSystem JobSystem;

// The jobs of one tenant.
typedef struct Jobs {
    const JobSystem *system;
    Tenant *tenant;
    const Config *config; // the tenant's
    Queue *queue;
    Store *blobs;
} Jobs;

struct JobSystem {
    Jobs *tenants; // in the order of Service.tenants
    size_t tenant_count;
    RedisClient *redis; // NULL without --redis-url
    // Called for each job that this process ends. May be NULL.
    void (*on_end)(void *listener, const Digest *id);
    void *listener;
};

// Also makes each tenant's asset store retain what its open jobs name. Must be closed even if this fails.
[[nodiscard]] bool job_system_open(JobSystem *system, Service *service, Problem *problem);
void job_system_close(JobSystem *system);

// Validates the request, and adds a job for it.
[[nodiscard]] bool jobs_add(const Jobs *jobs, Call *call, const Request *request, const Host *host,
                            const TaskContext *work, Digest *id);
// Sets the result's expiry. Does nothing if the job has ended.
[[nodiscard]] int jobs_end(const Jobs *jobs, const Digest *id, JobResult *result);

typedef struct JobView {
    Digest id;
    double progress;  // from 0 to 1
    JobResult result; // only its status and task count, until the job has ended
} JobView;

// ENOENT if there is no such job, and STORE_DAMAGED if its record cannot be read. The view points into the
// arena.
[[nodiscard]] int jobs_look_up(const Jobs *jobs, const Digest *id, Arena *arena, JobView *view);

static inline bool job_has_ended(const JobView *view) { return view->result.status >= STATUS_DONE; }

// Fails the call for a queue's error other than ENOENT. Returns false.
bool jobs_fail(const Jobs *jobs, Call *call, int error);
// Fails the call unless `error`, from the store of blobs, is 0.
[[nodiscard]] bool jobs_check_store(const Jobs *jobs, Call *call, int error);
