#include "server/http/routes.h"

#include "api/base/text.h"
#include "server/http/accept.h"
#include "server/http/access.h"
#include "server/http/caching.h"
#include "server/http/job_routes.h"
#include "server/http/reply.h"
#include "server/http/site.h"
#include "server/service/assets.h"

static void reply_with_text(Exchange *exchange, const char *media_type, const char *text) {
    if (text)
        reply_with(exchange, 200, media_type, bytes_of(text));
    else
        call_fail_for_memory(&exchange->call);
}

static void get_health(Exchange *exchange) { reply_with_text(exchange, "text/plain", "ok\n"); }

// A full queue does not count: under a burst, every replica would leave the balancer at once.
static void get_readiness(Exchange *exchange) {
    if (exchange->server->stage == STAGE_SERVING)
        get_health(exchange);
    else
        call_fail(&exchange->call, 503, "the server is shutting down");
}

static void get_metrics(Exchange *exchange) {
    reply_with_text(exchange, "text/plain; version=0.0.4; charset=utf-8",
                    metrics_format(exchange->server, exchange->has_api_key ? exchange->call.tenant : NULL,
                                   exchange->arena));
}

// The size of the description is not known without decoding the asset.
static bool check_asset(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    if (!assets_check(call, request, host, work))
        return false;
    reply_without_body((Exchange *)call, 200, "application/json", MHD_SIZE_UNKNOWN);
    return true;
}

const Route ROUTES[] = {
    {"POST", "/v1/render", accept_begin, call_render, COST_CPU},
    {"GET", "/v1/render", caching_begin_render, caching_render, COST_CPU},
    {"POST", "/v1/stats", NULL, call_stats, COST_CPU},
    {"POST", "/v1/query", NULL, call_query, COST_CPU},
    {"POST", "/v1/assets", NULL, assets_upload, COST_CPU},
    {"GET", "/v1/assets", access_require_owner, assets_list, COST_IO},
    {"HEAD", "/v1/assets/{id}", NULL, check_asset, COST_IO},
    {"GET", "/v1/assets/{id}", NULL, assets_describe, COST_CPU},
    {"DELETE", "/v1/assets/{id}", access_require_owner, assets_delete, COST_IO},
    {"POST", "/v1/assets/{id}/keep", NULL, assets_keep, COST_CPU},
    {"POST", "/v1/jobs", NULL, job_routes_add, COST_CPU},
    {"GET", "/v1/jobs/{id}", NULL, job_routes_describe, COST_IO},
    {"DELETE", "/v1/jobs/{id}", NULL, job_routes_cancel, COST_IO},
    {"GET", "/v1/jobs/{id}/events", NULL, job_routes_follow, COST_IO},
    {"GET", "/v1/jobs/{id}/result", NULL, job_routes_result, COST_IO},
    {"DELETE", "/v1/jobs/{id}/result", NULL, job_routes_discard, COST_IO},
    {"GET", "/healthz", get_health, NULL, COST_NONE},
    {"GET", "/readyz", get_readiness, NULL, COST_NONE},
    {"GET", "/metrics", get_metrics, NULL, COST_NONE},
    {"GET", "/openapi.yaml", site_get_file, NULL, COST_NONE},
    {"GET", "/openapi.json", site_get_file, NULL, COST_NONE},
    {"GET", "/scene.schema.json", site_get_schema, NULL, COST_NONE},
    {"GET", "/", site_get_file, NULL, COST_NONE},
    {"GET", "/reference", site_get_file, NULL, COST_NONE},
    {"GET", "/playground/{id}", site_get_file, NULL, COST_NONE},
    {"GET", "/client/rasterd.js", site_get_shared_file, NULL, COST_NONE},
    {"GET", "/examples", site_list_examples, NULL, COST_NONE},
    {"GET", "/examples/{id}", site_get_file, NULL, COST_NONE},
};
const size_t ROUTE_COUNT = COUNT_OF(ROUTES);

// Where {id} begins in the path, or "" if the route has none. NULL if the path is not the route's.
static const char *match(const Route *route, const char *path) {
    size_t fixed = strcspn(route->path, "{");
    if (strncmp(route->path, path, fixed) != 0)
        return NULL;
    const char *rest = path + fixed;
    if (!route->path[fixed])
        return *rest ? NULL : rest;
    size_t length = strcspn(rest, "/");
    return length && strcmp(rest + length, route->path + fixed + strlen("{id}")) == 0 ? rest : NULL;
}

bool route_find(Exchange *exchange, const char *path) {
    Phrase allowed = {};
    for (const Route *route = ROUTES; route < ROUTES + ROUTE_COUNT; route++) {
        const char *operand = match(route, path);
        if (!operand)
            continue;
        bool is_get = strcmp(route->method, "GET") == 0;
        if (exchange_method_is(exchange, route->method) || (is_get && exchange_method_is(exchange, "HEAD"))) {
            exchange->route = route;
            exchange->call.operand =
                arena_printf(exchange->arena, "%.*s", (int)strcspn(operand, "/"), operand);
            return exchange->call.operand || call_fail_for_memory(&exchange->call);
        }
        if (strcmp(route->method, "HEAD") != 0)
            phrase_add(&allowed, "%s%s", *allowed.text ? ", " : "", is_get ? "GET, HEAD" : route->method);
    }
    if (!*allowed.text)
        return call_fail(&exchange->call, 404, "there is no route %s; /openapi.yaml lists them",
                         phrase_quote(path).text);
    reply_header(exchange, "Allow", "%s", allowed.text);
    return call_fail(&exchange->call, 405, "this route takes %s, not %s", allowed.text, exchange->method);
}
