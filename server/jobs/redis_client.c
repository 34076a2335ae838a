#include "server/jobs/redis_client.h"

#include "renderer/base/vec.h"
#include "server/jobs/redis_tls.h"
#include "server/runtime/connection_pool.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const struct timeval TIMEOUT = {.tv_sec = 2};

struct RedisClient {
    char *host, *user, *password; // libcurl's; the last two may be NULL
    int port, database;
    SSL_CTX *tls; // NULL for redis://
    ConnectionPool connections;
};

typedef struct RedisConnection {
    redisContext *context;
    SSL *tls; // NULL for redis://
} RedisConnection;

// Before Redis 7, a script's error has the code in the middle.
static int get_reply_error(const redisReply *reply) {
    static const struct {
        const char *code;
        int error;
    } ERRORS[] = {{"NOAUTH", EACCES},   {"WRONGPASS", EACCES}, {"NOPERM", EACCES},    {"ERR AUTH", EACCES},
                  {"OOM", ENOSPC},      {"MISCONF", ENOSPC},   {"LOADING", EBUSY},    {"READONLY", EROFS},
                  {"CROSSSLOT", EXDEV}, {"MOVED", EXDEV},      {"CLUSTERDOWN", EXDEV}};
    if (!reply)
        return errno == EAGAIN || errno == ETIMEDOUT ? ETIMEDOUT : ECONNRESET;
    if (reply->type != REDIS_REPLY_ERROR)
        return reply->type == REDIS_REPLY_NIL ? ENOENT : 0;
    for (size_t i = 0; i < COUNT_OF(ERRORS); i++)
        if (strstr(reply->str, ERRORS[i].code))
            return ERRORS[i].error;
    return EPROTO;
}

// `context` is a RedisConnection, or NULL.
static void close_connection(void *context) {
    RedisConnection *connection = context;
    if (!connection)
        return;
    SSL_free(connection->tls);
    redisFree(connection->context);
    free(connection);
}

static int send_command(RedisConnection *connection, Bytes command, redisReply **reply) {
    errno = 0;
    if (connection->tls)
        *reply = redis_tls_execute(connection->tls, connection->context->reader, command);
    else if (redisAppendFormattedCommand(connection->context, (const char *)command.data, command.size) ==
             REDIS_OK)
        redisGetReply(connection->context, (void **)reply);
    return get_reply_error(*reply);
}

// Runs and frees a `command` whose reply matters only if it is an error. `length` is negative if formatting
// failed.
static int send_setup_command(RedisConnection *connection, char *command, int length) {
    redisReply *reply = NULL;
    int error = length < 0 ? ENOMEM : send_command(connection, (Bytes){(uint8_t *)command, length}, &reply);
    freeReplyObject(reply);
    redisFreeCommand(command);
    return error;
}

// The caller closes *result even on failure.
static int open_connection(const RedisClient *redis, RedisConnection **result) {
    RedisConnection *connection = *result = calloc(1, sizeof *connection);
    if (!connection)
        return ENOMEM;
    redisContext *context = connection->context = redisConnectWithTimeout(redis->host, redis->port, TIMEOUT);
    if (!context || context->err || redisSetTimeout(context, TIMEOUT) != REDIS_OK)
        return context && context->err == REDIS_ERR_IO && errno ? errno : EHOSTUNREACH;
    fcntl(context->fd, F_SETFD, FD_CLOEXEC);
    redisEnableKeepAlive(context); // or a NAT drops an idle connection, and its next command times out
    int error = redis->tls ? redis_tls_connect(redis->tls, context->fd, redis->host, &connection->tls) : 0;
    const char *user = redis->user && *redis->user ? redis->user : "default";
    if (!error && redis->password) {
        char *command = NULL;
        int length = redisFormatCommand(&command, "AUTH %s %s", user, redis->password);
        error = send_setup_command(connection, command, length);
    }
    if (!error && redis->database) {
        char *command = NULL;
        int length = redisFormatCommand(&command, "SELECT %d", redis->database);
        error = send_setup_command(connection, command, length);
    }
    return error;
}

