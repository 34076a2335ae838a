// Runners take turns to claim a task. Each then waits while the pool runs it in the background, and sends
// heartbeats to keep its claim. A task that was stopped, or failed for a transient cause, is postponed with
// exponential backoff. Any other failure ends the job.
//
// For fairness, lanes (clients) that hold no task in this process are served first, and spare runners exist
// so that they need not wait for another lane's long task.
#include "server/jobs/runners.h"

#include "api/base/clock.h"
#include "renderer/base/vec.h"
#include "server/jobs/blobs.h"
#include "server/jobs/tasks.h"
#include "server/runtime/log.h"
#include "server/runtime/periodic.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_REGULAR_RUNNERS = 16,
    SPARE_RUNNERS = 6,
    MAX_RUNNERS = MAX_REGULAR_RUNNERS + SPARE_RUNNERS,
    MAX_ATTEMPTS = 3, // processes that may die while they hold one task
    MAX_RETRIES = 64, // of one task. Their delays add up to about --job-timeout
    HEARTBEAT_MS = 100,
    TENANTS_POLLED_PER_HEARTBEAT = 16,
};

constexpr double FIRST_RETRY_DELAY = 0.25;
constexpr double SUSPECT_DELAY = 1;
constexpr double MAX_POLLING_FRACTION = 0.02; // of the time, for a queue that has nothing to claim

typedef struct TenantState {
    _Atomic double next_poll; // on clock_seconds
    atomic_size_t backlog;
} TenantState;

typedef struct Runner {
    Runners *runners;
    Periodic thread;
    // The task that it holds. Both are set with `claim_lock` held, and `jobs` is cleared when the task ends.
    const Jobs *_Atomic jobs;
    JobLane lane;
} Runner;

struct Runners {
    const JobSystem *system;
    Service *service;
    pthread_mutex_t claim_lock;
    size_t next_tenant; // with `claim_lock` held
    unsigned regular_count;
    atomic_uint busy_count;   // runners with a claim
    atomic_uint active_count; // runners in a round
    atomic_bool stop_requested, runs_crash_suspect;
    int queue_error; // the latest in counting the backlog
    Periodic backlog_counter;
    Runner runners[MAX_RUNNERS];
    TenantState tenants[];
};

typedef struct TaskRun {
    Call call;
    Runners *runners;
    const Jobs *jobs;
    Arena *arena; // holds the claim and the result
    Claim claim;
    JobResult result;
    _Atomic double progress;
    sem_t finished;
} TaskRun;

static void set_progress(void *call, double progress) { ((TaskRun *)call)->progress = progress; }

static bool run_task(Call *call, const Request *, const Host *host, const TaskContext *work) {
    TaskRun *run = (TaskRun *)call;
    return job_run_task(run->jobs, call, &run->claim, host, work, run->arena, &run->result);
}

static void signal_finished(Call *call) { sem_post(&((TaskRun *)call)->finished); }

static void evict_task(void *call) { work_item_stop(&((Call *)call)->item, ITEM_SHED_FOR_MEMORY); }

// The work goes on while the queue is down.
static void run_and_heartbeat(TaskRun *run) {
    Queue *queue = run->jobs->queue;
    if (!call_submit(&run->call))
        return;
    for (struct timespec next = clock_after(HEARTBEAT_MS); sem_timedwait(&run->finished, &next) != 0;
         next = clock_after(HEARTBEAT_MS)) {
        run->claim.progress = run->progress;
        if (run->runners->stop_requested || queue->report(queue, &run->claim, REPORT_PROGRESS) == ENOENT)
            work_item_stop(&run->call.item, ITEM_ABANDONED);
    }
    run->claim.seconds = run->call.item.served;
}

static bool is_transient_failure(const Call *call) { return call->status == 499 || call->status == 503; }

// Leaves the outcome in the call's status.
static void attempt_task(TaskRun *run) {
    Call *call = &run->call;
    double timeout = run->jobs->config->job_timeout;
    call->procedure = run_task;
    call->progressed = set_progress;
    call->item.is_background = true;
    call_set_principal(
        call,
        (Principal){run->jobs->tenant, run->jobs->tenant->index << 16 | job_id_get_lane(&run->claim.job)},
        evict_task);
    call->item.timeout_seconds = timeout - run->claim.spent;
    if (run->claim.attempts > MAX_ATTEMPTS) {
        call_fail(call, 500,
                  "the job was given up because %d processes died or fell silent while they worked on it",
                  MAX_ATTEMPTS);
        return;
    }
    if (call->item.timeout_seconds > 0)
        run_and_heartbeat(run);
    Problem cause = call->problem;
    if (call->item.timeout_seconds <= 0 || call->status == 504) {
        call->problem = (Problem){};
        call_fail(call, 504, "the job was stopped after %g s of work; --job-timeout raises the limit",
                  timeout);
    } else if (is_transient_failure(call) && run->claim.retry_count >= MAX_RETRIES) {
        call->problem = (Problem){};
        call_fail(call, 500, "the job was given up after %d retries of one task: %s", MAX_RETRIES,
                  call->status == 499 ? "its process was stopped" : cause.detail);
    }
}

