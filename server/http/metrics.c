#include "server/http/metrics.h"

#include "api/json/writer.h"
#include "server/http/routes.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const PHASES[] = {"queue", "load", "prepare", "render", "encode"};
static const double BOUNDS[] = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30};
enum {
    PHASE_COUNT = COUNT_OF(PHASES),
    BOUND_COUNT = COUNT_OF(BOUNDS),
    STATUS_END = 600,
};

typedef struct Histogram {
    atomic_uint_least64_t counts[BOUND_COUNT + 1]; // not cumulative
    atomic_uint_least64_t microseconds;
} Histogram;

typedef atomic_uint_least64_t StatusCounts[STATUS_END];

struct Metrics {
    Histogram phases[PHASE_COUNT];
    StatusCounts requests[]; // a row for each route, one for no route, and then one for each tenant
};

Metrics *metrics_create(size_t tenant_count) {
    return calloc(1, sizeof(Metrics) + (ROUTE_COUNT + 1 + tenant_count) * sizeof(StatusCounts));
}

void metrics_destroy(Metrics *metrics) { free(metrics); }

void metrics_count(Metrics *metrics, const Route *route, const Call *call) {
    metrics->requests[route ? (size_t)(route - ROUTES) : ROUTE_COUNT][call->status]++;
    if (route && route->cost != COST_NONE)
        metrics->requests[ROUTE_COUNT + 1 + call->tenant->index][call->status]++;
    if (!call_has_timings(call))
        return;
    const Timings *timings = &call->response.timings;
    double ms[PHASE_COUNT] = {timings->queue, timings->load, timings->prepare, timings->render,
                              timings->encode};
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        int bucket = 0;
        while (bucket < BOUND_COUNT && ms[phase] > BOUNDS[bucket] * 1e3)
            bucket++;
        metrics->phases[phase].counts[bucket]++;
        metrics->phases[phase].microseconds += (uint64_t)(ms[phase] * 1e3);
    }
}

static void write_heading(Writer *out, const char *name, const char *type, const char *help) {
    write_text(out, "# HELP rasterd_%s %s\n# TYPE rasterd_%s %s\n", name, help, name, type);
}

static void write_requests(Writer *out, Metrics *metrics) {
    write_heading(out, "requests_total", "counter", "Requests that have ended; 499 is a client that left.");
    for (size_t row = 0; row <= ROUTE_COUNT; row++) {
        const Route *route = row < ROUTE_COUNT ? &ROUTES[row] : &(Route){.method = "other", .path = "other"};
        for (int status = 0; status < STATUS_END; status++)
            if (metrics->requests[row][status])
                write_text(out,
                           "rasterd_requests_total{method=\"%s\",route=\"%s\",status=\"%d\"} %" PRIu64 "\n",
                           route->method, route->path, status, (uint64_t)metrics->requests[row][status]);
    }
}

static void write_phase(Writer *out, const char *phase, Histogram *histogram) {
    uint64_t count = 0;
    for (int bucket = 0; bucket <= BOUND_COUNT; bucket++) {
        char bound[16] = "+Inf";
        if (bucket < BOUND_COUNT)
            snprintf(bound, sizeof bound, "%g", BOUNDS[bucket]);
        count += histogram->counts[bucket];
        write_text(out, "rasterd_phase_seconds_bucket{phase=\"%s\",le=\"%s\"} %" PRIu64 "\n", phase, bound,
                   count);
    }
    write_text(out, "rasterd_phase_seconds_sum{phase=\"%s\"} %.6f\n", phase,
               (double)histogram->microseconds / 1e6);
    write_text(out, "rasterd_phase_seconds_count{phase=\"%s\"} %" PRIu64 "\n", phase, count);
}

