// The table behind compress_order, worked out by the compiler.
#include <stdint.h>

// Bit i, if set, puts its number in the nibble after those of the set bits below it.
#define ONES(n) (((n) * 0x08040201u >> 3 & 0x11111111u) * 0x11111111u >> 28)
#define ENTRY(n, i) (((n) >> (i) & 1u) * (i) << 4 * ONES((n) & ((1u << (i)) - 1)))
#define ROW(n)                                                                                               \
    (ENTRY(n, 1) | ENTRY(n, 2) | ENTRY(n, 3) | ENTRY(n, 4) | ENTRY(n, 5) | ENTRY(n, 6) | ENTRY(n, 7))
#define ROWS_4(n) ROW(n), ROW((n) + 1), ROW((n) + 2), ROW((n) + 3)
#define ROWS_16(n) ROWS_4(n), ROWS_4((n) + 4), ROWS_4((n) + 8), ROWS_4((n) + 12)
#define ROWS_64(n) ROWS_16(n), ROWS_16((n) + 16), ROWS_16((n) + 32), ROWS_16((n) + 48)

const uint32_t SET_BITS[256] = {ROWS_64(0u), ROWS_64(64u), ROWS_64(128u), ROWS_64(192u)};
