// The threads that claim tasks from the tenants' job queues, and run each in the worker pool.
#pragma once

#include "server/jobs/jobs.h"

typedef struct Runners Runners;

// Returns NULL on failure.
[[nodiscard]] Runners *runners_start(const JobSystem *system, Service *service);
// Signals that the tenant's queue may have a task to claim. Without that, polling finds it a little later.
void runners_wake(Runners *runners, const Tenant *tenant);
// Begins to postpone all tasks, for another process or the next start. The service must be ticked until this
// returns true.
bool runners_request_stop(Runners *runners);
// After that.
void runners_destroy(Runners *runners);

// The tenant's jobs that have yet to end, on all replicas, as of a moment ago.
size_t runners_get_backlog(const Runners *runners, const Tenant *tenant);
