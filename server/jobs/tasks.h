// Runs one claimed task of a job: it draws a batch of views, or assembles the batches into the result.
#pragma once

#include "server/jobs/jobs.h"

// A task for each batch, and one that assembles them. A single image is one task.
unsigned job_count_tasks(PieceCount pieces, const Config *config);

// Runs inside `call`. The last task leaves the result's description in the call's response, and sets the
// parts and checksums of `result`, which point into `arena`.
[[nodiscard]] bool job_run_task(const Jobs *jobs, Call *call, const Claim *claim, const Host *host,
                                const TaskContext *work, Arena *arena, JobResult *result);
