// The layers below only say that they were interrupted. Here that becomes a cause and a status: the pool
// knows if the call was stopped, and the account if memory was refused. A call that lacked memory only
// because others held it waits for them, and runs once more from the start.
#include "server/service/call.h"

#include "api/base/stopwatch.h"
#include "server/fetch/fetch.h"
#include "server/service/multipart.h"

#include <math.h>
#include <stdarg.h>
#include <unistd.h>

bool call_fail(Call *call, unsigned status, const char *format, ...) {
    if (call->problem.kind != PROBLEM_NONE)
        return false;
    call->status = status;
    call->problem.kind = PROBLEM_INVALID;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call->problem.detail, sizeof call->problem.detail, format, arguments);
    va_end(arguments);
    return false;
}

static const char *store_fault(int error) {
    switch (error) {
    case ENXIO:
        return "there is no such bucket";
    case EREMOTE:
        return "the bucket is not in the region that AWS_REGION names";
    case EKEYEXPIRED:
        return "the session token (AWS_SESSION_TOKEN) has expired";
    case ENOKEY:
        return "its credentials could not be obtained; the log gives the cause";
    case EKEYREJECTED:
        return "its TLS certificate is not trusted, or is for another host; AWS_CA_BUNDLE names a private CA";
    case ETIME:
        return "its clock and this machine's differ too much";
    default:
        return strerror(error);
    }
}

bool call_fail_for_damaged_asset(Call *call, unsigned status, const Digest *id) {
    return call_fail(call, status, "the stored asset %s is damaged; uploading it again repairs it",
                     hex_of(id).text);
}

bool call_fail_in_store(Call *call, const Store *store, int error) {
    if (error == ENOMEM || error == ECANCELED)
        return problem_interrupted(&call->problem);
    if (error == EDQUOT)
        return call_fail(call, 507, "the store of %s is full at %llu MiB; %s", store->config.name,
                         (unsigned long long)store->config.capacity / MIB, store->config.full_hint);
    if (error == ENOSPC || error == EFBIG)
        return call_fail(call, 507, "the disk of %s is full", store->flag);
    return call_fail(call, 503, "the store in %s cannot be used: %s", store->flag, store_fault(error));
}

// Tenants share no entry, since a hit would reveal another tenant's file, and their limits differ.
static const void *host_cached(void *self, const Digest *key, CacheBuilder *build, void *context,
                               Problem *problem) {
    Call *call = self;
    Digest tenant_key = *key;
    if (call->tenant->index) {
        const struct {
            Digest key;
            size_t tenant_index;
        } input = {*key, call->tenant->index};
        tenant_key = digest_of(&input, sizeof input);
    }
    return cache_get(call->service->cache, &call->lease, &tenant_key, build, context, call->work, problem);
}

bool call_find_asset(Call *call, const Digest *id) {
    Store *store = call->tenant->assets;
    Blob blob;
    int error = store ? store->find(store, id, call->work, &blob) : ENOENT;
    if (!error)
        call->min_asset_ttl = fmin(call->min_asset_ttl, blob.ttl);
    return !error || (error != ENOENT && call_fail_in_store(call, store, error));
}

static bool host_has_asset(void *call, const Digest *id) { return call_find_asset(call, id); }

static bool host_read_asset(void *self, const Digest *id, Arena *arena, Bytes *bytes, Problem *problem) {
    Call *call = self;
    TaskContext work = context_with_arena(call->work, arena);
    int error = tenant_read_asset(call->tenant, id, &work, bytes);
    if (error == ENOENT)
        return problem_set(problem, PROBLEM_INVALID, "no asset has the id %s", hex_of(id).text);
    if (error == STORE_DAMAGED)
        call_fail_for_damaged_asset(call, 500, id);
    else if (error)
        call_fail_in_store(call, call->tenant->assets, error);
    return !error || problem_interrupted(problem);
}

static double host_get_exclusive_seconds(void *self) {
    Call *call = self;
    return pool_get_exclusive_seconds(call->pool, &call->item);
}

static bool host_fetch(void *self, const char *url, Arena *arena, Bytes *bytes, Problem *problem) {
    Call *call = self;
    TaskContext work = context_with_arena(call->work, arena);
    return fetch_url(call->tenant->config, url, &work, bytes, problem);
}

bool call_render(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    return request_render(request, host, work, &call->response, &call->problem);
}

bool call_stats(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    return request_stats(request, host, work, &call->response, &call->problem);
}

