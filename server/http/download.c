// The store may be slow, so the connection is suspended while a thread of its own fills the buffer again. A
// worker would do no better: the response has begun, and can no longer be refused for a full queue.
#include "server/http/download.h"

#include "renderer/base/vec.h"
#include "server/http/caching.h"
#include "server/http/reply.h"
#include "server/jobs/blobs.h"
#include "server/runtime/log.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

enum { BLOCK_SIZE = 128 << 10 };

struct Download {
    Exchange *exchange;
    JobView view;
    Span requested, buffered; // of the result. The buffer is the body of the call's response
    int error;
    bool has_reader;
    pthread_t reader;
};

static bool take_number(const char **text, size_t *number) {
    if (!isdigit((unsigned char)**text))
        return false;
    size_t read = strtoull(*text, (char **)text, 10);
    *number = MIN(read, SIZE_MAX - 1);
    return true;
}

// RFC 9110, section 14. False if the whole is to be sent, as for several ranges or a malformed one. A range
// that cannot be satisfied comes out empty.
static bool read_range(const char *text, size_t size, Span *range) {
    if (!text || strncasecmp(text, "bytes=", 6) != 0)
        return false;
    text += 6;
    size_t first = 0, last = SIZE_MAX - 1;
    bool has_first = take_number(&text, &first);
    if (*text++ != '-')
        return false;
    bool has_last = take_number(&text, &last);
    if (*text || (!has_first && !has_last) || last < first)
        return false;
    *range = has_first ? (Span){MIN(first, size), MIN(last + 1, size)} : (Span){size - MIN(last, size), size};
    return true;
}

static bool find_requested_range(const Exchange *exchange, size_t size, Span *range) {
    const char *condition = exchange_header(exchange, "If-Range");
    return exchange_method_is(exchange, "GET") && (!condition || strcmp(condition, exchange->etag) == 0) &&
           read_range(exchange_header(exchange, "Range"), size, range);
}

static int fill(Download *download, size_t from, const TaskContext *work) {
    const Exchange *exchange = download->exchange;
    Bytes buffer = exchange->call.response.body;
    download->buffered = (Span){from, download->requested.end};
    int error = job_read_result(exchange_get_jobs(exchange), &download->view, &download->buffered, work,
                                (uint8_t *)buffer.data, buffer.size);
    download->buffered.end = MIN(download->buffered.end, download->requested.end);
    return error;
}

int download_begin(Exchange *exchange, const JobView *view, const TaskContext *work) {
    // Reading a result of one part shows by itself whether that exists.
    bool is_conditional = exchange_header(exchange, "If-None-Match") || exchange_header(exchange, "If-Match");
    int error = view->result.part_count > 1 || is_conditional
                    ? job_find_result(exchange_get_jobs(exchange), view, work)
                    : 0;
    size_t size = job_get_result_size(view);
    snprintf(exchange->etag, sizeof exchange->etag, "\"%s\"",
             hex_of(&view->id).text); // a result never changes
    exchange->cache_policy = CACHE_REVALIDATE_PRIVATE;
    if (error || !caching_check_preconditions(exchange, size))
        return error;
    Download download = {.exchange = exchange, .view = *view, .requested = {0, size}};
    bool is_partial = find_requested_range(exchange, size, &download.requested);
    size_t length = download.requested.end - download.requested.begin;
    if (length == 0) {
        reply_header(exchange, "Content-Range", "bytes */%zu", size);
        call_fail(&exchange->call, 416, "the range lies outside the result, which has %zu bytes", size);
        return 0;
    }
    Bytes *buffer = &exchange->call.response.body;
    buffer->size =
        MIN(MIN(size, length + 2 * RESULT_CHUNK_SIZE), job_get_buffer_size(exchange->server->config));
    buffer->data = arena_alloc(work->arena, buffer->size, 1);
    error = buffer->data ? fill(&download, download.requested.begin, work) : ENOMEM;
    if (error)
        return error;
    if (download.buffered.end == download.requested.end)
        *buffer = (Bytes){buffer->data + (download.requested.begin - download.buffered.begin), length};
    else if (!(exchange->download = arena_copy(exchange->arena, &download, 1, sizeof download)))
        return ENOMEM;
    exchange->call.status = is_partial ? 206 : 200;
    reply_header(exchange, "Accept-Ranges", "bytes");
    if (is_partial)
        reply_header(exchange, "Content-Range", "bytes %zu-%zu/%zu", download.requested.begin,
                     download.requested.end - 1, size);
    return 0;
}

static bool is_stopped(void *exchange) { return ((Exchange *)exchange)->call.item.end != ITEM_NOT_STOPPED; }

static void *refill(void *context) {
    Download *download = context;
    Exchange *exchange = download->exchange;
    TaskContext work = {.threads = &(Threads){.stopped = is_stopped, .host = exchange, .count = 1}};
    download->error = fill(download, download->buffered.end, &work);
    if (download->error && download->error != ECANCELED)
        log_event("request %s: the result was cut short: %s", exchange->id,
                  download->error == STORE_DAMAGED ? "it is damaged" : strerror(download->error));
    connection_set_transferring(exchange->server->connections, exchange->connection);
    MHD_resume_connection(exchange->handle);
    return NULL;
}

void download_end(Exchange *exchange) {
    Download *download = exchange->download;
    if (download && download->has_reader) {
        pthread_join(download->reader, NULL);
        download->has_reader = false;
    }
}

static ssize_t send_block(void *context, uint64_t offset, char *block, size_t capacity) {
    Exchange *exchange = context;
    Download *download = exchange->download;
    download_end(exchange);
    if (download->error)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t from = download->requested.begin + offset, size = MIN(download->buffered.end - from, capacity);
    memcpy(block, exchange->call.response.body.data + (from - download->buffered.begin), size);
    connection_count_bytes(exchange->connection, size);
    if (size)
        return (ssize_t)size;
    connection_set_waiting(exchange->server->connections, exchange->connection, &exchange->call.item);
    MHD_suspend_connection(exchange->handle);
    download->has_reader = pthread_create(&download->reader, NULL, refill, download) == 0;
    if (!download->has_reader)
        refill(download);
    return 0;
}

struct MHD_Response *download_response(Exchange *exchange) {
    exchange->body_size = exchange->download->requested.end - exchange->download->requested.begin;
    exchange->call.item.end = ITEM_NOT_STOPPED; // the call's deadline is no reason to stop the transfer
    return MHD_create_response_from_callback(exchange->body_size, BLOCK_SIZE, send_block, exchange, NULL);
}
