// The jobs of one tenant, which replicas share. A job is a serialized JobSpec and some tasks, of which the
// last can be claimed only when all others are complete. It ends with a serialized JobResult. The queue
// parses neither record. A task may run more than once. Functions that return an int give 0 or an errno.
#pragma once

#include "server/jobs/job_id.h"
#include "server/jobs/redis_client.h"
#include "server/store/store.h"

// A task, held against other workers while its holder lives and reports on it.
typedef struct Claim {
    Digest job;
    Bytes spec;
    unsigned task, task_count;
    unsigned attempts;    // claims of this task that were not released or postponed, including this one
    unsigned retry_count; // times that it was postponed
    double spent;         // seconds of work in the job's complete tasks

    // The holder writes these.
    double progress, seconds; // of this task
    double retry_delay;       // seconds before a released or postponed task may be claimed again

    union {
        int file;
        struct {
            char entry[48], stream_suffix[8];
        };
    } hold; // private to the queue
} Claim;

// All but the first end the claim, and may be repeated if they fail.
typedef enum Report {
    REPORT_PROGRESS,
    REPORT_RELEASED,  // the task did not run
    REPORT_POSTPONED, // it ran, and is to be retried
    REPORT_COMPLETE,
} Report;

typedef struct JobState {
    Bytes result; // empty until the job has ended, after which the rest means nothing
    unsigned task_count;
    bool begun;
    double progress; // the sum over the tasks, each from 0 to 1
} JobState;

typedef void SpecVisitor(void *context, Bytes spec);

typedef struct Queue Queue;
struct Queue {
    const char *flag; // the one that says where it is

    // Once this returns 0 the job survives a crash. EDQUOT unless client_may_take_slot admits the job's lane
    // to one of `max_count` slots.
    int (*add)(Queue *queue, const Digest *job, Bytes spec, unsigned task_count, size_t max_count);
    // Claims an unheld task outside the `excluded` lanes, or returns ENOENT. Each lane is first in, first
    // out.
    int (*claim)(Queue *queue, const JobLane *excluded, size_t excluded_count, Arena *arena, Claim *claim);
    // ENOENT if the job has ended or the claim is void.
    int (*report)(Queue *queue, Claim *claim, Report report);
    // Only a job's first result counts. It may be forgotten after `ttl` seconds.
    int (*end)(Queue *queue, const Digest *job, Bytes result, double ttl);
    // ENOENT if there is no such job.
    int (*look_up)(Queue *queue, const Digest *job, Arena *arena, JobState *state);
    // These two cover the jobs that have yet to end.
    int (*count)(Queue *queue, size_t *count);
    int (*visit_specs)(Queue *queue, SpecVisitor *visit, void *context);
    void (*sweep)(Queue *queue, const TaskContext *work);
    void (*close)(Queue *queue);
};

// A claim lasts as long as its process. The first `add` creates the directory. NULL with the problem set.
[[nodiscard]] Queue *queue_open_directory(const char *path, Problem *problem);
// A claim lasts for `lease` seconds from its latest report. `client` must outlive the queue. NULL if out of
// memory.
[[nodiscard]] Queue *queue_open_redis(RedisClient *client, const char *tenant_name, double lease);
// Wraps a queue that may lose its data, and restores its jobs from copies of their records in a persistent
// store. Owns both arguments even on failure, and either may be NULL. Results are kept for `ttl` seconds.
[[nodiscard]] Queue *queue_add_recovery(Queue *queue, Store *records, double ttl);

// In a file or a blob, a record follows a line that holds a number. Returns false if allocation fails.
[[nodiscard]] bool queue_record_join(double number, Bytes record, Arena *arena, Bytes *text);
// Without such a line, *number is 0 and all of `text` is returned.
Bytes queue_record_split(Bytes text, double *number);
// A damaged count becomes one task, whose worker then fails the job.
static inline unsigned queue_to_task_count(double number) {
    return number >= 1 && number <= UINT16_MAX ? (unsigned)number : 1;
}
