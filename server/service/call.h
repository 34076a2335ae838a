// One request's time in the worker pool: its input, the Host that it sees, and how it ended.
#pragma once

#include "server/service/body.h"
#include "server/service/service.h"

typedef struct Call Call;

// How long an allocation waits for memory that evicted calls are about to release.
constexpr double CALL_MAX_MEMORY_WAIT_SECONDS = 1;

// Fills in the call's answer, or fails with its problem set. May be run again after memory was refused.
typedef bool Procedure(Call *call, const Request *request, const Host *host, const TaskContext *work);

struct Call {
    WorkItem item;
    Service *service;
    Tenant *tenant;
    Pool *pool; // the service's, unless the caller names another
    Procedure *procedure;
    void (*finished)(Call *call);                    // called on any thread
    void (*progressed)(void *call, double progress); // likewise; may be NULL

    Body body;
    const Digest
        *body_key;        // the cache's key for the body and its neighbours, in place of a hash; may be NULL
    Neighbors *neighbors; // of the body, if that is a local file
    const Option *options;
    size_t option_count;
    const char *preferred_format; // may be NULL
    const char *operand;          // the part of the path that names an asset or a job

    unsigned status; // as in HTTP, once the call has ended or failed; from 400 up the problem says why
    Problem problem;
    Response response;
    Arena *arena; // holds the answer

    double min_asset_ttl; // seconds until the first of the assets that it named expires, or INFINITY

    Account account;
    MemoryHolder holder;
    Lease lease;
    const TaskContext *work;
    void *context; // for a procedure that puts functions of its own into the Host
};

Procedure call_render, call_stats, call_query;

// For a running call: turns the request's body into parts if it is a form, and else gives it that digest.
bool call_unpack(Call *call, Request *request, const Digest *digest);

// The call belongs to the default tenant and to client 0, and is never evicted.
void call_init(Call *call, Service *service, void (*finished)(Call *call));
// From now until call_free, `evict` may be called with the call, as MemoryHolder describes.
void call_set_principal(Call *call, Principal principal, void (*evict)(void *call));
// Asks the arbiter for `size` more bytes. Returns true if others are about to release memory.
bool call_request_memory(Call *call, size_t size);
// Returns whether the call's tenant has the asset, and lowers `min_asset_ttl`. A store's error fails the
// call.
bool call_find_asset(Call *call, const Digest *id);
// Unless the queue is full, which fails the call, `finished` will be called.
bool call_submit(Call *call);
// Fails the call if the queue is full now.
bool call_check_queue(Call *call);
void call_free(Call *call);

// Whether the call has read or drawn something, and succeeded.
static inline bool call_has_timings(const Call *call) {
    return call->status < 400 && call->response.timings.load > 0;
}

// All keep an earlier failure, and return false.
[[gnu::format(printf, 3, 4)]]
bool call_fail(Call *call, unsigned status, const char *format, ...);
bool call_fail_for_damaged_asset(Call *call, unsigned status, const Digest *id);
// For a store's error other than ENOENT.
bool call_fail_in_store(Call *call, const Store *store, int error);
// For memory that is refused where the call will not be run again.
static inline bool call_fail_for_memory(Call *call) { return call_fail(call, 503, "out of memory"); }
