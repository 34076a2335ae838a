#include "server/http/events.h"

#include "api/base/clock.h"
#include "server/http/job_routes.h"
#include "server/http/reply.h"
#include "server/runtime/periodic.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum {
    POLL_MS = 100,
    QUIET_SECONDS = 15, // after which a comment tells proxies that the stream is alive
    BLOCK = 4096,
};

#define LAST_EVENT "end"

// Belongs to the connection's thread, except while it is parked.
struct Stream {
    Exchange *exchange;
    Digest job;
    JobStatus status; // as last told
    long permille;
    unsigned endings; // its job's count in Events, at the last look
    double last_sent; // on clock_seconds
    Writer text;      // in the exchange's arena, and rewound for each event
    size_t sent;
    bool last;
    Stream *next;
};

struct Events {
    Server *server;
    Periodic poller;
    unsigned max_count;
    ClientCounter stream_count;
    Stream *_Atomic parked;
    double next_poll; // at all of them, on clock_seconds
    // Counts the jobs that have ended here, so that their streams need not wait. They are told apart by a
    // byte from the middle of their ids, which is random: the start is a time, and the end is zeros.
    atomic_uint endings[UINT8_MAX + 1];
};

static atomic_uint *endings_of(Events *events, const Digest *job) {
    return &events->endings[job->bytes[sizeof job->bytes / 2]];
}

static void note_ending(void *events, const Digest *job) {
    ++*endings_of(events, job);
    periodic_wake(&((Events *)events)->poller);
}

static void park(Events *events, Stream *stream) {
    stream->next = events->parked;
    while (!atomic_compare_exchange_weak(&events->parked, &stream->next, stream)) {
    }
}

static void write_event(Stream *stream, const JobView *view) {
    stream->status = view->result.status;
    stream->permille = (long)(view->progress * 1e3);
    stream->last = job_has_ended(view);
    write_text(&stream->text, "%sdata: ", stream->last ? "id: " LAST_EVENT "\n" : "");
    job_describe(&stream->text, view);
    write_text(&stream->text, "\n\n");
}

// Returns whether the stream has something to send, if only its end. It outlasts an outage of the queue.
static bool refresh(Stream *stream, const Server *server) {
    SCOPED_ARENA arena = arena_create(NULL);
    JobView view;
    bool should_end = server->stage == STAGE_DRAINING || stream->exchange->call.item.end != ITEM_NOT_STOPPED;
    int error = should_end ? ENOENT
                : arena    ? jobs_look_up(exchange_get_jobs(stream->exchange), &stream->job, arena, &view)
                           : ENOMEM;
    stream->last = error == ENOENT || error == STORE_DAMAGED;
    if (!error && (view.result.status != stream->status || (long)(view.progress * 1e3) > stream->permille))
        write_event(stream, &view);
    else if (clock_seconds() - stream->last_sent > QUIET_SECONDS)
        write_text(&stream->text, ":\n\n");
    return stream->last || stream->text.size;
}

static double poll_jobs(void *context, const TaskContext *) {
    Events *events = context;
    bool all = clock_seconds() >= events->next_poll;
    if (all)
        events->next_poll = clock_seconds() + POLL_MS * 1e-3;
    for (Stream *stream = atomic_exchange(&events->parked, NULL), *next; stream; stream = next) {
        next = stream->next;
        Exchange *exchange = stream->exchange;
        unsigned seen = stream->endings;
        stream->endings = *endings_of(events, &stream->job);
        if ((all || stream->endings != seen) && refresh(stream, events->server)) {
            connection_set_transferring(events->server->connections, exchange->connection);
            MHD_resume_connection(exchange->handle);
        } else {
            park(events, stream);
        }
    }
    return fmax(events->next_poll - clock_seconds(), 1e-3);
}

static ssize_t send_text(void *context, uint64_t, char *buffer, size_t capacity) {
    Stream *stream = context;
    Exchange *exchange = stream->exchange;
    if (stream->text.failed)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t size = chunk_span(0, stream->text.size - stream->sent, capacity).end;
    if (size) {
        memcpy(buffer, stream->text.text + stream->sent, size);
        stream->sent += size;
        return (ssize_t)size;
    }
    if (stream->last)
        return MHD_CONTENT_READER_END_OF_STREAM;
    stream->text.size = stream->sent = 0;
    stream->last_sent = clock_seconds();
    connection_set_waiting(exchange->server->connections, exchange->connection, &exchange->call.item);
    MHD_suspend_connection(exchange->handle);
    Events *events = exchange->server->events;
    park(events, stream);
    periodic_wake(&events->poller); // the job may have ended meanwhile
    return 0;
}

bool events_begin(Exchange *exchange, const JobView *view) {
    // EventSource connects again after every end of the stream, until it gets a 204.
    const char *seen = exchange_header(exchange, "Last-Event-ID");
    bool is_over = seen && strcmp(seen, LAST_EVENT) == 0;
    if (is_over) {
        reply_with(exchange, 204, NULL, (Bytes){});
        return true;
    }
    if (exchange_method_is(exchange, "HEAD")) {
        reply_without_body(exchange, 200, "text/event-stream", MHD_SIZE_UNKNOWN);
        return true;
    }
    Events *events = exchange->server->events;
    Stream *stream = ARENA_ARRAY(exchange->arena, Stream, 1);
    if (!stream)
        return problem_interrupted(&exchange->call.problem);
    ClientCounter *counter = &events->stream_count;
    ClientId client = exchange->call.item.client;
    client_counter_add(counter, client, 1);
    if (!client_may_take_slot(client_counter_get(counter, client) - 1, counter->total - 1,
                              events->max_count)) {
        client_counter_add(counter, client, -1);
        return call_fail(&exchange->call, 503,
                         "too many event streams are open; the limit is %u, which is half of "
                         "--max-connections; poll the job, or try again",
                         events->max_count);
    }
    // The view is older than any count of endings that can be read now.
    *stream = (Stream){.exchange = exchange,
                       .job = view->id,
                       .endings = *endings_of(events, &view->id) - 1,
                       .text = {.arena = exchange->arena}};
    exchange->stream = stream;
    write_event(stream, view);
    reply_header(exchange, "X-Accel-Buffering", "no"); // for nginx
    reply_with(exchange, 200, "text/event-stream", (Bytes){});
    return true;
}

struct MHD_Response *events_response(Exchange *exchange) {
    return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK, send_text, exchange->stream, NULL);
}

void events_end(Exchange *exchange) {
    if (exchange->stream)
        client_counter_add(&exchange->server->events->stream_count, exchange->call.item.client, -1);
}

Events *events_start(Server *server, unsigned max_count) {
    Events *events = malloc(sizeof *events);
    if (events)
        *events = (Events){.server = server, .max_count = max_count};
    if (!events || !periodic_start(&events->poller, poll_jobs, events)) {
        free(events);
        return NULL;
    }
    server->jobs->on_end = note_ending, server->jobs->listener = events;
    return events;
}

void events_stop(Events *events) {
    if (events)
        periodic_stop(&events->poller);
    free(events);
}