bool call_query(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    return request_query(request, host, work, &call->response, &call->problem);
}

bool call_unpack(Call *call, Request *request, const Digest *digest) {
    Stopwatch stopwatch = stopwatch_start();
    bool parsed = multipart_unpack(request->body, &call->tenant->config->limits, call->work, &request->parts,
                                   &call->problem);
    if (request->parts.count) {
        request->body.size = 0;
        stopwatch_lap(&stopwatch, &call->response.timings.load);
    }
    request->body_digest = request->body.size ? digest : NULL;
    return parsed;
}

static bool perform(Call *call, const TaskContext *work) {
    Host host = {.self = call,
                 .cached = host_cached,
                 .has_asset = host_has_asset,
                 .read_asset = host_read_asset,
                 .fetch = host_fetch,
                 .limits = call->tenant->config->limits,
                 .progress = call->progressed,
                 .get_exclusive_seconds = call->item.is_background ? NULL : host_get_exclusive_seconds,
                 .timeout_seconds = call->item.timeout_seconds};
    Request request = {.body = body_bytes(&call->body),
                       .parts.neighbors = call->neighbors,
                       .options = call->options,
                       .option_count = call->option_count,
                       .preferred_format = call->preferred_format};
    return call_unpack(call, &request, call->body_key) && call->procedure(call, &request, &host, work);
}

// A client may be slow to read, and meanwhile the frame's memory can serve the next request.
static void keep_only_response(Call *call) {
    Bytes *body = &call->response.body;
    if (arena_size(call->arena) < MIB + 2 * body->size)
        return;
    Arena *arena = arena_create_beside(call->arena);
    const uint8_t *copy = arena ? arena_copy(arena, body->data, body->size, 1) : NULL;
    arena_destroy(copy ? call->arena : arena);
    if (copy) {
        call->arena = arena;
        body->data = copy;
    }
}

// If others hold less than this, they are not what keeps a request from fitting.
static size_t get_negligible_memory(const Call *call) { return call->service->config->memory_mib * MIB / 16; }

static bool could_fit_alone(const Call *call, size_t size) {
    return size + get_negligible_memory(call) <= call->service->config->memory_mib * MIB;
}

// Leaves out the unused entries of the cache, which give way.
static size_t get_committed_memory(const Service *service) {
    size_t unused = cache_stats(service->cache).unused_bytes, used = memory_usage(service->memory).used;
    return used - MIN(used, unused);
}

static bool is_memory_contended(const Call *call) {
    return get_committed_memory(call->service) > call->account.held + get_negligible_memory(call);
}

bool call_request_memory(Call *call, size_t size) {
    return call->holder.is_registered && could_fit_alone(call, call->account.held + size) &&
           arbiter_request_memory(&call->service->arbiter, &call->holder, size);
}

static bool has_free_memory(const Service *service, size_t size) {
    return get_committed_memory(service) + size <= service->config->memory_mib * MIB;
}

// Blocks a worker while evicted calls release their memory, so that its own call need not start again.
static bool wait_for_memory(Account *account, size_t size) {
    Call *call = (Call *)((char *)account - offsetof(Call, account));
    if (has_free_memory(call->service, size))
        return false; // the system refused, not the budget
    for (double deadline = clock_seconds() + CALL_MAX_MEMORY_WAIT_SECONDS;
         clock_seconds() < deadline && !call->item.control.stopped && call_request_memory(call, size);) {
        usleep(2000);
        if (has_free_memory(call->service, size))
            return true;
    }
    return false;
}

// A call with a large body does not wait for the others, since they may be waiting for that body to go.
static bool is_ready(const WorkItem *item) {
    const Call *call = (const Call *)item;
    return call->body.capacity > get_negligible_memory(call) || !is_memory_contended(call) ||
           clock_seconds() - item->submitted > call->tenant->config->timeout / 4;
}

// After an allocation failure. Returns false if the call is to wait for the others and run once more.
static bool fail_unless_retriable(Call *call) {
    unsigned long long budget = call->service->config->memory_mib;
    if (!could_fit_alone(call, call->account.requested_bytes))
        call_fail(call, 422, "the request needs more than %llu MiB of memory; --max-memory raises the limit",
                  budget);
    else if (call->item.attempts > 1)
        call_fail(call, 503,
                  "the memory that the request needs is taken (--max-memory is %llu MiB); try again", budget);
    return call->status != 0;
}