// Returns ENOENT if the job has ended, by this task or otherwise.
static int report_outcome(TaskRun *run) {
    Queue *queue = run->jobs->queue;
    const Call *call = &run->call;
    Claim *claim = &run->claim;
    bool failed = call->status != 200;
    if (is_transient_failure(call)) {
        double delay = fmin(ldexp(FIRST_RETRY_DELAY, (int)claim->retry_count),
                            run->jobs->config->job_timeout / MAX_RETRIES);
        claim->retry_delay = call->status == 499 ? 0 : delay;
        return queue->report(queue, claim, REPORT_POSTPONED);
    }
    if (!failed && claim->task < claim->task_count - 1)
        return queue->report(queue, claim, REPORT_COMPLETE);
    JobResult *result = &run->result;
    if (failed)
        *result = (JobResult){.error = call->status, .problem = call->problem};
    result->status = failed ? STATUS_FAILED : STATUS_DONE;
    result->task_count = claim->task_count;
    result->response = call->response;
    int error = jobs_end(run->jobs, &claim->job, result);
    return error && error != ENOENT ? error : queue->report(queue, claim, REPORT_RELEASED);
}

// Returns whether the task was postponed.
static bool process_claim(TaskRun *run, const TaskContext *work) {
    Call *call = &run->call;
    call_init(call, run->runners->service, signal_finished);
    sem_init(&run->finished, 0, 0);
    attempt_task(run);
    if (call->status >= 500)
        log_event("job %.24s %s: %s", hex_of(&run->claim.job).text,
                  is_transient_failure(call) ? "waits" : "failed", call->problem.detail);
    int error;
    while ((error = report_outcome(run)) && error != ENOENT && !run->runners->stop_requested)
        usleep(HEARTBEAT_MS * 1000);
    call_free(call);
    sem_destroy(&run->finished);
    if (error == ENOENT)
        job_delete_intermediates(run->jobs, &run->claim.job, run->claim.task_count, work);
    return error != ENOENT && is_transient_failure(call);
}

static unsigned count_held_tasks(const Runners *runners, const Jobs *jobs, JobLane lane) {
    unsigned count = 0;
    for (const Runner *runner = runners->runners; runner < runners->runners + MAX_RUNNERS; runner++)
        count += runner->jobs == jobs && runner->lane == lane;
    return count;
}

// Claims a task of a lane that holds fewer than `max_held` tasks in this process.
static bool claim_from_tenant(const Runners *runners, const Jobs *jobs, unsigned max_held, TaskRun *run) {
    JobLane excluded[MAX_RUNNERS];
    size_t excluded_count = 0;
    for (const Runner *runner = runners->runners; runner < runners->runners + MAX_RUNNERS; runner++)
        if (runner->jobs == jobs && count_held_tasks(runners, jobs, runner->lane) >= max_held)
            excluded[excluded_count++] = runner->lane;
    run->jobs = jobs;
    return jobs->queue->claim(jobs->queue, excluded, excluded_count, run->arena, &run->claim) == 0;
}

// Returns the smallest number of tasks, of at least `min_count`, that some lane holds, or 0 if there is none.
static unsigned find_held_count(const Runners *runners, unsigned min_count) {
    unsigned found = 0;
    for (const Runner *runner = runners->runners; runner < runners->runners + MAX_RUNNERS; runner++) {
        const Jobs *jobs = runner->jobs;
        unsigned count = jobs ? count_held_tasks(runners, jobs, runner->lane) : 0;
        found = count >= min_count && (!found || count < found) ? count : found;
    }
    return found;
}

static double get_poll_interval(const Runners *runners) {
    return HEARTBEAT_MS * 1e-3 *
           (double)chunk_count(runners->system->tenant_count, TENANTS_POLLED_PER_HEARTBEAT);
}

// Tries the tenants that are due in round-robin order, for lanes that hold no task.
static bool claim_for_idle_lane(Runners *runners, TaskRun *run, bool *has_polled) {
    const JobSystem *system = runners->system;
    for (size_t i = 0; i < system->tenant_count; i++) {
        size_t index = runners->next_tenant++ % system->tenant_count;
        _Atomic double *next_poll = &runners->tenants[index].next_poll;
        double began = clock_seconds(), due = began + get_poll_interval(runners);
        if (began < *next_poll)
            continue;
        *has_polled = true;
        *next_poll = due;
        if (claim_from_tenant(runners, &system->tenants[index], 1, run))
            return true;
        // Unless runners_wake has reset it meanwhile.
        double slow_due = began + fmin((clock_seconds() - began) / MAX_POLLING_FRACTION, 1);
        atomic_compare_exchange_strong(next_poll, &due, fmax(due, slow_due));
    }
    return false;
}

