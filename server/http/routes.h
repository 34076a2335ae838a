// The table of routes.
#pragma once

#include "server/http/exchange.h"

// What a route's procedure spends its time on, which decides the pool that it runs in.
typedef enum RouteCost { COST_NONE, COST_IO, COST_CPU } RouteCost;

typedef struct Route {
    const char *method;                // GET serves HEAD too, unless HEAD has an earlier row
    const char *path;                  // may hold {id}
    void (*begin)(Exchange *exchange); // on the connection thread, so quick; may decide the reply
    Procedure *procedure;              // in a pool, unless `begin` has decided
    RouteCost cost;
} Route;

extern const Route ROUTES[];
extern const size_t ROUTE_COUNT;

// Sets the exchange's route and its call's operand, or fails with 404 or 405.
bool route_find(Exchange *exchange, const char *path);
