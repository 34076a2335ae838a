// Turns the value of --s3-url into the URL of a bucket and a key prefix. Opens no connection.
#pragma once

#include "api/base/problem.h"

constexpr size_t BUCKET_MAX_KEY_LENGTH = 1024;

typedef struct BucketAddress {
    const char *url;    // https://HOST/BUCKET or https://BUCKET.HOST, with no final slash
    const char *prefix; // empty, or ending with a slash
} BucketAddress;

// Reads the AWS variables for the region, the endpoint and the addressing style. The strings are in `arena`.
[[nodiscard]] bool bucket_address_parse(const char *url, Arena *arena, BucketAddress *address,
                                        Problem *problem);
