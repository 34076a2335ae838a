#include "server/service/tenant.h"

#include "api/base/text.h"
#include "server/runtime/log.h"

// The default tenant's data lies at the top, so its prefix is empty.
static Phrase get_prefix(const Tenant *tenant) {
    Phrase prefix = {};
    if (*tenant->name)
        phrase_add(&prefix, "tenants/%s/", tenant->name);
    return prefix;
}

void tenant_get_path(const Tenant *tenant, const char *subdirectory, char path[static PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s%s", tenant->config->data_dir, get_prefix(tenant).text, subdirectory);
}

Store *tenant_open_store(const Tenant *tenant, const char *subdirectory, StoreConfig config,
                         Problem *problem) {
    if (tenant->config->s3_url)
        return store_open_s3(tenant->config->s3_url, get_prefix(tenant).text, config, problem);
    char path[PATH_MAX];
    tenant_get_path(tenant, subdirectory, path);
    return store_open_disk(path, config, problem);
}

// A job's whole id is a credential on a server without keys, so only a prefix of it is logged.
void tenant_report_damage(Tenant *tenant, const char *subject, const Digest *id) {
    tenant->damage_count++;
    log_event("stored data is damaged: %s %.*s of tenant %s", subject,
              strcmp(subject, "asset") == 0 ? 64 : 24, hex_of(id).text, tenant_get_label(tenant));
}

int tenant_read_asset(Tenant *tenant, const Digest *id, const TaskContext *work, Bytes *bytes) {
    int error = tenant->assets->read(tenant->assets, id, work, bytes);
    Digest actual;
    if (error || !digest_as_id(*bytes, work, &actual))
        return error ? error : ECANCELED;
    if (memcmp(&actual, id, sizeof actual) == 0)
        return 0;
    tenant_report_damage(tenant, "asset", id);
    return STORE_DAMAGED;
}