static bool run(WorkItem *item, const Threads *threads) {
    Call *call = (Call *)item;
    Service *service = call->service;
    Timings *ms = &call->response.timings;
    *ms = (Timings){.queue = (clock_seconds() - item->submitted) * 1e3};
    call->response.warnings.count = 0;
    call->account.wait_for_memory = wait_for_memory;
    call->arena = account_arena(&call->account);
    TaskContext work = {call->arena, threads, service->config->isa};
    call->work = &work;
    bool succeeded = call->arena && perform(call, &work);
    call->work = NULL;
    call->account.wait_for_memory = NULL;
    cache_release(service->cache, &call->lease);
    if (succeeded) {
        call->status = call->status ? call->status : 200;
        keep_only_response(call);
        // The last phase takes all that is left, such as storing an asset.
        double total = (clock_seconds() - item->submitted) * 1e3;
        ms->encode = total - ms->queue - ms->load - ms->prepare - ms->render;
        return true;
    }
    arena_destroy(call->arena);
    call->arena = NULL;
    if (call->problem.kind != PROBLEM_INTERRUPTED && call->problem.kind != PROBLEM_NONE)
        return true;
    call->problem = (Problem){};
    return item->end != ITEM_NOT_STOPPED || fail_unless_retriable(call);
}

static void finish(WorkItem *item) {
    static const unsigned STATUS_OF[] = {[PROBLEM_MALFORMED] = 400,
                                         [PROBLEM_UNSUPPORTED] = 415,
                                         [PROBLEM_INVALID] = 422,
                                         [PROBLEM_FORBIDDEN] = 403,
                                         [PROBLEM_UNAVAILABLE] = 503};
    Call *call = (Call *)item;
    double timeout = call->tenant->config->timeout;
    call->tenant->worker_microseconds +=
        call->pool == call->service->pool ? (uint64_t)(item->served * 1e6) : 0;
    call->status = call->status ? call->status : STATUS_OF[call->problem.kind];
    if (!call->status && item->end == ITEM_OVERDUE)
        call_fail(call, 504, "the render was stopped after %g s; --timeout raises the limit", timeout);
    else if (!call->status && item->end == ITEM_STARVED)
        call_fail(call, 503, "the server was too busy to finish the request within --timeout (%g s)",
                  timeout);
    else if (!call->status && item->end == ITEM_SHED_FOR_QUEUE)
        call_fail(call, 503,
                  "the queue is full, and this client holds more than its share of it; try again, or raise "
                  "--queue");
    else if (!call->status && item->end == ITEM_SHED_FOR_MEMORY)
        call_fail(
            call, 503,
            "the memory is full, and this work had to yield its part; try again, or raise --max-memory");
    else if (!call->status)
        call_fail(call, 499, "the client closed its connection before the response was ready");
    body_free(&call->body);
    call->finished(call);
}

void call_init(Call *call, Service *service, void (*finished)(Call *call)) {
    *call = (Call){.item = {.run = run, .is_ready = is_ready, .finish = finish},
                   .service = service,
                   .tenant = service->tenants,
                   .pool = service->pool,
                   .min_asset_ttl = INFINITY,
                   .finished = finished,
                   .account = {.memory = service->memory},
                   .lease = {.account = &call->account, .control = &call->item.control}};
}

void call_set_principal(Call *call, Principal principal, void (*evict)(void *call)) {
    call->tenant = principal.tenant;
    call->item.client = principal.client;

    call->holder = (MemoryHolder){.account = &call->account,
                                  .client = principal.client,
                                  .is_background = call->item.is_background,
                                  .evict = evict,
                                  .context = call};
    arbiter_add_holder(&call->service->arbiter, &call->holder);
}

static bool fail_for_queue(Call *call) {
    return call_fail(call, 503, "the queue is full at %llu requests; try again, or raise --queue",
                     (unsigned long long)call->service->config->queue);
}

bool call_check_queue(Call *call) {
    return pool_has_slot(call->pool, call->item.client) || fail_for_queue(call);
}

bool call_submit(Call *call) {
    if (!call->item.is_background)
        call->item.timeout_seconds = call->tenant->config->timeout;
    return pool_submit(call->pool, &call->item) || fail_for_queue(call);
}

void call_free(Call *call) {
    if (call->holder.is_registered)
        arbiter_remove_holder(&call->service->arbiter, &call->holder);
    body_free(&call->body);
    arena_destroy(call->arena);
    call->arena = NULL;
}
