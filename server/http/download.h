// A job's result, or one range of it, sent from the store through a buffer of a few MiB.
#pragma once

#include "server/http/exchange.h"

// For a running call: reads the first bufferful into its response, and decides the reply. The view must point
// into the exchange's arena. Returns the store's error, or 0 if the call has its status.
[[nodiscard]] int download_begin(Exchange *exchange, const JobView *view, const TaskContext *work);
// For an exchange that has a download, which is one whose body is longer than the buffer.
struct MHD_Response *download_response(Exchange *exchange);
// For any exchange.
void download_end(Exchange *exchange);
