// What this process may use: the machine's share that its cgroups (version 1 or 2) and affinity leave it.
#pragma once

#include <stdint.h>

typedef struct Machine {
    unsigned cores;
    uint64_t memory; // bytes
} Machine;

// `root` is put before /proc and /sys; "" for the real ones.
Machine machine_measure(const char *root);
