#include "server/config/tenants.h"

#include "api/base/text.h"
#include "api/json/json.h"
#include "renderer/base/memo.h"
#include "renderer/base/vec.h"

#include <errno.h>
#include <stdlib.h>

// The flags that a tenant may override. The others bound resources that all tenants share.
static const char *const LIMIT_NAMES[] = {
    "max_store",  "max_job_store", "max_jobs",         "job_timeout",  "job_ttl",      "timeout",
    "max_body",   "max_pixels",    "max_triangles",    "max_objects",  "max_nesting",  "max_views",
    "max_lights", "max_queries",   "max_texture_size", "max_inflated", "fetch_timeout"};

typedef struct TenantReader {
    Arena *arena;
    Problem *problem;
    Memo names, key_owners;
} TenantReader;

static bool read_limit(const TenantReader *reader, TenantConfig *tenant, const cJSON *member,
                       const char *source) {
    Suggestion suggestion = {.typed = member->string};
    suggestion_offer(&suggestion, "keys");
    suggestion_offer(&suggestion, "signing_keys");
    Phrase known_names = {};
    for (size_t i = 0; i < COUNT_OF(LIMIT_NAMES); i++) {
        suggestion_offer(&suggestion, LIMIT_NAMES[i]);
        phrase_add_alternative(&known_names, LIMIT_NAMES[i], i, i + 1 == COUNT_OF(LIMIT_NAMES));
        if (strcmp(member->string, LIMIT_NAMES[i]) != 0)
            continue;
        if (!cJSON_IsNumber(member))
            return problem_set(reader->problem, PROBLEM_INVALID, "%s must be a number", source);
        char flag[32], value[32];
        snprintf(flag, sizeof flag, "--%s", LIMIT_NAMES[i]);
        for (char *underscore; (underscore = strchr(flag, '_'));)
            *underscore = '-';
        snprintf(value, sizeof value, "%.15g", member->valuedouble);
        return config_set_flag(&tenant->config, flag, source, value, reader->arena, reader->problem);
    }
    if (suggestion.nearest)
        return problem_set(reader->problem, PROBLEM_INVALID, "%s is unknown; did you mean \"%s\"?", source,
                           suggestion.nearest);
    return problem_set(reader->problem, PROBLEM_INVALID, "%s is unknown; a tenant's limits are %s", source,
                       known_names.text);
}

static bool read_keys(const TenantReader *reader, const cJSON *array, const char *source, Strings *keys) {
    bool valid = cJSON_IsArray(array);
    size_t count = (size_t)cJSON_GetArraySize(array);
    *keys = (Strings){ARENA_ARRAY(reader->arena, const char *, count), 0, count};
    if (!keys->items)
        return problem_interrupted(reader->problem);
    for (const cJSON *key = array->child; valid && key; key = key->next) {
        valid = cJSON_IsString(key) && *key->valuestring;
        keys->items[keys->count++] = key->valuestring;
    }
    return valid ||
           problem_set(reader->problem, PROBLEM_INVALID, "%s must be an array of non-empty strings", source);
}

static bool read_member(const TenantReader *reader, TenantConfig *tenant, const cJSON *member) {
    Phrase source = {};
    phrase_add(&source, "--tenants: %s of tenant \"%s\"", phrase_quote(member->string).text, tenant->name);
    if (strcmp(member->string, "keys") == 0)
        return read_keys(reader, member, source.text, &tenant->config.api_keys);
    if (strcmp(member->string, "signing_keys") == 0)
        return read_keys(reader, member, source.text, &tenant->config.signing_keys);
    if (strcmp(member->string, "read_all_metrics") != 0)
        return read_limit(reader, tenant, member, source.text);
    tenant->reads_all_metrics = cJSON_IsTrue(member);
    return cJSON_IsBool(member) ||
           problem_set(reader->problem, PROBLEM_INVALID, "%s must be true or false", source.text);
}

