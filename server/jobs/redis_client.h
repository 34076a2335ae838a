// A thread-safe Redis client with a connection pool.
#pragma once

#include "api/base/problem.h"

#include <hiredis/hiredis.h>

typedef struct RedisClient RedisClient;

// Parses the value of --redis-url, and opens no connection yet. Returns NULL with the problem set.
[[nodiscard]] RedisClient *redis_client_create(const char *url, Problem *problem);
void redis_client_destroy(RedisClient *redis);

// Runs a command in hiredis's format. Returns 0 or an errno, which is ENOENT for a nil reply. On success, a
// non-NULL `result` receives the reply, which the caller frees.
[[nodiscard]] int redis_execute(RedisClient *redis, redisReply **result, const char *format, ...);
