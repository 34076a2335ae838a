// Counts of what the server has done, in Prometheus's text format.
#pragma once

#include "server/service/call.h"

typedef struct Metrics Metrics;
struct Route;
struct Server;

[[nodiscard]] Metrics *metrics_create(size_t tenant_count);
void metrics_destroy(Metrics *metrics);

// Counts a request that has ended. The route may be NULL.
void metrics_count(Metrics *metrics, const struct Route *route, const Call *call);
// `reader` is the tenant whose key came with the request, or NULL. It sees only its own tenant series, unless
// it has `reads_all_metrics`. Returns NULL if allocation fails.
[[nodiscard]] const char *metrics_format(const struct Server *server, const Tenant *reader, Arena *arena);