// A key that two tenants know would let each act as the other. The message must not quote it.
static bool register_keys(TenantReader *reader, const TenantConfig *tenant, const Strings *keys) {
    for (size_t i = 0; i < keys->count; i++) {
        const void **slot = memo_slot(&reader->key_owners, keys->items[i], strlen(keys->items[i]));
        if (!slot)
            return problem_interrupted(reader->problem);
        const TenantConfig *owner = *slot;
        if (owner && owner != tenant)
            return problem_set(reader->problem, PROBLEM_INVALID,
                               "--tenants: tenants \"%s\" and \"%s\" have a key in common",
                               *owner->name ? owner->name : "default", tenant->name);
        *slot = tenant;
    }
    return true;
}

static bool register_tenant(TenantReader *reader, const TenantConfig *tenant) {
    return register_keys(reader, tenant, &tenant->config.api_keys) &&
           register_keys(reader, tenant, &tenant->config.signing_keys);
}

// Upper case is excluded because some file systems would give "Acme" and "acme" one directory.
static bool check_name(TenantReader *reader, const char *name) {
    size_t length = strlen(name);
    if (!length || length > MAX_TENANT_NAME_LENGTH ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_")])
        return problem_set(reader->problem, PROBLEM_INVALID,
                           "--tenants: the name %s must have 1 to %d characters from a-z, 0-9, - and _",
                           phrase_quote(name).text, MAX_TENANT_NAME_LENGTH);
    if (strcmp(name, "default") == 0)
        return problem_set(
            reader->problem, PROBLEM_INVALID,
            "--tenants: the name \"default\" is reserved for the tenant of --api-key and --signing-key");
    const void **slot = memo_slot(&reader->names, name, length);
    if (!slot || *slot)
        return slot ? problem_set(reader->problem, PROBLEM_INVALID,
                                  "--tenants: tenant \"%s\" is listed twice", name)
                    : problem_interrupted(reader->problem);
    *slot = name;
    return true;
}

static bool read_tenant(TenantReader *reader, const Config *server, const cJSON *object,
                        TenantConfig *tenant) {
    *tenant = (TenantConfig){.name = object->string, .config = *server};
    tenant->config.api_keys = tenant->config.signing_keys = (Strings){};
    if (!check_name(reader, tenant->name))
        return false;
    for (const cJSON *member = cJSON_IsObject(object) ? object->child : NULL; member; member = member->next)
        if (!read_member(reader, tenant, member))
            return false;
    if (!tenant->config.api_keys.count && !tenant->config.signing_keys.count)
        return problem_set(reader->problem, PROBLEM_INVALID,
                           "--tenants: tenant \"%s\" must be an object with \"keys\" or \"signing_keys\"",
                           tenant->name);
    return register_tenant(reader, tenant);
}

static const cJSON *parse_file(const char *path, Arena *arena, Problem *problem) {
    FILE *file = fopen(path, "re");
    if (!file) {
        problem_set(problem, PROBLEM_INVALID, "--tenants: cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    char *text = NULL;
    ssize_t size = getdelim(&text, &(size_t){}, '\0', file);
    fclose(file);
    const cJSON *root = json_parse_in(size > 0 ? (Bytes){(const uint8_t *)text, (size_t)size} : bytes_of(""),
                                      "the file of --tenants", &(TaskContext){.arena = arena}, problem);
    free(text);
    // An empty file must not leave the server open.
    if (root && cJSON_IsObject(root) && root->child && cJSON_GetArraySize(root) <= MAX_TENANTS)
        return root;
    problem_set(problem, PROBLEM_INVALID, "--tenants: %s must hold a JSON object with 1 to %d tenants", path,
                MAX_TENANTS);
    return NULL;
}

TenantConfig *tenants_read(const Config *config, Arena *arena, size_t *count, Problem *problem) {
    const cJSON *root = config->tenants_path ? parse_file(config->tenants_path, arena, problem) : &(cJSON){};
    TenantConfig *tenants =
        root ? ARENA_ARRAY(arena, TenantConfig, 1 + (size_t)cJSON_GetArraySize(root)) : NULL;
    if (!tenants) {
        problem_interrupted(problem);
        return NULL;
    }
    TenantReader reader = {arena, problem, {.arena = arena}, {.arena = arena}};
    tenants[0] = (TenantConfig){.name = "", .config = *config};
    bool valid = register_tenant(&reader, tenants);
    *count = 1;
    for (const cJSON *object = root->child; valid && object; object = object->next)
        valid = read_tenant(&reader, config, object, &tenants[(*count)++]);
    return valid ? tenants : NULL;
}
