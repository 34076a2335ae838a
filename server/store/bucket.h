// The objects of a bucket in S3-compatible storage. Buckets with one URL share their credentials and
// connections. Functions that return an int give 0 or an errno, of which these have a special meaning:
//   ENXIO         there is no such bucket
//   EREMOTE       it is in another region
//   ENOKEY        credentials could not be obtained; the cause is logged
//   EKEYEXPIRED   the session token has expired
//   EKEYREJECTED  the server's TLS certificate failed verification
//   ETIME         the clocks differ too much
//   ECOMM         a body was damaged or truncated in transit, on every attempt
#pragma once

#include "api/base/problem.h"
#include "renderer/base/bytes.h"

typedef struct Bucket Bucket;

// All names are relative to `directory` under the URL's own prefix, and need no escaping. NULL with the
// problem set.
[[nodiscard]] Bucket *bucket_open(const char *url, const char *directory, Problem *problem);
void bucket_close(Bucket *bucket);

[[nodiscard]] int bucket_put(Bucket *bucket, const char *name, Bytes bytes, const TaskContext *work);
// *size bytes from the offset on, or fewer if the object ends before.
[[nodiscard]] int bucket_get(Bucket *bucket, const char *name, uint64_t offset, const TaskContext *work,
                             uint8_t *data, size_t *size);
[[nodiscard]] int bucket_delete(Bucket *bucket, const char *name, const TaskContext *work);

typedef struct BucketObject {
    char name[160];
    uint64_t size;
    double modified; // Unix seconds
} BucketObject;

// Returns false to end the listing. May itself use the bucket.
typedef bool BucketVisitor(void *context, const BucketObject *object);

// Visits the objects that start with `prefix` and sort above `after`, in order. Longer names than a
// BucketObject holds are skipped.
[[nodiscard]] int bucket_list(Bucket *bucket, const char *prefix, const char *after, BucketVisitor *visit,
                              void *context, const TaskContext *work);
