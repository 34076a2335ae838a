// What a job has in the store: its input, under its id, and a blob from each task. A result is not
// concatenated, but read from the parts of those blobs that its JobResult lists. Functions that return an int
// give 0 or an errno.
#pragma once

#include "server/jobs/jobs.h"

static inline Digest job_get_blob_name(const Digest *id, unsigned task) {
    return job_id_with_suffix(*id, task + 1);
}

// If the store is full, sweeps it and tries again.
[[nodiscard]] int job_put_blob(const Jobs *jobs, Digest name, Bytes bytes, const TaskContext *work);
// STORE_DAMAGED if the blob ends before `span` does.
[[nodiscard]] int job_read_blob(const Jobs *jobs, Digest name, Span span, const TaskContext *work,
                                uint8_t *data);

// A size for buffers through which results are read. At least RESULT_CHUNK_SIZE.
size_t job_get_buffer_size(const Config *config);

// These are for a job that is done. ENOENT if its result has been deleted.
size_t job_get_result_size(const JobView *view);
[[nodiscard]] int job_find_result(const Jobs *jobs, const JobView *view, const TaskContext *work);
// Reads and verifies the whole chunks that overlap *range, as many as fit in `capacity` bytes, and sets
// *range to the bytes read. The first chunk must fit. Returns STORE_DAMAGED, and reports that, if a checksum
// does not match.
[[nodiscard]] int job_read_result(const Jobs *jobs, const JobView *view, Span *range, const TaskContext *work,
                                  uint8_t *data, size_t capacity);
[[nodiscard]] int job_delete_result(const Jobs *jobs, const JobView *view, const TaskContext *work);

// Deletes the blobs of a job that has ended, except those of its result.
void job_delete_intermediates(const Jobs *jobs, const Digest *id, unsigned task_count,
                              const TaskContext *work);
// Deletes the blobs of jobs that have expired or are unknown to the queue, and measures the store.
void jobs_sweep(const Jobs *jobs, const TaskContext *work);
