// The hash that names assets and cache entries, and its form as text.
#pragma once

#include "renderer/base/bytes.h"
#include "renderer/base/work.h"

#include <openssl/crypto.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct Digest {
    uint8_t bytes[32];
} Digest;

// The SHA-256.
Digest digest_of(const void *data, size_t size);
// The same, for as many bytes as an upload has. False if the work was stopped or memory refused.
[[nodiscard]] bool digest_as_id(Bytes bytes, const TaskContext *work, Digest *digest);
// As good a key for the cache, but taken on all threads. Only up to a MiB is it the SHA-256 too.
[[nodiscard]] bool digest_as_key(Bytes bytes, const TaskContext *work, Digest *digest);

typedef struct Hex {
    char text[2 * sizeof(Digest) + 1];
} Hex;

static inline Hex hex_of(const Digest *digest) {
    Hex hex;
    for (size_t i = 0; i < sizeof digest->bytes; i++)
        snprintf(hex.text + 2 * i, 3, "%02x", digest->bytes[i]);
    return hex;
}

// False unless the text is exactly 64 hexadecimal digits.
static inline bool hex_parse(const char *text, Digest *digest) {
    size_t digits = 2 * sizeof digest->bytes;
    return strspn(text, "0123456789abcdefABCDEF") == digits && text[digits] == '\0' &&
           OPENSSL_hexstr2buf_ex(digest->bytes, sizeof digest->bytes, NULL, text, '\0');
}
