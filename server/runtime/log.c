#include "server/runtime/log.h"

#include "api/base/clock.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void log_line_begin(LogLine *line) {
    line->out = (Writer){.text = line->text, .capacity = sizeof line->text};
    line->json = !isatty(STDERR_FILENO);
    struct timespec now = clock_read(CLOCK_REALTIME);
    char time[32];
    strftime(time, sizeof time, "%FT%T", gmtime_r(&now.tv_sec, &(struct tm){}));
    write_text(&line->out, line->json ? "{\"time\":\"%s.%03ldZ\"" : "%s.%03ldZ", time, now.tv_nsec / 1000000);
}

// A terminal gets each value alone.
static void line_key(LogLine *line, const char *key) {
    if (line->json)
        write_text(&line->out, ",\"%s\":", key);
    else
        write_text(&line->out, " ");
}

void log_line_string(LogLine *line, const char *key, const char *value) {
    line_key(line, key);
    if (line->json) {
        write_string(&line->out, value);
        return;
    }
    for (const char *c = value; *c; c++)
        write_text(&line->out, *c >= ' ' && *c <= '~' ? "%c" : "%%%02X", (unsigned char)*c);
}

// Standard error may block, as a pipe that nobody reads or a file on a stalled disk does. So lines wait here
// for a thread of their own, and are dropped when there is no room.
static char ring[256 << 10];
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool has_writer;
    size_t added, written; // bytes, ever
    size_t dropped;        // lines
} backlog = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

// Whole lines, as many as reach a pipe in one piece.
static size_t copy_lines(char text[PIPE_BUF]) {
    size_t size = 0;
    for (size_t i = 0; i < PIPE_BUF && backlog.written + i < backlog.added; i++) {
        text[i] = ring[(backlog.written + i) % sizeof ring];
        size = text[i] == '\n' ? i + 1 : size;
    }
    return size;
}

static void write_all(const char *text, size_t size) {
    while (size) {
        poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1); // it may be non-blocking
        ssize_t written = write(STDERR_FILENO, text, size);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return;
        if (written > 0)
            text += written, size -= (size_t)written;
    }
}

static void *write_backlog(void *nothing) {
    for (;;) {
        char text[PIPE_BUF];
        pthread_mutex_lock(&backlog.lock);
        while (backlog.written == backlog.added)
            pthread_cond_wait(&backlog.changed, &backlog.lock);
        size_t size = copy_lines(text), dropped = 0;
        if (backlog.written + size == backlog.added)
            dropped = backlog.dropped, backlog.dropped = 0;
        pthread_mutex_unlock(&backlog.lock);
        if (dropped)
            log_event("%zu lines were dropped, as nothing read the log", dropped);
        write_all(text, size);
        pthread_mutex_lock(&backlog.lock);
        backlog.written += size;
        pthread_cond_broadcast(&backlog.changed);
        pthread_mutex_unlock(&backlog.lock);
    }
    return nothing;
}

void log_line_end(LogLine *line) {
    write_text(&line->out, line->json ? "}\n" : "\n");
    if (line->out.failed)
        return;
    pthread_mutex_lock(&backlog.lock);
    pthread_t writer;
    if (!backlog.has_writer && pthread_create(&writer, NULL, write_backlog, NULL) == 0)
        backlog.has_writer = pthread_detach(writer) == 0;
    bool fits = backlog.added - backlog.written + line->out.size <= sizeof ring;
    backlog.dropped += !fits;
    for (size_t i = 0; fits && i < line->out.size; i++)
        ring[backlog.added++ % sizeof ring] = line->text[i];
    pthread_mutex_unlock(&backlog.lock);
    pthread_cond_broadcast(&backlog.changed);
}

void log_flush(void) {
    struct timespec end = clock_after(1000);
    pthread_mutex_lock(&backlog.lock);
    while (backlog.written < backlog.added &&
           pthread_cond_timedwait(&backlog.changed, &backlog.lock, &end) == 0) {
    }
    pthread_mutex_unlock(&backlog.lock);
}

void log_event(const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    LogLine line;
    log_line_begin(&line);
    log_line_string(&line, "message", message);
    log_line_end(&line);
}
