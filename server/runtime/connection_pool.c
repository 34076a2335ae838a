#include "server/runtime/connection_pool.h"

#include "api/base/clock.h"

// How long the others leave a broken service to one user, unless that one is done sooner.
constexpr double PROBE_SECONDS = 1;

int connections_take(ConnectionPool *connections, void **link) {
    double now = clock_seconds();
    pthread_mutex_lock(&connections->lock);
    int error = now < connections->next_probe ? connections->error : 0;
    if (!error && connections->error)
        connections->next_probe = now + PROBE_SECONDS;
    *link = !error && connections->count ? connections->kept[--connections->count] : NULL;
    pthread_mutex_unlock(&connections->lock);
    return error;
}

void connections_close(ConnectionPool *connections) {
    while (connections->count)
        connections->close(connections->kept[--connections->count]);
}

void connections_return(ConnectionPool *connections, void *link, int error) {
    pthread_mutex_lock(&connections->lock);
    connections->error = error;
    connections->next_probe = 0;
    if (error)
        connections_close(connections);
    bool kept = link && !error && connections->count < CONNECTIONS_MAX_KEPT;
    if (kept)
        connections->kept[connections->count++] = link;
    pthread_mutex_unlock(&connections->lock);
    if (link && !kept)
        connections->close(link);
}
