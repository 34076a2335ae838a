// The unit of isolation. A tenant has its own assets, jobs, cache entries, keys, limits and metrics.
#pragma once

#include "server/config/tenants.h"
#include "server/runtime/client.h"
#include "server/store/store.h"

#include <limits.h>
#include <stdatomic.h>

typedef struct Tenant {
    const char *name; // empty for the default tenant
    size_t index;     // in Service.tenants; 0 for the default tenant
    const Config *config;
    bool reads_all_metrics;
    Store *assets; // NULL for a library that has neither --data-dir nor --s3-url
    atomic_uint_least64_t damage_count, worker_microseconds;
} Tenant;

// On whose behalf a call runs.
typedef struct Principal {
    Tenant *tenant;
    ClientId client;
} Principal;

static inline const char *tenant_get_label(const Tenant *tenant) {
    return *tenant->name ? tenant->name : "default";
}

// Writes the path of the tenant's `subdirectory`, which may be empty, under --data-dir.
void tenant_get_path(const Tenant *tenant, const char *subdirectory, char path[static PATH_MAX]);
// Opens a store under --s3-url, or else in the tenant's `subdirectory`. Returns NULL with the problem set.
[[nodiscard]] Store *tenant_open_store(const Tenant *tenant, const char *subdirectory, StoreConfig config,
                                       Problem *problem);

// Logs and counts stored data that failed verification. `subject` is a noun such as "asset".
void tenant_report_damage(Tenant *tenant, const char *subject, const Digest *id);
// Like Store.read, but returns STORE_DAMAGED, and reports that, unless `id` is the SHA-256 of the bytes.
[[nodiscard]] int tenant_read_asset(Tenant *tenant, const Digest *id, const TaskContext *work, Bytes *bytes);
