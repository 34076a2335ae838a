#include "server/store/credential_cache.h"

#include "api/base/clock.h"
#include "server/runtime/log.h"
#include "server/runtime/periodic.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

constexpr double RENEWAL_MARGIN_SECONDS = 300;
constexpr double MIN_RENEWAL_SECONDS = 0.5;
constexpr double MAX_RENEWAL_SECONDS = 3600;
constexpr double FIRST_RETRY_SECONDS = 0.05; // doubles with each failure
constexpr double MAX_RETRY_SECONDS = 5;
constexpr double MAX_WAIT_SECONDS = 5;
// After this many consecutive failures, requests stop waiting for credentials.
constexpr unsigned MAX_AWAITED_FAILURES = 3;

struct CredentialCache {
    Arena *arena; // holds this struct and `source`
    CredentialSource source;
    Periodic renewal;
    pthread_mutex_t lock;     // guards the members below
    Arena *credentials_arena; // holds the strings of `credentials`; NULL while there are no usable ones
    Credentials credentials;
    unsigned failure_count;
};

static double get_renewal_delay(double expiration) {
    double remaining = expiration ? expiration - clock_unix_time() : INFINITY;
    double delay = fmax(remaining - RENEWAL_MARGIN_SECONDS, remaining / 2);
    return fmin(fmax(delay, MIN_RENEWAL_SECONDS), MAX_RENEWAL_SECONDS);
}

// A failure leaves the present credentials in use: whether they have expired is for S3 to say.
static double renew_credentials(void *context, const TaskContext *thread_context) {
    CredentialCache *cache = context;
    TaskContext work = context_with_arena(thread_context, arena_create(NULL));
    Credentials credentials = {};
    Problem problem = {.detail = "out of memory"};
    bool is_fetched = work.arena && credential_source_fetch(&cache->source, &work, &credentials, &problem);
    pthread_mutex_lock(&cache->lock);
    arena_destroy(is_fetched ? cache->credentials_arena : work.arena);
    if (is_fetched) {
        cache->credentials_arena = work.arena;
        cache->credentials = credentials;
    }
    unsigned failure_count = cache->failure_count = is_fetched ? 0 : cache->failure_count + 1;
    pthread_mutex_unlock(&cache->lock);
    if (is_fetched)
        return get_renewal_delay(credentials.expiration);
    if (!is_cancelled(&work))
        log_event("cannot obtain credentials for --s3-url: %s", problem.detail);
    return fmin(FIRST_RETRY_SECONDS * exp2(failure_count - 1), MAX_RETRY_SECONDS);
}

CredentialCache *credential_cache_create(Problem *problem) {
    Arena *arena = arena_create(NULL);
    CredentialCache *cache = arena ? ARENA_ARRAY(arena, CredentialCache, 1) : NULL;
    if (cache) {
        *cache = (CredentialCache){.arena = arena, .lock = PTHREAD_MUTEX_INITIALIZER};
        if (credential_source_select(arena, &cache->source, problem) &&
            (cache->source.kind == CREDENTIALS_STATIC ||
             periodic_start(&cache->renewal, renew_credentials, cache)))
            return cache;
    }
    problem_interrupted(problem);
    arena_destroy(arena);
    return NULL;
}

void credential_cache_destroy(CredentialCache *cache) {
    if (!cache)
        return;
    periodic_stop(&cache->renewal);
    arena_destroy(cache->credentials_arena);
    arena_destroy(cache->arena);
}

static const char *copy_string(const char *text, Arena *arena) {
    return text ? arena_printf(arena, "%s", text) : NULL;
}

// Returns EAGAIN if the credentials are still being fetched.
static int copy_credentials(CredentialCache *cache, Arena *arena, Credentials *copy) {
    pthread_mutex_lock(&cache->lock);
    int error = cache->failure_count < MAX_AWAITED_FAILURES ? EAGAIN : ENOKEY;
    if (cache->credentials_arena) {
        *copy = (Credentials){copy_string(cache->credentials.access_key_id, arena),
                              copy_string(cache->credentials.secret_access_key, arena),
                              copy_string(cache->credentials.session_token, arena),
                              cache->credentials.expiration};
        error = arena_failed(arena) ? ENOMEM : 0;
    }
    pthread_mutex_unlock(&cache->lock);
    return error;
}

int credential_cache_get(CredentialCache *cache, const TaskContext *work, Credentials *credentials) {
    if (cache->source.kind == CREDENTIALS_STATIC) {
        *credentials = cache->source.static_credentials;
        return 0;
    }
    for (double deadline = clock_seconds() + MAX_WAIT_SECONDS; !is_cancelled(work); usleep(2000)) {
        int error = copy_credentials(cache, work->arena, credentials);
        if (error != EAGAIN)
            return error;
        if (clock_seconds() > deadline)
            return ENOKEY;
    }
    return ECANCELED;
}

bool credential_cache_invalidate(CredentialCache *cache, const Credentials *expired) {
    pthread_mutex_lock(&cache->lock);
    // Each set of temporary credentials has its own access key id.
    if (cache->credentials_arena && strcmp(cache->credentials.access_key_id, expired->access_key_id) == 0) {
        arena_destroy(cache->credentials_arena);
        cache->credentials_arena = NULL;
        periodic_wake(&cache->renewal);
    }
    pthread_mutex_unlock(&cache->lock);
    return cache->source.kind != CREDENTIALS_STATIC;
}
