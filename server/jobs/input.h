// What a job reads, fixed when it is accepted. Its body and the files at its URLs become one blob, so that
// all tasks draw the same model even if a URL has changed or expired. The assets that it names are listed, so
// that the store retains them until the job ends.
#pragma once

#include "server/service/call.h"

typedef struct JobInput {
    Bytes blob;
    size_t body_size;
    DigestList assets;

    // The rest starts zeroed.
    size_t capacity;
    const Host *host;
} JobInput;

// Wraps the host of a running call. URLs and assets are looked for in `input` first, and else added to it.
// The result must not outlive `input`.
Host job_input_wrap_host(JobInput *input, Call *call, const Host *host);
