// ETag, Cache-Control and conditional requests.
#pragma once

#include "server/http/exchange.h"

// The `begin` and the procedure of GET /v1/render. If the query alone shows that the client has the image,
// they respond with 304 and do not render.
void caching_begin_render(Exchange *exchange);
Procedure caching_render;
// Responds with a body that only another build changes, or with 304.
void caching_reply_with(Exchange *exchange, const char *media_type, Bytes body);
// Evaluates If-Match and If-None-Match against exchange->etag, for a representation of `size` bytes. Returns
// false if that decides the response, which is then a 412 or a 304.
[[nodiscard]] bool caching_check_preconditions(Exchange *exchange, size_t size);
// Adds ETag and Cache-Control to the response.
void caching_add_headers(Exchange *exchange);
