#include "server/http/proxy.h"

#include "api/base/text.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <strings.h>

enum { IPV4_PREFIX_LENGTH = 96, IPV6_BITS = 128 };

static struct in6_addr map_ipv4(struct in_addr address) {
    struct in6_addr mapped = {.s6_addr = {[10] = 0xFF, 0xFF}};
    memcpy(mapped.s6_addr + IPV4_PREFIX_LENGTH / 8, &address, sizeof address);
    return mapped;
}

static bool parse_address(const char *text, size_t length, struct in6_addr *address) {
    char copy[INET6_ADDRSTRLEN];
    if (length >= sizeof copy)
        return false;
    snprintf(copy, sizeof copy, "%.*s", (int)length, text);
    struct in_addr ipv4;
    if (inet_pton(AF_INET, copy, &ipv4) != 1)
        return inet_pton(AF_INET6, copy, address) == 1;
    *address = map_ipv4(ipv4);
    return true;
}

static bool parse_subnet(const char *text, Subnet *subnet) {
    const char *slash = strchrnul(text, '/');
    size_t digit_count = *slash ? strspn(slash + 1, "0123456789") : 0;
    subnet->prefix_length =
        *slash ? strtoul(slash + 1, NULL, 10) + (strchr(text, ':') ? 0 : IPV4_PREFIX_LENGTH) : IPV6_BITS;
    return parse_address(text, (size_t)(slash - text), &subnet->address) &&
           subnet->prefix_length <= IPV6_BITS &&
           (!*slash || (digit_count >= 1 && digit_count <= 3 && !slash[1 + digit_count]));
}

static bool read_base_path(const char *text, Arena *arena, ProxyConfig *proxy, Problem *problem) {
    static const char ALLOWED[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_./";
    size_t length = strlen(text);
    proxy->base_path = arena_printf(arena, "%.*s", (int)(length - (length && text[length - 1] == '/')), text);
    if (!proxy->base_path)
        return problem_interrupted(problem);
    // Under /v1, a path that the proxy has stripped could not be told from one that it has not.
    bool is_ambiguous = strncmp(text, "/v1", 3) == 0 && (!text[3] || text[3] == '/');
    return !length ||
           (*text == '/' && length < 256 && !text[strspn(text, ALLOWED)] && !strstr(text, "//") &&
            !strstr(text, "/.") && !is_ambiguous) ||
           problem_set(problem, PROBLEM_INVALID,
                       "--base-path takes a path such as /render, of letters, digits and -_./ and not under "
                       "/v1; got %s",
                       phrase_quote(text).text);
}

bool proxy_read_config(const Config *config, Arena *arena, ProxyConfig *proxy, Problem *problem) {
    const Strings *texts = &config->trusted_proxies;
    Subnet *subnets = ARENA_ARRAY(arena, Subnet, texts->count);
    if (!subnets)
        return problem_interrupted(problem);
    for (size_t i = 0; i < texts->count; i++)
        if (!parse_subnet(texts->items[i], &subnets[i]))
            return problem_set(problem, PROBLEM_INVALID,
                               "--trusted-proxy takes an address or a CIDR such as 10.0.0.0/8; got %s",
                               phrase_quote(texts->items[i]).text);
    *proxy = (ProxyConfig){.trusted_subnets = subnets, .trusted_count = texts->count};
    return read_base_path(config->base_path ? config->base_path : "", arena, proxy, problem);
}

static bool is_trusted(const ProxyConfig *proxy, const struct in6_addr *address) {
    for (size_t i = 0; i < proxy->trusted_count; i++) {
        const uint8_t *network = proxy->trusted_subnets[i].address.s6_addr;
        unsigned byte_count = proxy->trusted_subnets[i].prefix_length / 8,
                 bit_count = proxy->trusted_subnets[i].prefix_length % 8;
        if (memcmp(network, address->s6_addr, byte_count) == 0 &&
            (!bit_count || (network[byte_count] ^ address->s6_addr[byte_count]) >> (8 - bit_count) == 0))
            return true;
    }
    return false;
}

typedef struct ForwardedChain {
    const ProxyConfig *proxy;
    struct in6_addr peer, client;
    size_t hop_count;
} ForwardedChain;

// Some balancers append a port: 192.0.2.1:4711, [2001:db8::1]:4711.
static bool parse_hop(const char *text, size_t length, struct in6_addr *address) {
    if (*text == '[')
        return parse_address(text + 1, strcspn(text + 1, "]"), address);
    return parse_address(text, length, address) || parse_address(text, strcspn(text, ":"), address);
}

// Each proxy appends its own peer, so all that precedes the last untrusted hop may be forged.
static enum MHD_Result read_hops(void *context, enum MHD_ValueKind, const char *name, const char *value) {
    ForwardedChain *chain = context;
    if (strcasecmp(name, "X-Forwarded-For") != 0)
        return MHD_YES;
    for (size_t length; (length = strcspn(value += strspn(value, ", \t"), ", \t")); value += length) {
        struct in6_addr hop;
        if (!parse_hop(value, length, &hop))
            chain->client = chain->peer;
        else if (!chain->hop_count || !is_trusted(chain->proxy, &hop))
            chain->client = hop;
        chain->hop_count++;
    }
    return MHD_YES;
}

struct in6_addr proxy_get_client_address(const ProxyConfig *proxy, struct MHD_Connection *handle) {
    const struct sockaddr *peer =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    ForwardedChain chain = {.proxy = proxy};
    chain.client = chain.peer = peer->sa_family == AF_INET6
                                    ? ((const struct sockaddr_in6 *)peer)->sin6_addr
                                    : map_ipv4(((const struct sockaddr_in *)peer)->sin_addr);
    if (is_trusted(proxy, &chain.peer))
        MHD_get_connection_values(handle, MHD_HEADER_KIND, read_hops, &chain);
    if (!IN6_IS_ADDR_V4MAPPED(&chain.client))
        memset(chain.client.s6_addr + 8, 0, 8);
    return chain.client;
}

const char *proxy_strip_base_path(const ProxyConfig *proxy, const char *path) {
    size_t length = strlen(proxy->base_path);
    return strncmp(path, proxy->base_path, length) == 0 && strchr("/?", path[length]) ? path + length : path;
}