static int send_through_pool(RedisClient *redis, Bytes command, redisReply **reply) {
    void *pooled = NULL;
    int error = connections_take(&redis->connections, &pooled);
    if (error)
        return error;
    RedisConnection *connection = pooled;
    error = connection ? send_command(connection, command, reply) : ECONNRESET;
    // A pooled connection may have outlived its server, or lead to one that a failover has demoted.
    if (error == ECONNRESET || error == EROFS) {
        freeReplyObject(*reply);
        *reply = NULL;
        close_connection(connection);
        error = open_connection(redis, &connection);
        error = error ? error : send_command(connection, command, reply);
    }
    bool is_reusable = *reply && (!error || error == ENOENT);
    if (!is_reusable)
        close_connection(connection);
    connections_return(&redis->connections, is_reusable ? connection : NULL, error == ETIMEDOUT ? error : 0);
    return error;
}

int redis_execute(RedisClient *redis, redisReply **result, const char *format, ...) {
    char *command = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = redisvFormatCommand(&command, format, arguments);
    va_end(arguments);
    redisReply *reply = NULL;
    int error = length < 0 ? ENOMEM : send_through_pool(redis, (Bytes){(uint8_t *)command, length}, &reply);
    redisFreeCommand(command);
    if (result && !error)
        *result = reply;
    else
        freeReplyObject(reply);
    return error;
}

static bool is_tls_url(const char *text) { return strncmp(text, "rediss://", 9) == 0; }

static bool parse_url(RedisClient *redis, const char *text) {
    CURLU *url = curl_url();
    char *port = NULL, *path = NULL;
    bool valid = url && (strncmp(text, "redis://", 8) == 0 || is_tls_url(text)) && !strpbrk(text, "?#") &&
                 !curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) &&
                 !curl_url_get(url, CURLUPART_HOST, &redis->host, 0) &&
                 !curl_url_get(url, CURLUPART_PATH, &path, 0) && strlen(path) < 8 &&
                 !path[1 + strspn(path + 1, "0123456789")];
    if (valid) {
        curl_url_get(url, CURLUPART_USER, &redis->user, CURLU_URLDECODE);
        curl_url_get(url, CURLUPART_PASSWORD, &redis->password, CURLU_URLDECODE);
        redis->port = curl_url_get(url, CURLUPART_PORT, &port, 0) ? 6379 : (int)strtol(port, NULL, 10);
        redis->database = (int)strtol(path + 1, NULL, 10);
        char *bracket = strchr(redis->host, ']'); // of an IPv6 address
        if (bracket) {
            *bracket = '\0';
            memmove(redis->host, redis->host + 1, (size_t)(bracket - redis->host));
        }
    }
    curl_free(port);
    curl_free(path);
    curl_url_cleanup(url);
    return valid;
}

void redis_client_destroy(RedisClient *redis) {
    connections_close(&redis->connections);
    SSL_CTX_free(redis->tls);
    curl_free(redis->host);
    curl_free(redis->user);
    curl_free(redis->password);
    free(redis);
}

RedisClient *redis_client_create(const char *url, Problem *problem) {
    RedisClient *redis = malloc(sizeof *redis);
    if (!redis) {
        problem_interrupted(problem);
        return NULL;
    }
    *redis = (RedisClient){.connections = {.lock = PTHREAD_MUTEX_INITIALIZER, .close = close_connection}};
    if (!parse_url(redis, url))
        problem_set(
            problem, PROBLEM_INVALID,
            "--redis-url takes redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS");
    else if (is_tls_url(url) && !(redis->tls = redis_tls_create_context()))
        problem_interrupted(problem);
    else
        return redis;
    redis_client_destroy(redis);
    return NULL;
}
