// One HTTP request and its response. A connection thread checks the headers, gathers the body and sends the
// reply. All other work is a Call, during which the connection is suspended.
#pragma once

#include "server/http/connections.h"
#include "server/http/metrics.h"
#include "server/http/proxy.h"
#include "server/jobs/runners.h"
#include "server/service/call.h"

#include <microhttpd.h>

typedef enum Stage {
    STAGE_SERVING,
    STAGE_UNREADY,  // told to stop: says so on /readyz, but still serves
    STAGE_DRAINING, // finishes what it has accepted, and refuses the rest
} Stage;

typedef struct ApiKey ApiKey;
typedef struct Download Download;
typedef struct Exchange Exchange;
typedef struct Events Events;
typedef struct Stream Stream;

// What the exchanges share.
typedef struct Server {
    const Config *config;
    Service *service;
    Pool *io_pool; // for calls that only wait for a store or a queue, and so must not wait for a worker
    JobSystem *jobs;
    Runners *runners;
    Events *events;
    ConnectionTable *connections;
    Metrics *metrics;
    ProxyConfig proxy;
    const ApiKey *api_keys; // of all tenants
    size_t api_key_count;
    size_t max_connections;
    bool requires_credentials, on_loopback;
    _Atomic Stage stage;
    atomic_uint accepted;          // exchanges that draining waits for
    ClientCounter accepted_counts; // `accepted`, by client
    ClientCounter upload_bytes;    // reserved for bodies
    Exchange *_Atomic suspended_uploads;
    atomic_uint_least64_t serial; // makes request ids; starts at random
} Server;

typedef enum Phase { PHASE_HEADERS, PHASE_BODY, PHASE_CALLED, PHASE_REPLIED } Phase;

typedef enum CachePolicy {
    CACHE_NEVER,
    CACHE_REVALIDATE,
    CACHE_REVALIDATE_PRIVATE,
    CACHE_UNTIL_EXPIRY
} CachePolicy;

// A transfer that makes no useful progress for this long may be closed for its memory.
constexpr double SLOW_TRANSFER_SECONDS = 2;

enum { EXCHANGE_MAX_HEADERS = 24 };

struct Exchange {
    Call call; // has a status as soon as the reply is decided
    Server *server;
    struct MHD_Connection *handle;
    Connection *connection;
    Arena *arena; // holds this struct; outside the budget, so that a server out of memory still answers
    Phase phase;
    double began, reply_began; // on clock_seconds

    const char *target; // the path and query as they were sent, without the base path
    const char *host;   // from an absolute-form target or the Host header; may be NULL
    const char *method;
    char id[65];
    const struct Route *route;
    Option *options;                   // the call's
    uint64_t content_length, received; // the first is 0 unless it was announced
    size_t reserved_bytes;             // its part of Server.upload_bytes
    double memory_deadline;            // on clock_seconds, while the upload waits for memory; else 0
    Exchange *next_suspended;
    bool has_api_key;
    bool accepted; // counted in Server.accepted
    bool last;     // the connection closes after it

    double expires; // Unix seconds at which its signature ends; 0 if it does not
    CachePolicy cache_policy;
    char etag[sizeof(Hex) + 24]; // with its quotes

    Stream *stream;                       // the body, if that is server-sent events
    Download *download;                   // the body, if that is read from the store as it is sent
    bool omits_body;                      // as a 304 or a HEAD response does
    size_t body_size;                     // sent, or if it is omitted, declared
    Option headers[EXCHANGE_MAX_HEADERS]; // for the response
    size_t header_count;
};

// libmicrohttpd's callbacks. Their first argument is the Server.
void *exchange_begin(void *server, const char *target, struct MHD_Connection *handle);
enum MHD_Result exchange_advance(void *server, struct MHD_Connection *handle, const char *path,
                                 const char *method, const char *version, const char *data, size_t *size,
                                 void **exchange);
void exchange_end(void *server, struct MHD_Connection *handle, void **exchange,
                  enum MHD_RequestTerminationCode reason);

// A header of the request, or NULL.
static inline const char *exchange_header(const Exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->handle, MHD_HEADER_KIND, name);
}

static inline bool exchange_method_is(const Exchange *exchange, const char *method) {
    return strcmp(exchange->method, method) == 0;
}

static inline const Jobs *exchange_get_jobs(const Exchange *exchange) {
    return &exchange->server->jobs->tenants[exchange->call.tenant->index];
}

// Takes a query option out of those that the call will see. Returns its last value, or NULL.
const char *exchange_take_option(Exchange *exchange, const char *name);
