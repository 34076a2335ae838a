#include "server/commands/commands.h"

#include "server/http/address.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 5 };

bool command_health(const Config *config, Problem *problem) {
    static const char REQUEST[] = "GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
    static const char HEALTHY[] = "HTTP/1.1 200";
    int socket = address_connect(config, PATIENCE_SECONDS, problem);
    if (socket < 0)
        return false;
    char response[512] = "";
    bool healthy = send(socket, REQUEST, strlen(REQUEST), MSG_NOSIGNAL) > 0 &&
                   recv(socket, response, sizeof response - 1, MSG_WAITALL) > 0 &&
                   strncmp(response, HEALTHY, strlen(HEALTHY)) == 0;
    close(socket);
    return healthy || problem_set(problem, PROBLEM_UNAVAILABLE, "the server on port %u is not healthy",
                                  (unsigned)config->port);
}
