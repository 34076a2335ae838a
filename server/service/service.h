// What all requests of one process share, whether they come over HTTP, from the command line or from the
// library.
#pragma once

#include "server/runtime/cache.h"
#include "server/runtime/memory_arbiter.h"
#include "server/runtime/pool.h"
#include "server/service/tenant.h"

typedef struct Service {
    const Config *config;
    Arena *arena; // holds the tenants
    Memory *memory;
    MemoryArbiter arbiter;
    Cache *cache;
    Pool *pool;
    Tenant *tenants; // the default tenant is first
    size_t tenant_count;
} Service;

// The service must be stopped even if this fails.
[[nodiscard]] bool service_start(Service *service, const Config *config, Problem *problem);
// To be called every POOL_TICK_MS.
void service_tick(Service *service);
void service_stop(Service *service);
