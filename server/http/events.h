// Server-sent events about jobs. A stream that has sent all it has is suspended, and takes neither a worker
// nor a thread; one thread looks up the jobs of all such streams, and resumes those that have news.
#pragma once

#include "server/http/exchange.h"
#include "server/jobs/jobs.h"

// At most `max_count` streams at once. Start before the runners. NULL on failure.
Events *events_start(Server *server, unsigned max_count);
// Every stream must have ended, as each does once the server drains.
void events_stop(Events *events);

// Makes the exchange's reply a stream that begins with this view, or fails its call.
bool events_begin(Exchange *exchange, const JobView *view);
// The response of an exchange that has a stream.
struct MHD_Response *events_response(Exchange *exchange);
// Harmless if the exchange has none.
void events_end(Exchange *exchange);
