#include "server/http/site.h"

#include "api/fields/schema.h"
#include "api/scene/tables/tables.h"
#include "server/http/caching.h"
#include "server/http/embedded.h"
#include "server/http/reply.h"
#include "server/http/routes.h"

static const char EXAMPLES[] = "docs/examples/";

// A route's file, or the folder in which its operand names one.
static const Option SOURCES[] = {
    {"/", "web/index.html"},
    {"/reference", "web/reference.html"},
    {"/playground/{id}", "web/playground/"},
    {"/client/rasterd.js", "web/client/rasterd.js"},
    {"/examples/{id}", EXAMPLES},
    {"/openapi.yaml", "openapi.yaml"},
    {"/openapi.json", "web/openapi.json"},
};

static const Option MEDIA_TYPES[] = {
    {".html", "text/html; charset=utf-8"}, {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},   {".svg", "image/svg+xml"},
    {".json", "application/json"},         {".yaml", "application/yaml"},
};

static const char POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

static const char *look_up(const Option *pairs, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(pairs[i].name, name) == 0)
            return pairs[i].value;
    return NULL;
}

// What follows the prefix in the file's path, or NULL if that starts otherwise.
static const char *path_after(const EmbeddedFile *file, const char *prefix) {
    return strncmp(file->path, prefix, strlen(prefix)) == 0 ? file->path + strlen(prefix) : NULL;
}

void site_get_file(Exchange *exchange) {
    const char *source = look_up(SOURCES, COUNT_OF(SOURCES), exchange->route->path);
    for (const EmbeddedFile *file = EMBEDDED_FILES; file->path; file++) {
        const char *name = path_after(file, source);
        if (name && strcmp(name, exchange->call.operand) == 0) {
            reply_header(exchange, "Content-Security-Policy", "%s", POLICY);
            caching_reply_with(exchange,
                               look_up(MEDIA_TYPES, COUNT_OF(MEDIA_TYPES), strrchr(file->path, '.')),
                               file->content);
            return;
        }
    }
    call_fail(&exchange->call, 404, "there is no file %s here", phrase_quote(exchange->call.operand).text);
}

static void share_with_any_origin(Exchange *exchange) {
    static const char HEADER[] = "Access-Control-Allow-Origin";
    if (!look_up(exchange->headers, exchange->header_count, HEADER))
        reply_header(exchange, HEADER, "*");
}

void site_get_shared_file(Exchange *exchange) {
    share_with_any_origin(exchange);
    site_get_file(exchange);
}

static void reply_with_written(Exchange *exchange, const char *media_type, const Writer *out) {
    if (out->failed)
        call_fail(&exchange->call, 503, "the server is out of memory");
    else
        caching_reply_with(exchange, media_type, writer_bytes(out));
}

void site_list_examples(Exchange *exchange) {
    Writer out = {.arena = exchange->arena};
    write_text(&out, "[");
    size_t count = 0;
    for (const EmbeddedFile *file = EMBEDDED_FILES; file->path; file++) {
        const char *name = path_after(file, EXAMPLES);
        if (name) {
            write_text(&out, "%s", count++ ? ", " : "");
            write_string(&out, name);
        }
    }
    write_text(&out, "]\n");
    reply_with_written(exchange, "application/json", &out);
}

void site_get_schema(Exchange *exchange) {
    Writer out = {.arena = exchange->arena};
    schema_write_json(&out, &scene_table);
    share_with_any_origin(exchange);
    reply_with_written(exchange, "application/schema+json", &out);
}
