#include "server/service/service.h"

#include "api/base/clock.h"
#include "server/fetch/fetch.h"

static bool open_tenants(Service *service, Problem *problem) {
    const Config *config = service->config;
    size_t count = 0;
    const TenantConfig *configs = tenants_read(config, service->arena, &count, problem);
    service->tenants = ARENA_ZEROED(service->arena, Tenant, count);
    if (!configs || !service->tenants)
        return problem_interrupted(problem);
    for (size_t i = 0; i < count; i++) {
        Tenant *tenant = &service->tenants[service->tenant_count++];
        *tenant = (Tenant){.name = configs[i].name,
                           .index = i,
                           .config = &configs[i].config,
                           .reads_all_metrics = configs[i].reads_all_metrics};
        StoreConfig assets = {
            .name = "assets",
            .capacity = tenant->config->store_mib * MIB,
            .full_hint = "delete assets, wait for the jobs that name deleted ones, or raise --max-store"};
        if ((config->data_dir || config->s3_url) &&
            !(tenant->assets = tenant_open_store(tenant, "", assets, problem)))
            return false;
    }
    return true;
}

bool service_start(Service *service, const Config *config, Problem *problem) {
    *service =
        (Service){.config = config, .arena = arena_create(NULL), .arbiter.lock = PTHREAD_MUTEX_INITIALIZER};
    if (!service->arena)
        return problem_interrupted(problem);
    if (!fetch_init(config, problem) || !open_tenants(service, problem))
        return false;
    service->memory = memory_create(config->memory_mib * MIB);
    service->cache = service->memory ? cache_create(service->memory, config->cache_mib * MIB) : NULL;
    service->pool = pool_create(config->threads, config->queue);
    return (service->cache && service->pool) ||
           problem_set(problem, PROBLEM_UNAVAILABLE, "cannot start %u workers; see --threads",
                       (unsigned)config->threads);
}

void service_tick(Service *service) {
    double now = clock_seconds();
    pool_tick(service->pool);
    cache_tick(service->cache, now);
    memory_tick(service->memory, now);
}

void service_stop(Service *service) {
    pool_destroy(service->pool);
    cache_destroy(service->cache);
    memory_destroy(service->memory);
    for (size_t i = 0; i < service->tenant_count; i++)
        if (service->tenants[i].assets)
            service->tenants[i].assets->close(service->tenants[i].assets);
    arena_destroy(service->arena);
}
