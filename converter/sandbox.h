// Leaves the process able to compute, and to write to the descriptors that it has, and nothing else.
#pragma once

#include <stdint.h>

typedef struct ResourceLimits {
    uint64_t memory, output; // bytes
    uint64_t seconds;        // of CPU time
} ResourceLimits;

bool sandbox_enter(ResourceLimits limits);
