// A query's body is its JSON document, so the model is passed as an asset whose id is the body's cache key. A
// model that the call has already decoded is therefore not decoded again.
#include "server/commands/measure.h"

#include "api/assets/sources.h"

typedef struct BodyAsset {
    Digest id;
    Bytes bytes;
    const Host *host; // serves all other assets
} BodyAsset;

static bool has_asset(void *self, const Digest *id) {
    const BodyAsset *asset = ((const Call *)self)->context;
    return memcmp(id, &asset->id, sizeof *id) == 0 || asset->host->has_asset(self, id);
}

static bool read_asset(void *self, const Digest *id, Arena *arena, Bytes *bytes, Problem *problem) {
    const BodyAsset *asset = ((const Call *)self)->context;
    *bytes = asset->bytes;
    return memcmp(id, &asset->id, sizeof *id) == 0 ||
           asset->host->read_asset(self, id, arena, bytes, problem);
}

const cJSON *measure_model(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    Sources sources = sources_start(request, host, work, &call->response.warnings, &call->problem);
    const Source *source = source_find(&sources, SOURCE_BODY);
    if (!source)
        return NULL;
    BodyAsset asset = {source_digest(source), request_body(request), host};
    Host asset_host = *host;
    asset_host.has_asset = has_asset;
    asset_host.read_asset = read_asset;
    char document[256];
    snprintf(document, sizeof document,
             "{\"scene\": {\"objects\": [{\"model\": \"%s\"}]}, \"queries\": [{\"type\": \"measure\", "
             "\"object\": 1}]}",
             hex_of(&asset.id).text);
    Request query = *request;
    query.body = bytes_of(document);
    query.parts = (Files){.neighbors = request->parts.neighbors};
    Response response = {.warnings = call->response.warnings};
    call->context = &asset;
    bool succeeded = request_query(&query, &asset_host, work, &response, &call->problem);
    call->context = NULL;
    call->response.warnings = response.warnings;
    const cJSON *root = succeeded ? json_parse_in(response.body, "the measures", work, &call->problem) : NULL;
    return cJSON_GetArrayItem(cJSON_GetObjectItemCaseSensitive(root, "results"), 0);
}
