// Picks a picture's format by the Accept header (RFC 9110, section 12.5.1).
#pragma once

#include "server/http/exchange.h"

// Sets the call's preferred format, and says that the reply varies with it.
void accept_begin(Exchange *exchange);
