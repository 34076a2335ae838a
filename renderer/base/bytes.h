// A run of bytes that someone else owns.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Bytes {
    const uint8_t *data;
    size_t size;
} Bytes;

static inline Bytes bytes_of(const char *text) { return (Bytes){(const uint8_t *)text, strlen(text)}; }

static inline bool bytes_start_with(Bytes bytes, const char *prefix) {
    size_t length = strlen(prefix);
    return bytes.size >= length && memcmp(bytes.data, prefix, length) == 0;
}

// The bytes from `offset` on; empty past the end.
static inline Bytes bytes_from(Bytes bytes, size_t offset) {
    return offset < bytes.size ? (Bytes){bytes.data + offset, bytes.size - offset} : (Bytes){bytes.data, 0};
}

static inline Bytes bytes_without_bom(Bytes text) {
    return bytes_start_with(text, "\xEF\xBB\xBF") ? bytes_from(text, 3) : text;
}
