#include "server/http/access.h"

#include "server/http/reply.h"
#include "server/http/signature.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

// As seconds this is in the year 5138, so a URL that was meant to expire never would.
constexpr double MILLISECONDS_FROM = 1e11;

// Hashes are compared, so that the time taken reveals neither a key's bytes nor its length.
struct ApiKey {
    Digest hash;
    Principal principal;
};

// The host and port of an origin, or NULL.
static const char *authority_of(const char *origin) {
    const char *scheme_end = strstr(origin, "://");
    return scheme_end ? scheme_end + 3 : NULL;
}

// Leaves out the port. An IPv6 address keeps its brackets.
static size_t host_name_length(const char *host) {
    const char *bracket = host[0] == '[' ? strchr(host, ']') : NULL;
    return bracket ? (size_t)(bracket + 1 - host) : strcspn(host, ":");
}

static bool check_config(const Config *config, Problem *problem) {
    for (size_t i = 0; i < config->cors_origins.count; i++) {
        const char *origin = config->cors_origins.items[i], *authority = authority_of(origin);
        if (strcmp(origin, "*") != 0 && (!authority || !*authority || strpbrk(authority, "/*")))
            return problem_set(problem, PROBLEM_INVALID,
                               "--cors-origin takes * or an origin with no path or final slash, such as "
                               "https://example.com, not \"%s\"",
                               origin);
    }
    for (size_t i = 0; i < config->allowed_hosts.count; i++)
        if (strpbrk(config->allowed_hosts.items[i], "/*"))
            return problem_set(problem, PROBLEM_INVALID,
                               "--allow-host takes a name such as example.com, not \"%s\"",
                               config->allowed_hosts.items[i]);
    return true;
}

// `identity` tells the client from the tenant's others. The result is the same on all replicas.
static Principal make_principal(Tenant *tenant, const void *identity, size_t size) {
    Digest pair[] = {digest_of(tenant->name, strlen(tenant->name)), digest_of(identity, size)},
           hash = digest_of(pair, sizeof pair);
    Principal principal = {.tenant = tenant};
    memcpy(&principal.client, &hash, sizeof principal.client);
    return principal;
}

bool access_configure(Server *server, Problem *problem) {
    const Service *service = server->service;
    ApiKey *keys = NULL;
    size_t capacity = 0;
    for (Tenant *tenant = service->tenants; tenant < service->tenants + service->tenant_count; tenant++) {
        const Strings *texts = &tenant->config->api_keys;
        server->requires_credentials |= texts->count || tenant->config->signing_keys.count;
        if (!(keys = arena_grow(service->arena, keys, &capacity, server->api_key_count + texts->count,
                                sizeof *keys)))
            return problem_interrupted(problem);
        // A client id shows in job ids, so it comes from the key's index and not from its text.
        for (size_t i = 0; i < texts->count; i++)
            keys[server->api_key_count++] = (ApiKey){digest_of(texts->items[i], strlen(texts->items[i])),
                                                     make_principal(tenant, &i, sizeof i)};
    }
    server->api_keys = keys;
    return check_config(server->config, problem) &&
           proxy_read_config(server->config, service->arena, &server->proxy, problem);
}

static bool is_listed(const Strings *list, const char *text) {
    for (size_t i = 0; i < list->count; i++)
        if (strcasecmp(list->items[i], text) == 0)
            return true;
    return false;
}

// A site can point its own name at 127.0.0.1, and its pages would then be of the server's own origin.
static bool check_host(Exchange *exchange) {
    const Config *config = exchange->server->config;
    const char *host = exchange->host;
    if (!host || !exchange->server->on_loopback || exchange->server->requires_credentials)
        return true;
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)host_name_length(host), host);
    uint8_t address[4];
    if (!strcasecmp(name, "localhost") || !strcmp(name, "[::1]") ||
        (inet_pton(AF_INET, name, address) == 1 && address[0] == 127) ||
        is_listed(&config->allowed_hosts, name) || is_listed(&config->allowed_hosts, host))
        return true;
    return call_fail(
        &exchange->call, 403,
        "a server on loopback with no key answers only to loopback names; --allow-host adds \"%s\"", name);
}

static void respond_to_preflight(Exchange *exchange) {
    reply_header(exchange, "Access-Control-Allow-Methods", "GET, HEAD, POST, DELETE");
    reply_header(exchange, "Access-Control-Allow-Headers",
                 "Authorization, Content-Type, If-Match, If-None-Match, X-Request-Id, *");
    reply_header(exchange, "Access-Control-Max-Age", "7200");
    reply_with(exchange, 204, NULL, (Bytes){});
}

static bool check_origin(Exchange *exchange) {
    const Strings *origins = &exchange->server->config->cors_origins;
    const char *origin = exchange_header(exchange, "Origin"), *host = exchange->host;
    const char *granted = is_listed(origins, "*")                ? "*"
                          : origin && is_listed(origins, origin) ? origin
                                                                 : NULL;
    if (origins->count && !is_listed(origins, "*"))
        reply_header(exchange, "Vary", "Origin");
    if (granted) {
        reply_header(exchange, "Access-Control-Allow-Origin", "%s", granted);
        reply_header(exchange, "Timing-Allow-Origin", "%s", granted);
        reply_header(exchange, "Access-Control-Expose-Headers",
                     "Server-Timing, Rasterd-Warnings, Rasterd-Camera, Rasterd-Scale, ETag, Retry-After, "
                     "X-Request-Id, Location, Content-Range, Accept-Ranges");
    }
    // A page may show a picture from anywhere, and the browser keeps the bytes from its scripts.
    if (!origin || exchange_method_is(exchange, "GET") || exchange_method_is(exchange, "HEAD"))
        return true;
    if (!granted && !(host && authority_of(origin) && strcasecmp(authority_of(origin), host) == 0))
        return call_fail(&exchange->call, 403,
                         "pages from \"%.200s\" may not call this server; --cors-origin allows one", origin);
    if (exchange_method_is(exchange, "OPTIONS") && exchange_header(exchange, "Access-Control-Request-Method"))
        respond_to_preflight(exchange);
    return !exchange->call.status;
}

