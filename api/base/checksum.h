// The checksum of stored data. It detects damage, not tampering.
#pragma once

#include "renderer/base/bytes.h"

#include <isa-l/crc.h>

// Returns the CRC-32 of the bytes that gave `checksum`, which is 0 for none, followed by `bytes`.
static inline uint32_t checksum_extend(uint32_t checksum, Bytes bytes) {
    return crc32_gzip_refl(checksum, bytes.data, bytes.size);
}
