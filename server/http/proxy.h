// What a reverse proxy changes: the client's address (--trusted-proxy) and the path (--base-path).
#pragma once

#include "server/config/config.h"

#include <microhttpd.h>
#include <netinet/in.h>

// IPv4 is mapped into IPv6.
typedef struct Subnet {
    struct in6_addr address;
    unsigned prefix_length;
} Subnet;

typedef struct ProxyConfig {
    const Subnet *trusted_subnets;
    size_t trusted_count;
    const char *base_path; // empty, or with a slash at its start and none at its end
} ProxyConfig;

// The result points into `arena`.
[[nodiscard]] bool proxy_read_config(const Config *config, Arena *arena, ProxyConfig *proxy,
                                     Problem *problem);

// Returns the peer's address, or for a trusted peer the last untrusted one in X-Forwarded-For. An IPv6
// address is reduced to its /64 network, since one host may use all of that.
struct in6_addr proxy_get_client_address(const ProxyConfig *proxy, struct MHD_Connection *handle);
// A proxy may or may not have removed the base path. Returns what follows it in `path`, or else all of
// `path`.
const char *proxy_strip_base_path(const ProxyConfig *proxy, const char *path);
