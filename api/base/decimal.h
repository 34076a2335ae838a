// Numbers as text: several times as fast as strtod and printf, and blind to the locale.
#pragma once

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Reads the number at the very front, and returns its end; NULL if there is none. Between digits `also_point`
// stands for the point. Exact up to 15 digits, and else within a few units in the last place.
const char *decimal_read(const char *at, const char *end, char also_point, double *value);

enum { DECIMAL_SIZE = 32 };

// The fewest digits that read back as the same finite number. Returns their end, and puts no zero there.
char *decimal_write(char text[DECIMAL_SIZE], double value);