// With `claim_lock` held. A lane gets another task only if no lane that holds fewer has one to claim.
static bool claim_fairly(Runners *runners, TaskRun *run) {
    bool has_polled = false;
    if (claim_for_idle_lane(runners, run, &has_polled))
        return true;
    if (!has_polled || runners->busy_count >= runners->regular_count)
        return false;
    for (unsigned held = 0; (held = find_held_count(runners, held + 1));)
        for (const Runner *runner = runners->runners; runner < runners->runners + MAX_RUNNERS; runner++) {
            const Jobs *jobs = runner->jobs;
            if (jobs && count_held_tasks(runners, jobs, runner->lane) == held &&
                claim_from_tenant(runners, jobs, held + 1, run))
                return true;
        }
    return false;
}

// A task whose last holder died may be what killed it. No two such tasks run at once, so that an innocent one
// is not charged with another's crashes until it fails.
static bool is_crash_suspect(const Claim *claim) { return claim->attempts > 1; }

// With `claim_lock` held.
static bool claim_task(Runners *runners, TaskRun *run) {
    while (!runners->stop_requested && claim_fairly(runners, run)) {
        if (!is_crash_suspect(&run->claim) || !atomic_exchange(&runners->runs_crash_suspect, true))
            return true;
        run->claim.retry_delay = SUSPECT_DELAY;
        run->jobs->queue->report(run->jobs->queue, &run->claim, REPORT_RELEASED);
        runners->tenants[run->jobs->tenant->index].next_poll = 0;
    }
    return false;
}

static double run_round(void *context, const TaskContext *work) {
    Runner *runner = context;
    Runners *runners = runner->runners;
    runners->active_count++;
    SCOPED_ARENA arena = arena_create(NULL);
    TaskRun run = {.runners = runners, .arena = arena};
    pthread_mutex_lock(&runners->claim_lock);
    bool claimed = arena && claim_task(runners, &run);
    if (claimed) {
        runner->lane = job_id_get_lane(&run.claim.job);
        runner->jobs = run.jobs;
        runners->busy_count++;
    }
    pthread_mutex_unlock(&runners->claim_lock);
    bool postponed = false;
    if (claimed) {
        runners_wake(runners, run.jobs->tenant);
        postponed = process_claim(&run, work);
        if (is_crash_suspect(&run.claim))
            runners->runs_crash_suspect = false;
        runner->jobs = NULL;
        runners->busy_count--;
        // After a transient failure, the next task would probably fail too.
        runners->tenants[run.jobs->tenant->index].next_poll =
            postponed ? clock_seconds() + HEARTBEAT_MS * 1e-3 : 0;
    }

    runners->active_count--;
    return claimed && !postponed ? 0 : HEARTBEAT_MS * 1e-3;
}

static double count_backlog(void *context, const TaskContext *work) {
    Runners *runners = context;
    int error = 0;
    for (size_t i = 0; i < runners->system->tenant_count && !error && !is_cancelled(work); i++) {
        Queue *queue = runners->system->tenants[i].queue;
        size_t count;
        error = queue->count(queue, &count);
        if (!error)
            runners->tenants[i].backlog = count;
    }
    if (error != runners->queue_error)
        log_event("the job queue in %s %s%s", runners->system->tenants->queue->flag,
                  error ? "cannot be used: " : "works again", error ? strerror(error) : "");
    runners->queue_error = error;
    return fmax(get_poll_interval(runners), 1);
}

Runners *runners_start(const JobSystem *system, Service *service) {
    Runners *runners = calloc(1, sizeof *runners + system->tenant_count * sizeof(TenantState));
    if (!runners)
        return NULL;
    *runners = (Runners){.system = system,
                         .service = service,
                         .claim_lock = PTHREAD_MUTEX_INITIALIZER,
                         .regular_count = MIN(service->config->threads, MAX_REGULAR_RUNNERS)};
    // No task is claimed until all have started.
    pthread_mutex_lock(&runners->claim_lock);
    bool started = periodic_start(&runners->backlog_counter, count_backlog, runners);
    for (Runner *runner = runners->runners;
         runner < runners->runners + runners->regular_count + SPARE_RUNNERS; runner++) {
        runner->runners = runners;
        started = started && periodic_start(&runner->thread, run_round, runner);
    }
    runners->stop_requested = !started;
    pthread_mutex_unlock(&runners->claim_lock);
    if (started)
        return runners;
    runners_destroy(runners);
    return NULL;
}

// One idle runner is enough, since each that claims a task wakes the next.
void runners_wake(Runners *runners, const Tenant *tenant) {
    runners->tenants[tenant->index].next_poll = 0;
    for (Runner *runner = runners->runners; runner < runners->runners + MAX_RUNNERS; runner++)
        if (!runner->jobs) {
            periodic_wake(&runner->thread);
            return;
        }
}

bool runners_request_stop(Runners *runners) {
    runners->stop_requested = true;
    return !runners->active_count;
}

void runners_destroy(Runners *runners) {
    if (!runners)
        return;
    periodic_stop(&runners->backlog_counter);
    for (unsigned i = 0; i < MAX_RUNNERS; i++)
        periodic_stop(&runners->runners[i].thread);
    free(runners);
}

size_t runners_get_backlog(const Runners *runners, const Tenant *tenant) {
    return runners->tenants[tenant->index].backlog;
}
