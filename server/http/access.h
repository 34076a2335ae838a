// Who may ask: hosts, origins, keys and signatures.
#pragma once

#include "server/http/exchange.h"

// Validates the access flags, and sets the server's keys and its proxy configuration. The service must have
// started.
[[nodiscard]] bool access_configure(Server *server, Problem *problem);

// Adds the CORS headers and identifies the caller. Returns false if that decides the response, which is then
// an error or a preflight's.
[[nodiscard]] bool access_admit(Exchange *exchange, const char *path, Principal *principal);
// Refuses the exchange on a server whose callers are neither known by a key nor on this machine.
void access_require_owner(Exchange *exchange);
