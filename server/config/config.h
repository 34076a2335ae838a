// The flags. One table gives the command line, the environment variables, --help and the man page.
#pragma once

#include "api/base/limits.h"
#include "api/base/problem.h"

#include <stdio.h>

#define RASTERD_VERSION "0.2.0"

enum { MIB = 1 << 20 };

typedef struct Strings {
    const char **items;
    size_t count, capacity;
} Strings;

// Each value is one bit, so that a mask can hold several.
typedef enum RunMode { RUN_SERVER = 1, RUN_RENDER = 2, RUN_INSPECT = 4, RUN_LIBRARY = 8 } RunMode;

typedef struct Config {
    RunMode run_mode;
    const char *host, *data_dir, *redis_url, *s3_url, *output;
    const char *tenants_path, *base_path;
    uint64_t port, threads, queue, connections, jobs;
    uint64_t memory_mib, cache_mib, body_mib, store_mib, job_store_mib;
    double timeout, client_timeout, keep_alive, fetch_timeout, drain_delay; // seconds
    double job_timeout, job_ttl, job_lease;                                 // seconds
    Isa isa;
    Limits limits;
    Strings api_keys, signing_keys, allowed_hosts, cors_origins, allowed_urls, trusted_proxies;
    bool help, version, force, update;
    Strings operands; // the arguments that are not flags
} Config;

// The command line wins over the environment, and that over the defaults. `arguments` ends with NULL, and the
// strings that are kept live in the arena.
[[nodiscard]] bool config_read(Config *config, const char *const *arguments, Arena *arena, Problem *problem);
// Takes only the flags for drawing, reads no variable, and has no default for the data folder or the
// converter. 0 threads leaves the default.
[[nodiscard]] bool config_read_for_library(Config *config, unsigned threads, const char *const *flags,
                                           Arena *arena, Problem *problem);
// Sets the existing flag `flag_name`, such as "--max-store". An error message calls it `source`.
[[nodiscard]] bool config_set_flag(Config *config, const char *flag_name, const char *source,
                                   const char *value, Arena *arena, Problem *problem);
// Prints the flags that any RunMode in `run_mode_mask` takes.
void config_print_flags(FILE *stream, unsigned run_mode_mask);