static const ApiKey *find_api_key(const Exchange *exchange) {
    const char *given = exchange_header(exchange, "Authorization");
    if (!given || strncasecmp(given, "Bearer ", 7) != 0)
        return NULL;
    given += 7 + strspn(given + 7, " ");
    const Server *server = exchange->server;
    Digest hash = digest_of(given, strlen(given));
    const ApiKey *found = NULL;
    for (size_t i = 0; i < server->api_key_count; i++)
        found =
            CRYPTO_memcmp(&hash, &server->api_keys[i].hash, sizeof hash) == 0 ? &server->api_keys[i] : found;
    return found;
}

// Returns the option's last value, or NULL.
static const char *find_option(const Call *call, const char *name) {
    for (size_t i = call->option_count; i > 0; i--)
        if (strcmp(call->options[i - 1].name, name) == 0)
            return call->options[i - 1].value;
    return NULL;
}

// `name` may be NULL for the default tenant.
static Tenant *find_tenant(const Service *service, const char *name) {
    for (Tenant *tenant = service->tenants; tenant < service->tenants + service->tenant_count; tenant++)
        if (!name || strcmp(tenant_get_label(tenant), name) == 0)
            return tenant;
    return NULL;
}

// `tenant` is NULL if the URL names none that exists, which must look like any wrong signature.
static bool check_signature(Exchange *exchange, const Tenant *tenant, const char *path) {
    static const char *decoy[] = {"decoy"};
    const Call *call = &exchange->call;
    SignedUrl url = {exchange->server->proxy.base_path, path, exchange->target, call->options,
                     call->option_count};
    bool has_keys = tenant && tenant->config->signing_keys.count;
    if (!signature_verify(&url, has_keys ? &tenant->config->signing_keys : &(Strings){decoy, 1, 1},
                          exchange->arena) ||
        !has_keys)
        return call_fail(&exchange->call, 403,
                         "the signature is wrong: it comes last, and is the hex HMAC-SHA256 of the path and "
                         "query before \"&signature=\"");
    const char *expires = find_option(call, "expires");
    if (!expires)
        return true;
    if (!*expires || expires[strspn(expires, "0123456789")])
        return call_fail(&exchange->call, 403, "\"expires\" must be a whole number of Unix seconds");
    exchange->expires = strtod(expires, NULL);
    if (exchange->expires >= MILLISECONDS_FROM)
        return call_fail(&exchange->call, 403,
                         "\"expires\" must be in Unix seconds, and looks like milliseconds");
    return exchange->expires > (double)time(NULL) ||
           call_fail(&exchange->call, 403, "the signature has expired");
}

static bool fail_for_missing_key(Exchange *exchange) {
    reply_header(exchange, "WWW-Authenticate", "Bearer");
    if (strstr(exchange->target, "&amp;signature="))
        return call_fail(&exchange->call, 401,
                         "the URL is still escaped for HTML: it has &amp; in place of &");
    return call_fail(&exchange->call, 401,
                     "this route needs a valid key, sent as \"Authorization: Bearer KEY\"");
}

static bool authenticate(Exchange *exchange, const char *path, Principal *principal) {
    const Server *server = exchange->server;
    Call *call = &exchange->call;
    bool may_be_signed = !strcmp(path, "/v1/render") &&
                         (exchange_method_is(exchange, "GET") || exchange_method_is(exchange, "HEAD"));
    const char *tenant_name = may_be_signed ? find_option(call, "tenant") : NULL;
    Tenant *tenant = find_tenant(server->service, tenant_name);
    const ApiKey *key = find_api_key(exchange);
    exchange->has_api_key = key && (!tenant_name || key->principal.tenant == tenant);
    if (exchange->has_api_key) {
        *principal = key->principal;
    } else {
        if (!server->requires_credentials || strncmp(path, "/v1", 3) != 0)
            tenant = server->service->tenants;
        else if (!may_be_signed || !find_option(call, "signature"))
            return key ? call_fail(call, 403, "the option \"tenant\" does not name the key's tenant")
                       : fail_for_missing_key(exchange);
        else if (!check_signature(exchange, tenant, path))
            return false;
        struct in6_addr address = proxy_get_client_address(&server->proxy, exchange->handle);
        *principal = make_principal(tenant, &address, sizeof address);
    }
    if (may_be_signed) {
        exchange_take_option(exchange, "signature");
        exchange_take_option(exchange, "expires");
        exchange_take_option(exchange, "tenant");
    }
    return true;
}

bool access_admit(Exchange *exchange, const char *path, Principal *principal) {
    return check_host(exchange) && check_origin(exchange) && authenticate(exchange, path, principal);
}

void access_require_owner(Exchange *exchange) {
    if (!exchange->server->on_loopback && !exchange->server->requires_credentials)
        call_fail(
            &exchange->call, 403,
            "a server with no key lists and deletes assets only if it listens on loopback; see --api-key");
}
