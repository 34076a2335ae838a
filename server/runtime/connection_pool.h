// The connections to one other service. Each has one user at a time, and is kept for the next. While the
// service is out of order, few users wait for it and the rest are turned away at once, so that it cannot hold
// every worker.
#pragma once

#include <pthread.h>

enum { CONNECTIONS_MAX_KEPT = 16 };

// Start with {.lock = PTHREAD_MUTEX_INITIALIZER, .close = close}.
typedef struct ConnectionPool {
    pthread_mutex_t lock;
    void (*close)(void *link);
    void *kept[CONNECTIONS_MAX_KEPT];
    unsigned count;
    int error;         // the errno of the latest use
    double next_probe; // on clock_seconds
} ConnectionPool;

// Gives a kept connection or NULL, and returns 0; connections_return must follow. Or returns the service's
// error.
int connections_take(ConnectionPool *connections, void **link);
// `error` is 0 if the service is not at fault. Otherwise all connections are closed. The link may be NULL.
void connections_return(ConnectionPool *connections, void *link, int error);
void connections_close(ConnectionPool *connections);
