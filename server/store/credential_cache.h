// The current AWS credentials. A thread renews temporary ones before they expire, so that a request waits
// only at start-up and after S3 has rejected them. All functions are thread-safe.
#pragma once

#include "server/store/credential_source.h"

typedef struct CredentialCache CredentialCache;

// Returns NULL with the problem set.
[[nodiscard]] CredentialCache *credential_cache_create(Problem *problem);
// `cache` may be NULL.
void credential_cache_destroy(CredentialCache *cache);

// Copies the credentials into the arena of `work`. Returns 0, ENOMEM, ECANCELED, or ENOKEY if their source
// fails or takes more than a few seconds.
[[nodiscard]] int credential_cache_get(CredentialCache *cache, const TaskContext *work,
                                       Credentials *credentials);
// Discards `expired` unless they were replaced already, so that the next credential_cache_get returns newer
// ones. Returns false if the source is static, and so has no others.
bool credential_cache_invalidate(CredentialCache *cache, const Credentials *expired);
