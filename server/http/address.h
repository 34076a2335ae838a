// The socket at --host and --port.
#pragma once

#include "server/config/config.h"

typedef struct Listener {
    int socket;
    bool on_loopback;
    char url[128];
} Listener;

[[nodiscard]] bool address_listen(const Config *config, Listener *listener, Problem *problem);
// A socket connected to the server that listens there, on which each step may take that long; or -1.
[[nodiscard]] int address_connect(const Config *config, int seconds, Problem *problem);
