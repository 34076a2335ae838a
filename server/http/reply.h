// From a call's outcome to the response.
#pragma once

#include "server/http/exchange.h"

// Values of one name are joined in one line, since caches such as nginx 1.22 heed only the last Vary.
[[gnu::format(printf, 3, 4)]]
void reply_header(Exchange *exchange, const char *name, const char *format, ...);
// Decides the reply without a call. The body must outlive the exchange.
void reply_with(Exchange *exchange, unsigned status, const char *media_type, Bytes body);
// For a 304, or a HEAD whose body is not produced. `size` is that of the body of a GET, or MHD_SIZE_UNKNOWN.
void reply_without_body(Exchange *exchange, unsigned status, const char *media_type, uint64_t size);
// Queues the call's answer, or its problem.
enum MHD_Result reply_send(Exchange *exchange);
