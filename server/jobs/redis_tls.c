#include "server/jobs/redis_tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

SSL_CTX *redis_tls_create_context(void) {
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        !SSL_CTX_set_default_verify_paths(context)) {
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    return context;
}

int redis_tls_connect(SSL_CTX *context, int socket, const char *host, SSL **session) {
    SSL *ssl = *session = SSL_new(context);
    if (!ssl || !SSL_set_fd(ssl, socket))
        return ENOMEM;
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    // Server Name Indication must not carry an IP address (RFC 6066).
    if (!X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host) &&
        !(SSL_set1_host(ssl, host) && SSL_set_tlsext_host_name(ssl, host)))
        return EINVAL;
    errno = 0;
    if (SSL_connect(ssl) == 1)
        return 0;
    int error = SSL_get_verify_result(ssl) != X509_V_OK ? EKEYREJECTED : errno == EAGAIN ? ETIMEDOUT : EPROTO;
    ERR_clear_error(); // libcurl reads this thread's error queue too
    return error;
}

redisReply *redis_tls_execute(SSL *session, redisReader *reader, Bytes command) {
    void *reply = NULL;
    char buffer[16 << 10];
    size_t size;
    bool is_open = SSL_write_ex(session, command.data, command.size, &size);
    while (is_open && redisReaderGetReply(reader, &reply) == REDIS_OK && !reply)
        is_open = SSL_read_ex(session, buffer, sizeof buffer, &size) &&
                  redisReaderFeed(reader, buffer, size) == REDIS_OK;
    ERR_clear_error();
    return reply;
}
