// Gathers a request's body, and charges it to the memory budget as it arrives.
#pragma once

#include "server/http/exchange.h"

// Fails the call with 413 if a body of `size` bytes is past a limit.
[[nodiscard]] bool upload_check_size(Exchange *exchange, uint64_t size);
// Appends the bytes, or else fails the call and discards the body. Returns false, having done neither and
// having suspended the connection, if memory is about to be released; the same bytes must then be offered
// again.
[[nodiscard]] bool upload_receive(Exchange *exchange, Bytes bytes);
// Idempotent.
void upload_discard(Exchange *exchange);
// Resumes the suspended uploads. To be called every POOL_TICK_MS.
void upload_resume_all(Server *server);
