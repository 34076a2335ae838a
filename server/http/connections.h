// Watches the open connections, for what libmicrohttpd does not see: a client that drips its bytes, one that
// leaves while its request is at work, and idle ones that keep new ones out.
#pragma once

#include "server/runtime/pool.h"

typedef struct ConnectionTable ConnectionTable;
typedef struct Connection Connection;

// A body must move at this rate, and may fall `timeout_seconds` seconds behind it.
enum { CONNECTION_MIN_BYTES_PER_SECOND = 8192 };

ConnectionTable *connection_table_create(size_t limit, double timeout_seconds, double keep_alive);
void connection_table_destroy(ConnectionTable *table);

// At the limit, the connection that has been stalled or idle the longest is closed. NULL, with the socket
// shut down, if there is no memory.
Connection *connection_table_add(ConnectionTable *table, int socket);
// Before the socket is closed.
void connection_table_remove(ConnectionTable *table, Connection *connection);

// What the connection does from now on.
void connection_set_idle(ConnectionTable *table, Connection *connection);
void connection_set_transferring(ConnectionTable *table, Connection *connection);
void connection_set_waiting(ConnectionTable *table, Connection *connection, WorkItem *item);
// From the connection's own thread, while it transfers.
void connection_count_bytes(Connection *connection, size_t bytes);

// Stops the work item that the connection waits for, or else closes the connection. From any thread.
void connection_evict(ConnectionTable *table, Connection *connection);

// Closes the connections that are overdue, and stops the work items of clients that have left.
void connection_table_tick(ConnectionTable *table);
// Closes the connections that are receiving a request or sending a response.
void connection_table_close_transfers(ConnectionTable *table);
size_t connection_table_count(ConnectionTable *table);
