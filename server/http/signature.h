// Verifies signed URLs. A signature is the HMAC-SHA256 of the path and query as the signer wrote them, but
// browsers and CDNs may percent-encode them differently on the way.
#pragma once

#include "api/host/messages.h"
#include "server/config/config.h"

typedef struct SignedUrl {
    const char *base_path, *path; // decoded; together the path that the signer saw
    const char *target;           // `path` and the query, as they were received
    const Option *options;        // the decoded query; the last is the signature
    size_t option_count;
} SignedUrl;

// Returns whether one of `keys` signed the URL as it was received, or another encoding of the same options.
[[nodiscard]] bool signature_verify(const SignedUrl *url, const Strings *keys, Arena *arena);
