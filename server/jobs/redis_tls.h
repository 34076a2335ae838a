// TLS for a blocking hiredis connection, which hiredis 0.14 lacks. The commands and replies still pass
// through hiredis's formatter and reader.
#pragma once

#include "renderer/base/bytes.h"

#include <hiredis/hiredis.h>
#include <openssl/ssl.h>

// Returns a client context that trusts the system's certificates, or those of SSL_CERT_FILE and SSL_CERT_DIR;
// NULL on allocation failure.
[[nodiscard]] SSL_CTX *redis_tls_create_context(void);

// Performs the handshake on `socket`, and verifies that the certificate is for `host`, a name or an IP
// address. Returns 0 or an errno, which is EKEYREJECTED if verification fails. The caller frees *session in
// either case.
[[nodiscard]] int redis_tls_connect(SSL_CTX *context, int socket, const char *host, SSL **session);

// Sends a formatted `command` and reads one reply. Returns NULL on failure, with errno EAGAIN after a
// timeout.
[[nodiscard]] redisReply *redis_tls_execute(SSL *session, redisReader *reader, Bytes command);
