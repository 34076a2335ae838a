#include "server/http/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

// NULL with the problem set.
static struct addrinfo *resolve(const Config *config, Problem *problem) {
    char port[8];
    snprintf(port, sizeof port, "%u", (unsigned)config->port);
    struct addrinfo *found = NULL;
    int error = getaddrinfo(config->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (error)
        problem_set(problem, PROBLEM_INVALID, "--host \"%s\": %s", config->host, gai_strerror(error));
    return error ? NULL : found;
}

static bool describe(Listener *listener) {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = {};
    socklen_t size = sizeof address;
    char host[64], port[8];
    if (getsockname(listener->socket, &address.any, &size) != 0 ||
        getnameinfo(&address.any, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV))
        return false;
    bool v6 = address.any.sa_family == AF_INET6;
    listener->on_loopback =
        v6 ? !strcmp(host, "::1") || !strncmp(host, "::ffff:127.", 11) : !strncmp(host, "127.", 4);
    snprintf(listener->url, sizeof listener->url, v6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
    return true;
}

bool address_listen(const Config *config, Listener *listener, Problem *problem) {
    struct addrinfo *address = resolve(config, problem);
    if (!address)
        return false;
    int fd = listener->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listening = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                     bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
                     describe(listener);
    if (!listening)
        problem_set(problem, PROBLEM_UNAVAILABLE, "cannot listen on %s port %u: %s; see --host and --port",
                    config->host, (unsigned)config->port, strerror(errno));
    if (!listening && fd >= 0)
        close(fd);
    freeaddrinfo(address);
    return listening;
}

// Linux takes a connection to 0.0.0.0 or :: for one to loopback.
int address_connect(const Config *config, int seconds, Problem *problem) {
    struct addrinfo *address = resolve(config, problem);
    if (!address)
        return -1;
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval limit = {.tv_sec = seconds};
    bool connected = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
                     setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0 &&
                     connect(fd, address->ai_addr, address->ai_addrlen) == 0;
    if (!connected)
        problem_set(problem, PROBLEM_UNAVAILABLE, "no server answers on %s port %u: %s", config->host,
                    (unsigned)config->port, strerror(errno));
    if (!connected && fd >= 0)
        close(fd);
    freeaddrinfo(address);
    return connected ? fd : -1;
}
