#include "server/http/connections.h"

#include "api/base/clock.h"
#include "renderer/base/vec.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

// A client that has closed its side gets this long to be answered. libmicrohttpd misses an end of the stream
// that arrives together with the last bytes.
constexpr double HALF_CLOSE_SECONDS = 0.1;

typedef enum ConnectionState {
    CONNECTION_NEW,  // has yet to send the headers of a request
    CONNECTION_IDLE, // between requests, up to the end of the next one's headers
    CONNECTION_TRANSFERRING,
    CONNECTION_WAITING,
} ConnectionState;

struct Connection {
    int socket;
    ConnectionState state;
    bool left, dropped;   // the client has closed its side; we have
    _Atomic double since; // when the state began, moved on by each byte of a transfer
    WorkItem *item;       // while waiting
    LIST_ENTRY(Connection) link;
};

struct ConnectionTable {
    pthread_mutex_t lock;
    size_t limit, count; // the count leaves the dropped ones out
    double timeout_seconds, keep_alive;
    int departures; // an epoll set of the sockets
    LIST_HEAD(, Connection) all;
};

ConnectionTable *connection_table_create(size_t limit, double timeout_seconds, double keep_alive) {
    ConnectionTable *table = malloc(sizeof *table);
    int departures = table ? epoll_create1(EPOLL_CLOEXEC) : -1;
    if (departures < 0) {
        free(table);
        return NULL;
    }
    *table = (ConnectionTable){.lock = PTHREAD_MUTEX_INITIALIZER,
                               .limit = limit,
                               .timeout_seconds = timeout_seconds,
                               .keep_alive = keep_alive,
                               .departures = departures};
    return table;
}

void connection_table_destroy(ConnectionTable *table) {
    if (table)
        close(table->departures);
    free(table);
}

// libmicrohttpd then finds the connection ended, and closes it.
static void drop(ConnectionTable *table, Connection *connection) {
    if (connection->dropped)
        return;
    shutdown(connection->socket, SHUT_RDWR);
    connection->dropped = true;
    table->count--;
}

Connection *connection_table_add(ConnectionTable *table, int socket) {
    Connection *added = malloc(sizeof *added), *connection;
    if (!added) {
        shutdown(socket, SHUT_RDWR);
        return NULL;
    }
    *added = (Connection){.socket = socket, .since = clock_seconds()};
    pthread_mutex_lock(&table->lock);
    epoll_ctl(table->departures, EPOLL_CTL_ADD, socket,
              &(struct epoll_event){EPOLLRDHUP | EPOLLONESHOT, {.ptr = added}});
    LIST_INSERT_HEAD(&table->all, added, link);
    if (++table->count > table->limit) {
        Connection *stalest = added;
        LIST_FOREACH(connection, &table->all, link) {
            if (!connection->dropped && connection->state != CONNECTION_WAITING &&
                connection->since < stalest->since)
                stalest = connection;
        }
        drop(table, stalest);
    }
    pthread_mutex_unlock(&table->lock);
    return added;
}

void connection_table_remove(ConnectionTable *table, Connection *connection) {
    pthread_mutex_lock(&table->lock);
    epoll_ctl(table->departures, EPOLL_CTL_DEL, connection->socket, NULL);
    LIST_REMOVE(connection, link);
    table->count -= !connection->dropped;
    pthread_mutex_unlock(&table->lock);
    free(connection);
}

static void enter(ConnectionTable *table, Connection *connection, ConnectionState state, WorkItem *item) {
    pthread_mutex_lock(&table->lock);
    connection->state = state;
    connection->item = item;
    connection->since = clock_seconds();
    pthread_mutex_unlock(&table->lock);
}

void connection_set_idle(ConnectionTable *table, Connection *connection) {
    enter(table, connection, CONNECTION_IDLE, NULL);
}
void connection_set_transferring(ConnectionTable *table, Connection *connection) {
    enter(table, connection, CONNECTION_TRANSFERRING, NULL);
}
void connection_set_waiting(ConnectionTable *table, Connection *connection, WorkItem *item) {
    enter(table, connection, CONNECTION_WAITING, item);
}

void connection_count_bytes(Connection *connection, size_t bytes) {
    connection->since =
        fmin(connection->since + (double)bytes / CONNECTION_MIN_BYTES_PER_SECOND, clock_seconds());
}

void connection_evict(ConnectionTable *table, Connection *connection) {
    pthread_mutex_lock(&table->lock);
    if (connection->state == CONNECTION_WAITING)
        work_item_stop(connection->item, ITEM_SHED_FOR_MEMORY);
    else
        drop(table, connection);
    pthread_mutex_unlock(&table->lock);
}

static void note_departures(ConnectionTable *table) {
    struct epoll_event events[64];
    for (int count; (count = epoll_wait(table->departures, events, COUNT_OF(events), 0)) > 0;)
        for (int i = 0; i < count; i++)
            ((Connection *)events[i].data.ptr)->left = true;
}

void connection_table_tick(ConnectionTable *table) {
    double now = clock_seconds();
    pthread_mutex_lock(&table->lock);
    note_departures(table);
    Connection *connection;
    LIST_FOREACH(connection, &table->all, link) {
        double allowed = connection->left                       ? HALF_CLOSE_SECONDS
                         : connection->state == CONNECTION_IDLE ? table->keep_alive
                                                                : table->timeout_seconds;
        if (connection->state != CONNECTION_WAITING && now - connection->since > allowed)
            drop(table, connection);
        else if (connection->state == CONNECTION_WAITING && connection->left)
            work_item_stop(connection->item, ITEM_ABANDONED);
    }
    pthread_mutex_unlock(&table->lock);
}

void connection_table_close_transfers(ConnectionTable *table) {
    pthread_mutex_lock(&table->lock);
    Connection *connection;
    LIST_FOREACH(connection, &table->all, link) {
        if (connection->state == CONNECTION_TRANSFERRING)
            drop(table, connection);
    }
    pthread_mutex_unlock(&table->lock);
}

size_t connection_table_count(ConnectionTable *table) {
    pthread_mutex_lock(&table->lock);
    size_t count = table->count;
    pthread_mutex_unlock(&table->lock);
    return count;
}
