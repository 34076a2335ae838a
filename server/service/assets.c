#include "server/service/assets.h"

#include "api/base/stopwatch.h"
#include "api/base/text.h"
#include "api/json/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { PAGE = 100, MAX_PAGE_SIZE = 1000, MAX_TTL = 1000000000 };

static bool fail_for_option(Call *call, const Option *option, const char *known) {
    return call_fail(call, 422, "there is no option %s here; this route takes %s",
                     phrase_quote(option->name).text, known);
}

static bool read_whole_number(Call *call, const Option *option, int max, double *number) {
    *number = strtod(option->value, NULL);
    if (*number >= 1 && *number <= max && !option->value[strspn(option->value, "0123456789")])
        return true;
    return call_fail(call, 422, "%s must be a whole number from 1 to %d, not %s", option->name, max,
                     phrase_quote(option->value).text);
}

static bool describe(Call *call, Bytes bytes, const Digest *id, const Host *host, const TaskContext *work) {
    Request request = {.body = bytes, .body_digest = id};
    return request_describe_asset(&request, host, work, &call->response, &call->problem);
}

static bool read_ttl(Call *call, const Request *request, double *ttl) {
    *ttl = INFINITY;
    for (const Option *option = request->options; option < request->options + request->option_count; option++)
        if (!(strcmp(option->name, "ttl") == 0 ? read_whole_number(call, option, MAX_TTL, ttl)
                                               : fail_for_option(call, option, "ttl")))
            return false;
    return true;
}

bool assets_upload(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    double ttl;
    if (!read_ttl(call, request, &ttl))
        return false;
    if (request->parts.count > 1)
        return call_fail(call, 422,
                         "an asset is one file, and this body has %zu; send a model's files in a zip",
                         request->parts.count);
    Bytes bytes = request->parts.count ? request->parts.items[0].bytes : request->body;
    Digest id;
    Stopwatch stopwatch = stopwatch_start();
    if (!digest_as_id(bytes, work, &id))
        return problem_interrupted(&call->problem);
    stopwatch_lap(&stopwatch, &call->response.timings.load);
    if (!describe(call, bytes, &id, host, work))
        return false;
    Store *store = call->tenant->assets;
    int error = store->put(store, &id, bytes, ttl, work);
    return !error || call_fail_in_store(call, call->tenant->assets, error);
}

// Ends a call on the asset that the operand names, given the store's verdict.
static bool check_asset_error(Call *call, int error) {
    if (error == ENOENT)
        return call_fail(call, 404, "no asset has the id %s", phrase_quote(call->operand).text);
    return !error || call_fail_in_store(call, call->tenant->assets, error);
}

bool assets_check(Call *call, const Request *, const Host *, const TaskContext *work) {
    Store *store = call->tenant->assets;
    Digest id;
    return check_asset_error(call, hex_parse(call->operand, &id) ? store->find(store, &id, work, &(Blob){})
                                                                 : ENOENT);
}

// Reads and describes the asset that the operand names. A damaged one fails with `damaged_status`.
static bool describe_stored(Call *call, unsigned damaged_status, const Host *host, const TaskContext *work,
                            Digest *id, Bytes *bytes) {
    Store *store = call->tenant->assets;
    int error = hex_parse(call->operand, id) ? store->find(store, id, work, &(Blob){}) : ENOENT;
    error = error ? error : tenant_read_asset(call->tenant, id, work, bytes);
    if (error == STORE_DAMAGED)
        return call_fail_for_damaged_asset(call, damaged_status, id);
    return check_asset_error(call, error) && describe(call, *bytes, id, host, work);
}

bool assets_describe(Call *call, const Request *, const Host *host, const TaskContext *work) {
    return describe_stored(call, 500, host, work, &(Digest){}, &(Bytes){});
}

// Clients respond to a 404 by uploading the file, which also repairs a damaged asset.
bool assets_keep(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    Store *store = call->tenant->assets;
    Digest id;
    Bytes bytes = {};
    double ttl;
    return read_ttl(call, request, &ttl) && describe_stored(call, 404, host, work, &id, &bytes) &&
           check_asset_error(call, store->extend(store, &id, bytes, ttl, work));
}

bool assets_delete(Call *call, const Request *, const Host *, const TaskContext *work) {
    Store *store = call->tenant->assets;
    Digest id;
    if (!check_asset_error(call, hex_parse(call->operand, &id) ? store->remove(store, &id, work) : ENOENT))
        return false;
    call->status = 204;
    return true;
}

static void write_page(Writer *out, const Blob *assets, size_t count, bool more) {
    write_text(out, "{\"assets\":[");
    for (const Blob *asset = assets; asset < assets + count; asset++) {
        write_text(out,
                   "%s{\"id\":\"%s\",\"size\":%" PRIu64 ",\"age\":%.0f,\"ttl\":", asset == assets ? "" : ",",
                   hex_of(&asset->id).text, asset->size, floor(asset->age));
        write_number(out, ceil(asset->ttl));
        write_text(out, "}");
    }
    write_text(out, "],\"next\":");
    write_string(out, more ? hex_of(&assets[count - 1].id).text : NULL);
    write_text(out, "}\n");
}

bool assets_list(Call *call, const Request *request, const Host *, const TaskContext *work) {
    double limit = PAGE;
    Digest cursor;
    const Digest *after = NULL;
    for (const Option *option = request->options; option < request->options + request->option_count;
         option++) {
        if (strcmp(option->name, "limit") == 0)
            read_whole_number(call, option, MAX_PAGE_SIZE, &limit);
        else if (strcmp(option->name, "after") != 0)
            fail_for_option(call, option, "limit and after");
        else if (hex_parse(option->value, &cursor))
            after = &cursor;
        else
            call_fail(call, 422, "after must be an asset id: the \"next\" of the page before");
    }
    if (call->status)
        return false;
    size_t page = (size_t)limit, count = page + 1; // one more tells whether this page is the last
    Blob *assets = ARENA_ARRAY(work->arena, Blob, count);
    Store *store = call->tenant->assets;
    int error = assets ? store->list(store, after, work, assets, &count) : ENOMEM;
    if (error)
        return call_fail_in_store(call, call->tenant->assets, error);
    Writer out = {.arena = work->arena};
    write_page(&out, assets, count > page ? page : count, count > page);
    return respond_with_json(&call->response, &out, &call->problem);
}
