// Bounds-checked reading of the integers in file headers.
#pragma once

#include "renderer/base/bytes.h"

// Both return the unsigned integer of `size` bytes, at most 8, at `offset`; 0 if it is not within `file`.
static inline uint64_t read_little_endian(Bytes file, uint64_t offset, size_t size) {
    uint64_t value = 0;
    if (bytes_from(file, offset).size >= size)
        memcpy(&value, file.data + offset, size);
    return value;
}

static inline uint64_t read_big_endian(Bytes file, uint64_t offset, size_t size) {
    return __builtin_bswap64(read_little_endian(file, offset, size)) >> (64 - 8 * size);
}
