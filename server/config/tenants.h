// The file of --tenants: a JSON object that maps each tenant's name to its keys and limits.
#pragma once

#include "server/config/config.h"

enum { MAX_TENANTS = 4096, MAX_TENANT_NAME_LENGTH = 63 };

typedef struct TenantConfig {
    const char *name; // safe in a path, a Redis key and a metric's label; empty for the default tenant
    Config config;    // the server's, with the tenant's own keys and limits
    bool reads_all_metrics;
} TenantConfig;

// Returns the default tenant, followed by those of --tenants, in `arena`. NULL with the problem set.
[[nodiscard]] TenantConfig *tenants_read(const Config *config, Arena *arena, size_t *count, Problem *problem);
