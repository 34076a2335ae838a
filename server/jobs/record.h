// What the queue keeps of a job: the spec that says what to draw, and the result. Each is a sequence of
// NUL-terminated strings: the format's version, the required fields, the optional fields, and a checksum of
// all that. A record may end after the required fields. A reader skips optional fields that it does not know,
// so adding one needs no new version.
#pragma once

#include "api/base/checksum.h"
#include "server/store/store.h"

enum { RECORD_FORMAT = 1 };

// Each part of a result is divided into chunks of this size, so that a range can be verified without the
// rest.
constexpr size_t RESULT_CHUNK_SIZE = 512 << 10;

// The input is a blob of its own.
typedef struct JobSpec {
    size_t pieces;
    size_t input_size, body_size;
    Digest body_digest;
    const Option *options;
    size_t option_count;

    // Optional.
    bool has_checksum;
    uint32_t input_checksum;
    DigestList assets; // that the job names
} JobSpec;

typedef enum JobStatus : uint8_t {
    STATUS_QUEUED,
    STATUS_RUNNING,
    STATUS_DONE,
    STATUS_FAILED,
    STATUS_CANCELLED
} JobStatus;

typedef struct JobResult {
    JobStatus status;
    double expires; // Unix seconds
    unsigned task_count;
    unsigned error;    // of a failure, as in HTTP
    Problem problem;   // of a failure
    Response response; // all but its body and timings; its type may be NULL
    const Span *parts; // the result is these bytes of the blobs of the last `part_count` tasks
    size_t part_count;

    // Optional.
    const uint32_t *checksums; // of the chunks of all parts, in order; NULL if there are none
    size_t checksum_count;
} JobResult;

const char *status_name(JobStatus status);

// False if the arena refuses.
[[nodiscard]] bool job_spec_write(const JobSpec *spec, Arena *arena, Bytes *record);
[[nodiscard]] bool job_result_write(const JobResult *result, Arena *arena, Bytes *record);

// What they read points into the record. False if that is damaged or of another format, or if the arena
// refuses.
[[nodiscard]] bool job_spec_read(Bytes record, Arena *arena, JobSpec *spec);
[[nodiscard]] bool job_result_read(Bytes record, Arena *arena, JobResult *result);
