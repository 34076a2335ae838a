// Where AWS credentials come from: static keys, a web identity that STS exchanges, or a container's endpoint.
#pragma once

#include "api/base/problem.h"

typedef struct Credentials {
    const char *access_key_id, *secret_access_key; // both NULL: requests are not signed
    const char *session_token;                     // may be NULL
    double expiration;                             // Unix seconds; 0 if unknown
} Credentials;

typedef enum CredentialSourceKind {
    CREDENTIALS_STATIC,
    CREDENTIALS_WEB_IDENTITY,
    CREDENTIALS_CONTAINER,
} CredentialSourceKind;

typedef struct CredentialSource {
    CredentialSourceKind kind;
    Credentials static_credentials; // for CREDENTIALS_STATIC
    const char *url;                // the endpoint, for the other kinds
    const char *token_path; // the web identity's or the container's token; may be NULL for a container
} CredentialSource;

// Selects the first kind that the environment configures, in the order of the AWS SDKs. Opens no connection.
// The strings are in the environment or in `arena`.
[[nodiscard]] bool credential_source_select(Arena *arena, CredentialSource *source, Problem *problem);

// Sends one request to a `source` that is not static. The strings of `credentials` are in the arena of
// `work`. The problem never contains a secret.
[[nodiscard]] bool credential_source_fetch(const CredentialSource *source, const TaskContext *work,
                                           Credentials *credentials, Problem *problem);
