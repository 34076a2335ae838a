// libmicrohttpd calls exchange_advance for the headers, for each run of the body, at its end, and again when
// the call resumes the connection. A refusal is noted in the call, and the rest of the body is read and
// dropped before the reply, since most clients listen only once they have sent it all.
#include "server/http/exchange.h"

#include "api/base/clock.h"
#include "server/http/access.h"
#include "server/http/access_log.h"
#include "server/http/download.h"
#include "server/http/events.h"
#include "server/http/reply.h"
#include "server/http/routes.h"
#include "server/http/upload.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum {
    // A refusal reaches most clients only if their body is read first. This much past --max-body is.
    MAX_DISCARDED = 1 << 30,
};

static Connection *get_connection(struct MHD_Connection *handle) {
    return MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

// The exchange may end before this returns, and the daemon must not.
static void resume(Call *call) {
    const Exchange *exchange = (Exchange *)call;
    Server *server = exchange->server;
    server->accepted++;
    MHD_resume_connection(exchange->handle);
    server->accepted--;
}

void *exchange_begin(void *context, const char *target, struct MHD_Connection *handle) {
    Server *server = context;
    Arena *arena = get_connection(handle) ? arena_create(NULL) : NULL;
    Exchange *exchange = arena ? ARENA_ZEROED(arena, Exchange, 1) : NULL;
    if (!exchange || !(exchange->target = arena_printf(arena, "%s", target))) {
        arena_destroy(arena);
        return NULL;
    }
    call_init(&exchange->call, server->service, resume);
    exchange->server = server;
    exchange->handle = handle;
    exchange->connection = get_connection(handle);
    exchange->arena = arena;
    exchange->began = clock_seconds();
    return exchange;
}

// A balancer's id is kept if it is harmless in a header and a log.
static void choose_id(Exchange *exchange) {
    static const char HARMLESS[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.:";
    const char *given = exchange_header(exchange, "X-Request-Id");
    if (given && *given && strlen(given) < sizeof exchange->id && !given[strspn(given, HARMLESS)])
        snprintf(exchange->id, sizeof exchange->id, "%s", given);
    else
        snprintf(exchange->id, sizeof exchange->id, "%016" PRIx64, (uint64_t)exchange->server->serial++);
    reply_header(exchange, "X-Request-Id", "%s", exchange->id);
}

typedef struct Framing {
    unsigned lengths, encodings, hosts; // how many such headers there are
    bool malformed;
} Framing;

static enum MHD_Result count_framing(void *context, enum MHD_ValueKind, const char *name, const char *value) {
    Framing *framing = context;
    bool is_encoding = !strcasecmp(name, "Transfer-Encoding");
    framing->lengths += !strcasecmp(name, "Content-Length");
    framing->hosts += !strcasecmp(name, "Host");
    framing->encodings += is_encoding;
    framing->malformed |= strpbrk(name, " \t") || (is_encoding && strcasecmp(value, "chunked") != 0);
    return MHD_YES;
}

// A proxy might read such a request differently, and take part of its body for the next one.
static bool check_framing(Exchange *exchange) {
    Framing framing = {};
    MHD_get_connection_values(exchange->handle, MHD_HEADER_KIND, count_framing, &framing);
    if (!framing.malformed && framing.lengths + framing.encodings <= 1 && framing.hosts <= 1)
        return true;
    exchange->last = true;
    return call_fail(&exchange->call, 400,
                     "the request's framing is ambiguous: send one Host, and either one Content-Length or "
                     "Transfer-Encoding: chunked, with no blank in a header's name");
}

static enum MHD_Result add_option(void *context, enum MHD_ValueKind, const char *name, size_t name_size,
                                  const char *value, size_t value_size) {
    Exchange *exchange = context;
    value = value ? value : "";
    if (strlen(name) != name_size || strlen(value) != value_size)
        call_fail(&exchange->call, 400, "the query holds %%00, which no option can");
    else if (name_size || value_size)
        exchange->options[exchange->call.option_count++] = (Option){name, value};
    return MHD_YES;
}

static bool read_options(Exchange *exchange) {
    int count = MHD_get_connection_values_n(exchange->handle, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    exchange->call.options = exchange->options = ARENA_ARRAY(exchange->arena, Option, (size_t)count);
    if (!exchange->options)
        return call_fail_for_memory(&exchange->call);
    MHD_get_connection_values_n(exchange->handle, MHD_GET_ARGUMENT_KIND, add_option, exchange);
    return !exchange->call.status;
}

const char *exchange_take_option(Exchange *exchange, const char *name) {
    const char *value = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < exchange->call.option_count; i++) {
        if (strcmp(exchange->options[i].name, name) == 0)
            value = exchange->options[i].value;
        else
            exchange->options[kept++] = exchange->options[i];
    }
    exchange->call.option_count = kept;
    return value;
}

// A connection that waits for a worker is never closed to admit a new one, so one client must not fill them
// all.
static bool take_connection_slot(Exchange *exchange) {
    ClientCounter *counts = &exchange->server->accepted_counts;
    ClientId client = exchange->call.item.client;
    client_counter_add(counts, client, 1);
    return exchange->route->cost != COST_CPU ||
           client_may_take_slot(client_counter_get(counts, client) - 1, counts->total - 1,
                                exchange->server->max_connections) ||
           call_fail(&exchange->call, 503,
                     "this client has more than its share of the connections; try again, or raise "
                     "--max-connections");
}

// The count goes up before the stage is read, so that draining cannot miss an exchange.
static bool accept_work(Exchange *exchange) {
    Server *server = exchange->server;
    server->accepted++;
    exchange->accepted = server->stage != STAGE_DRAINING;
    if (exchange->accepted)
        return take_connection_slot(exchange) && call_check_queue(&exchange->call);
    server->accepted--;
    return call_fail(&exchange->call, 503, "the server is shutting down; try again");
}

static uint64_t get_content_length(const Exchange *exchange) {
    const char *length = exchange_header(exchange, "Content-Length");
    return length ? strtoull(length, NULL, 10) : 0;
}

// Reduces the target and its decoded `path` to origin form (RFC 9112, section 3.2) without the base path.
static bool normalize_target(Exchange *exchange, const char **path) {
    const char *target = exchange->target;
    exchange->host = exchange_header(exchange, "Host");
    if (strncasecmp(target, "http://", 7) == 0 || strncasecmp(target, "https://", 8) == 0) {
        const char *authority = strchr(target, ':') + 3;
        size_t length = strcspn(authority, "/?@%"), prefix_length = (size_t)(authority - target) + length;
        exchange->target = "";
        if (!length || !strchr("/?", authority[length]))
            return call_fail(&exchange->call, 400,
                             "the authority of an absolute-form target must be a host with an optional port");
        if (!(exchange->host = arena_printf(exchange->arena, "%.*s", (int)length, authority)))
            return call_fail_for_memory(&exchange->call);
        target += prefix_length;
        *path = (*path)[prefix_length] ? *path + prefix_length : "/";
    }
    const ProxyConfig *proxy = &exchange->server->proxy;
    exchange->target = proxy_strip_base_path(proxy, target);
    *path = proxy_strip_base_path(proxy, *path);
    if (**path || !*proxy->base_path)
        return true;
    // The playground's links are relative to its directory.
    reply_header(exchange, "Location", "%s/", proxy->base_path);
    reply_with(exchange, 308, NULL, (Bytes){});
    return false;
}

static void evict_exchange(void *call) {
    const Exchange *exchange = call;
    connection_evict(exchange->server->connections, exchange->connection);
}

// Decides all that the headers can. Returns whether the request goes on to a call.
static bool admit(Exchange *exchange, const char *path) {
    Principal principal;
    if (!normalize_target(exchange, &path) || !check_framing(exchange) || !read_options(exchange) ||
        !access_admit(exchange, path, &principal))
        return false;
    call_set_principal(&exchange->call, principal, evict_exchange);
    exchange_take_option(exchange, "v");
    if (!route_find(exchange, path))
        return false;
    const Route *route = exchange->route;
    if (route->begin)
        route->begin(exchange);
    if (exchange->call.status)
        return false;
    exchange->call.procedure = route->procedure;
    if (route->cost == COST_IO)
        exchange->call.pool = exchange->server->io_pool;
    exchange->content_length = exchange_method_is(exchange, "POST") ? get_content_length(exchange) : 0;
    return upload_check_size(exchange, exchange->content_length) && accept_work(exchange);
}

static enum MHD_Result reply(Exchange *exchange) {
    upload_discard(exchange);
    exchange->phase = PHASE_REPLIED;
    exchange->reply_began = clock_seconds();
    exchange->call.holder.slow_after = exchange->download ? 0 : exchange->reply_began + SLOW_TRANSFER_SECONDS;
    connection_set_transferring(exchange->server->connections, exchange->connection);
    return reply_send(exchange);
}

static uint64_t get_max_read_size(const Exchange *exchange) {
    return exchange->call.tenant->config->body_mib * MIB + MAX_DISCARDED;
}

static enum MHD_Result receive_headers(Exchange *exchange, const char *path, const char *method) {
    exchange->method = arena_printf(exchange->arena, "%.16s", method);
    if (!exchange->method)
        return MHD_NO;
    exchange->phase = PHASE_BODY;
    connection_set_transferring(exchange->server->connections, exchange->connection);
    choose_id(exchange);
    if (admit(exchange, path))
        return MHD_YES;
    // A reply at this point skips the body, and ends the connection.
    bool now = exchange->last || exchange_header(exchange, "Expect") ||
               get_content_length(exchange) > get_max_read_size(exchange);
    return now ? reply(exchange) : MHD_YES;
}

// Sets *size to the number of bytes that are left for a later call.
static enum MHD_Result receive_body(Exchange *exchange, const char *data, size_t *size) {
    bool discards = exchange->call.status || !exchange_method_is(exchange, "POST");
    if (discards || upload_receive(exchange, (Bytes){(const uint8_t *)data, *size})) {
        exchange->received += *size;
        connection_count_bytes(exchange->connection, *size);
        *size = 0;
    }
    return exchange->received <= get_max_read_size(exchange) ? MHD_YES : MHD_NO;
}

static enum MHD_Result start_call(Exchange *exchange) {
    exchange->phase = PHASE_CALLED;
    exchange->call.holder.slow_after = 0;
    connection_set_waiting(exchange->server->connections, exchange->connection, &exchange->call.item);
    MHD_suspend_connection(exchange->handle);
    if (!call_submit(&exchange->call))
        resume(&exchange->call);
    return MHD_YES;
}

enum MHD_Result exchange_advance(void *, struct MHD_Connection *, const char *path, const char *method,
                                 const char *, const char *data, size_t *size, void **context) {
    Exchange *exchange = *context;
    if (!exchange || exchange->phase == PHASE_REPLIED)
        return MHD_NO;
    if (exchange->phase == PHASE_HEADERS)
        return receive_headers(exchange, path, method);
    if (*size)
        return receive_body(exchange, data, size);
    return exchange->call.status ? reply(exchange) : start_call(exchange);
}

void exchange_end(void *context, struct MHD_Connection *, void **slot, enum MHD_RequestTerminationCode) {
    Server *server = context;
    Exchange *exchange = *slot;
    if (!exchange)
        return;
    connection_set_idle(server->connections, exchange->connection);
    if (exchange->phase != PHASE_HEADERS) {
        if (!exchange->call.status)
            call_fail(&exchange->call, 499, "the connection ended before the body did");
        metrics_count(server->metrics, exchange->route, &exchange->call);
        log_exchange(exchange);
    }
    upload_discard(exchange);
    events_end(exchange);
    download_end(exchange);
    call_free(&exchange->call);
    client_counter_add(&server->accepted_counts, exchange->call.item.client, -exchange->accepted);
    server->accepted -= exchange->accepted;
    arena_destroy(exchange->arena);
    *slot = NULL;
}
