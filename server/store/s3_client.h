// Sends requests to S3: signs them, retries them, and maps their failures to the errnos of bucket.h.
#pragma once

#include "api/base/problem.h"
#include "renderer/base/bytes.h"

// Holds the credentials and connections for one bucket URL. Thread-safe.
typedef struct S3Client S3Client;

// Returns the process's client for `bucket_url`, which is reference-counted; NULL with the problem set.
[[nodiscard]] S3Client *s3_client_acquire(const char *bucket_url, Problem *problem);
// `client` may be NULL.
void s3_client_release(S3Client *client);

// Consumes the body of a successful response. A retry calls `begin` again.
typedef struct S3BodySink {
    void (*begin)(void *context);
    bool (*write)(void *context, Bytes chunk); // false fails the request with EIO
    bool (*finish)(void *context);             // false if the body is truncated; may be NULL
    void *context;
} S3BodySink;

typedef struct S3Request {
    const char *method, *url;
    const Bytes *upload; // may be NULL
    uint64_t range_offset;
    size_t range_size;      // 0 for no Range header
    const S3BodySink *sink; // may be NULL
} S3Request;

// Returns 0 or an errno. `work` needs no arena.
[[nodiscard]] int s3_client_send(S3Client *client, const S3Request *request, const TaskContext *work);