static void write_state(Writer *out, const Server *server) {
    const Service *service = server->service;
    PoolLoad load = pool_get_load(service->pool);
    MemoryUsage memory = memory_usage(service->memory);
    CacheStats cache = cache_stats(service->cache);
    uint64_t open_job_count = 0, damage_count = 0;
    for (const Tenant *tenant = service->tenants; tenant < service->tenants + service->tenant_count;
         tenant++) {
        open_job_count += runners_get_backlog(server->runners, tenant);
        damage_count += tenant->damage_count;
    }
    const struct {
        const char *name, *help;
        uint64_t value;
    } rows[] = {
        {"connections", "Open connections.", connection_table_count(server->connections)},
        {"workers", "The value of --threads.", service->config->threads},
        {"requests_running", "Requests that have a worker.", load.running},
        {"queue_length", "Requests that wait for a worker.", load.waiting},
        {"queue_limit", "The value of --queue.", service->config->queue},
        {"jobs_open", "Jobs that have yet to end, on all replicas.", open_job_count},
        {"damaged_data_total",
         "Stored assets, job inputs, batches, results and records that failed verification.", damage_count},
        {"memory_used_bytes", "Memory of uploads, renders and the cache.", memory.used},
        {"memory_recycled_bytes", "Memory kept for the next request.", memory.recycled},
        {"memory_limit_bytes", "The value of --max-memory.", service->config->memory_mib * MIB},
        {"cache_entries", "Decoded assets and what is derived from them.", cache.entries},
        {"cache_bytes", "Memory of the cache.", cache.bytes},
        {"cache_hits_total", "Entries that were found.", cache.hits},
        {"cache_misses_total", "Entries that had to be built.", cache.misses},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        write_heading(out, rows[i].name, strstr(rows[i].name, "_total") ? "counter" : "gauge", rows[i].help);
        write_text(out, "rasterd_%s %" PRIu64 "\n", rows[i].name, rows[i].value);
    }
}

typedef enum TenantSeries {
    SERIES_WORKER_SECONDS,
    SERIES_JOBS_OPEN,
    SERIES_ASSET_BYTES,
    SERIES_JOB_BYTES,
    SERIES_DAMAGE,
    SERIES_COUNT
} TenantSeries;

static double get_tenant_value(const Server *server, const Tenant *tenant, TenantSeries series) {
    Store *job_store = server->jobs->tenants[tenant->index].blobs;
    switch (series) {
    case SERIES_WORKER_SECONDS:
        return (double)tenant->worker_microseconds / 1e6;
    case SERIES_JOBS_OPEN:
        return (double)runners_get_backlog(server->runners, tenant);
    case SERIES_ASSET_BYTES:
        return (double)tenant->assets->get_usage(tenant->assets);
    case SERIES_JOB_BYTES:
        return (double)job_store->get_usage(job_store);
    default:
        return (double)tenant->damage_count;
    }
}

static void write_tenants(Writer *out, const Server *server, const Tenant *tenants, size_t count) {
    static const struct {
        const char *name, *type, *help;
    } SERIES[SERIES_COUNT] = {
        {"tenant_worker_seconds_total", "counter", "Time during which requests and job tasks had a worker."},
        {"tenant_jobs_open", "gauge", "Jobs that have yet to end, on all replicas."},
        {"tenant_asset_bytes", "gauge", "What counts toward max_store."},
        {"tenant_job_bytes", "gauge", "What counts toward max_job_store."},
        {"tenant_damaged_data_total", "counter", "Stored data that failed verification."},
    };
    write_heading(out, "tenant_requests_total", "counter", "Requests under /v1 that have ended.");
    for (const Tenant *tenant = tenants; tenant < tenants + count; tenant++)
        for (int status = 0; status < STATUS_END; status++) {
            uint64_t value = server->metrics->requests[ROUTE_COUNT + 1 + tenant->index][status];
            if (value)
                write_text(out, "rasterd_tenant_requests_total{tenant=\"%s\",status=\"%d\"} %" PRIu64 "\n",
                           tenant_get_label(tenant), status, value);
        }
    for (TenantSeries series = 0; series < SERIES_COUNT; series++) {
        write_heading(out, SERIES[series].name, SERIES[series].type, SERIES[series].help);
        for (const Tenant *tenant = tenants; tenant < tenants + count; tenant++)
            write_text(out, "rasterd_%s{tenant=\"%s\"} %.15g\n", SERIES[series].name,
                       tenant_get_label(tenant), get_tenant_value(server, tenant, series));
    }
}

const char *metrics_format(const Server *server, const Tenant *reader, Arena *arena) {
    Metrics *metrics = server->metrics;
    Writer out = {.arena = arena};
    write_requests(&out, metrics);
    write_heading(&out, "phase_seconds", "histogram",
                  "The phases of Server-Timing, over successful requests.");
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        write_phase(&out, PHASES[phase], &metrics->phases[phase]);
    write_state(&out, server);
    if (reader && reader->reads_all_metrics)
        write_tenants(&out, server, server->service->tenants, server->service->tenant_count);
    else if (reader)
        write_tenants(&out, server, reader, 1);
    return out.failed ? NULL : out.text;
}
