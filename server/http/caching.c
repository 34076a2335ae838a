// An ETag is "HASH-SIZE". libmicrohttpd gives every 304 a Content-Length, which must be that of the full
// response, so a 304 without a render takes the size from the client's tag.
#include "server/http/caching.h"

#include "server/http/accept.h"
#include "server/http/reply.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

// Seconds. A stored model never changes, but it may be deleted; a fetched one may change at any time.
enum { STORED_MAX_AGE = 86400, FETCHED_MAX_AGE = 300 };

static bool has_url_option(const Call *call) {
    for (size_t i = 0; i < call->option_count; i++)
        if (strstr(call->options[i].value, "://"))
            return true;
    return false;
}

// Every id among the options, also inside JSON, must still be stored, or the request would fail.
static bool find_named_assets(Call *call) {
    static const char HEX_DIGITS[] = "0123456789abcdefABCDEF";
    for (size_t i = 0; i < call->option_count; i++)
        for (const char *text = call->options[i].value; *(text += strcspn(text, HEX_DIGITS));) {
            size_t length = strspn(text, HEX_DIGITS);
            Hex hex;
            Digest id;
            snprintf(hex.text, sizeof hex.text, "%.64s", text);
            if (length == sizeof hex.text - 1 && hex_parse(hex.text, &id) && !call_find_asset(call, &id))
                return false;
            text += length;
        }
    return true;
}

static void hash_text(Digest *hash, const char *text) {
    Digest pair[2] = {*hash, digest_of(text, strlen(text))};
    *hash = digest_of(pair, sizeof pair);
}

// The same version draws the same bytes from the same options, on any replica.
static Digest hash_request(const Call *call) {
    Digest hash = {};
    hash_text(&hash, RASTERD_VERSION);
    hash_text(&hash, call->preferred_format ? call->preferred_format : "");
    for (size_t i = 0; i < call->option_count; i++) {
        hash_text(&hash, call->options[i].name);
        hash_text(&hash, call->options[i].value);
    }
    return hash;
}

static void set_etag(Exchange *exchange, Digest hash, size_t size) {
    snprintf(exchange->etag, sizeof exchange->etag, "\"%s-%zu\"", hex_of(&hash).text, size);
}

// Returns the size in the client's tag with this hash, or 0 if it has none.
static size_t find_cached_size(const Exchange *exchange, const Digest *hash) {
    const char *tags = exchange_header(exchange, "If-None-Match");
    Hex hex = hex_of(hash);
    const char *tag = tags ? strstr(tags, hex.text) : NULL, *suffix = tag ? tag + strlen(hex.text) : "";
    size_t digit_count = *suffix == '-' ? strspn(suffix + 1, "0123456789") : 0;
    // Only what set_etag writes is accepted, so that the tag then matches.
    bool is_well_formed = digit_count && digit_count < 16 && suffix[1] != '0' &&
                          suffix[1 + digit_count] == '"' && tag > tags && tag[-1] == '"';
    return is_well_formed ? strtoull(suffix + 1, NULL, 10) : 0;
}

static bool matches_etag(const char *tags, const char *etag, bool allows_weak) {
    const char *match = strstr(tags, etag);
    return strcmp(tags, "*") == 0 || (match && (allows_weak || match == tags || match[-1] != '/'));
}

bool caching_check_preconditions(Exchange *exchange, size_t size) {
    const char *required = exchange_header(exchange, "If-Match"),
               *known = exchange_header(exchange, "If-None-Match");
    if (required && !matches_etag(required, exchange->etag, false))
        return call_fail(&exchange->call, 412, "If-Match does not name the ETag, which is %s",
                         exchange->etag);
    if (!known || !matches_etag(known, exchange->etag, true))
        return true;
    reply_without_body(exchange, 304, NULL, size);
    return false;
}

void caching_begin_render(Exchange *exchange) {
    accept_begin(exchange);
    exchange->cache_policy = CACHE_UNTIL_EXPIRY;
}

bool caching_render(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    Exchange *exchange = (Exchange *)call;
    Digest hash = hash_request(call);
    bool is_fetched = has_url_option(call);
    size_t size = is_fetched ? 0 : find_cached_size(exchange, &hash);
    if (!size || !find_named_assets(call)) {
        if (call->status || !call_render(call, request, host, work))
            return false;
        size = call->response.body.size;
        hash = is_fetched ? digest_of(call->response.body.data, size) : hash;
    }
    set_etag(exchange, hash, size);
    return caching_check_preconditions(exchange, size) || call->status == 304;
}

void caching_reply_with(Exchange *exchange, const char *media_type, Bytes body) {
    exchange->cache_policy = CACHE_REVALIDATE;
    set_etag(exchange, digest_of(body.data, body.size), body.size);
    if (caching_check_preconditions(exchange, body.size))
        reply_with(exchange, 200, media_type, body);
}

void caching_add_headers(Exchange *exchange) {
    const Call *call = &exchange->call;
    if (exchange->cache_policy == CACHE_NEVER || call->status >= 400) {
        reply_header(exchange, "Cache-Control", "no-store");
        return;
    }
    reply_header(exchange, "ETag", "%s", exchange->etag);
    if (exchange->cache_policy != CACHE_UNTIL_EXPIRY) {
        reply_header(exchange, "Cache-Control", "%sno-cache",
                     exchange->cache_policy == CACHE_REVALIDATE_PRIVATE ? "private, " : "");
        return;
    }
    double lifetime =
        fmin(call->min_asset_ttl, exchange->expires ? exchange->expires - (double)time(NULL) : INFINITY);
    double max_age = fmax(fmin(has_url_option(call) ? FETCHED_MAX_AGE : STORED_MAX_AGE, lifetime), 0);
    // A shared cache must not give to everyone what a key has let in.
    const char *audience = exchange_header(exchange, "Authorization") ? "private" : "public";
    // Without must-revalidate, a cache that cannot reach us may serve an image past the end of its lifetime.
    reply_header(exchange, "Cache-Control", "%s, %smax-age=%.0f", audience,
                 isfinite(lifetime) ? "must-revalidate, " : "", floor(max_age));
}
