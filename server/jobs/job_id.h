// A job's id, which sorts by age and cannot be guessed. Its 32 bytes are big-endian fields:
//   8   Unix microseconds
//   2   the lane
//   20  random
//   2   0 in an id, and otherwise the suffix of one of the job's blobs
#pragma once

#include "api/base/digest.h"

// A short hash of the client that submitted a job, by which tasks are shared fairly.
typedef uint16_t JobLane;

[[nodiscard]] bool job_id_create(JobLane lane, Digest *id);
JobLane job_id_get_lane(const Digest *id);
// In seconds.
double job_id_get_age(const Digest *id);
Digest job_id_with_suffix(Digest id, unsigned suffix);
unsigned job_id_get_suffix(const Digest *name);
