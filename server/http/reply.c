#include "server/http/reply.h"

#include "api/base/clock.h"
#include "api/json/problem_json.h"
#include "server/http/caching.h"
#include "server/http/download.h"
#include "server/http/events.h"

#include <stdarg.h>

// A larger body is handed over in pieces, which shows whether the client keeps reading.
enum { LARGEST_SENT_WHOLE = 1 << 20, PIECE = 128 << 10 };

// A download that will take longer than this at its present rate is not making useful progress.
constexpr double MAX_REMAINING_SECONDS = 10;

void reply_header(Exchange *exchange, const char *name, const char *format, ...) {
    char value[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    size_t index = 0;
    while (index < exchange->header_count && strcmp(exchange->headers[index].name, name) != 0)
        index++;
    bool is_new = index == exchange->header_count;
    const char *line = is_new
                           ? arena_printf(exchange->arena, "%s", value)
                           : arena_printf(exchange->arena, "%s, %s", exchange->headers[index].value, value);
    if (line && index < EXCHANGE_MAX_HEADERS) {
        exchange->headers[index] = (Option){name, line};
        exchange->header_count += is_new;
    }
}

void reply_with(Exchange *exchange, unsigned status, const char *media_type, Bytes body) {
    exchange->call.status = status;
    exchange->call.response.media_type = media_type;
    exchange->call.response.body = body;
}

void reply_without_body(Exchange *exchange, unsigned status, const char *media_type, uint64_t size) {
    reply_with(exchange, status, media_type, (Bytes){});
    exchange->omits_body = true;
    exchange->body_size = size;
}

static void describe_problem(Exchange *exchange) {
    const Call *call = &exchange->call;
    char text[PROBLEM_JSON_MAX];
    const char *title =
        call->status == 499 ? "Client Closed Request" : MHD_get_reason_phrase_for(call->status);
    size_t size = problem_json(text, (int)call->status, title, call->problem.detail, call->problem.pointer);
    const uint8_t *copy = arena_copy(exchange->arena, text, size, 1);
    reply_with(exchange, call->status, "application/problem+json", (Bytes){copy, copy ? size : 0});
    if (call->status == 503)
        reply_header(exchange, "Retry-After", "1");
}

static void describe_work(Exchange *exchange) {
    const Response *response = &exchange->call.response;
    const Timings *ms = &response->timings;
    reply_header(exchange, "Server-Timing",
                 "queue;dur=%.3f, load;dur=%.3f, prepare;dur=%.3f, render;dur=%.3f, encode;dur=%.3f",
                 ms->queue, ms->load, ms->prepare, ms->render, ms->encode);
    if (response->warnings.count)
        reply_header(exchange, "Rasterd-Warnings", "%zu", response->warnings.count);
    if (response->camera[0])
        reply_header(exchange, "Rasterd-Camera", "%s", response->camera);
    if (response->scale[0])
        reply_header(exchange, "Rasterd-Scale", "%s", response->scale);
}

static ssize_t copy_piece(void *context, uint64_t offset, char *buffer, size_t capacity) {
    Exchange *exchange = context;
    Bytes rest = bytes_from(exchange->call.response.body, offset);
    size_t size = rest.size < capacity ? rest.size : capacity;
    memcpy(buffer, rest.data, size);
    connection_count_bytes(exchange->connection, size);
    double now = clock_seconds();
    if ((now - exchange->reply_began) * (double)rest.size <= MAX_REMAINING_SECONDS * (double)offset)
        exchange->call.holder.slow_after = now + SLOW_TRANSFER_SECONDS;
    return (ssize_t)size;
}

static ssize_t read_no_body(void *, uint64_t, char *, size_t) { return MHD_CONTENT_READER_END_OF_STREAM; }

// For an unknown size, libmicrohttpd 0.9.75 would send a last chunk although there is no body. Without
// chunking it closes the connection instead.
static struct MHD_Response *make_response_without_body(Exchange *exchange) {
    uint64_t size = exchange->body_size;
    exchange->body_size = 0;
    struct MHD_Response *reply = MHD_create_response_from_callback(size, 1, read_no_body, NULL, NULL);
    if (reply && size == MHD_SIZE_UNKNOWN)
        MHD_set_response_options(reply, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    return reply;
}

static struct MHD_Response *make_response(Exchange *exchange) {
    if (exchange->omits_body && exchange->call.status < 400)
        return make_response_without_body(exchange);
    if (exchange->stream)
        return events_response(exchange);
    if (exchange->download)
        return download_response(exchange);
    Bytes body = exchange->call.response.body;
    exchange->body_size = body.size;
    return body.size <= LARGEST_SENT_WHOLE
               ? MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT)
               : MHD_create_response_from_callback(body.size, PIECE, copy_piece, exchange, NULL);
}

enum MHD_Result reply_send(Exchange *exchange) {
    const Call *call = &exchange->call;
    if (call->status >= 400)
        describe_problem(exchange);
    else if (call_has_timings(call))
        describe_work(exchange);
    caching_add_headers(exchange);
    if (call->response.media_type)
        reply_header(exchange, "Content-Type", "%s", call->response.media_type);
    reply_header(exchange, "X-Content-Type-Options", "nosniff");
    if (exchange->last || exchange->server->stage != STAGE_SERVING)
        reply_header(exchange, "Connection", "close");

    struct MHD_Response *reply = make_response(exchange);
    if (!reply)
        return MHD_NO;
    for (size_t i = 0; i < exchange->header_count; i++)
        MHD_add_response_header(reply, exchange->headers[i].name, exchange->headers[i].value);
    enum MHD_Result result = MHD_queue_response(exchange->handle, call->status, reply);
    MHD_destroy_response(reply);
    return result;
}
