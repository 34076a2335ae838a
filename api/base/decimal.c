#include "api/base/decimal.h"

#include "renderer/base/vec.h"

#include <stdint.h>
#include <string.h>

enum { MAX_DIGITS = 19, MAX_EXPONENT_DIGITS = 18 };

static double times_power_of_ten(double value, int64_t exponent) {
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                   1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    for (exponent = CLAMP(exponent, -400, 400); exponent > 22; exponent -= 22)
        value *= 1e22;
    for (; exponent < -22; exponent += 22)
        value /= 1e22;
    return exponent < 0 ? value / exact[-exponent] : value * exact[exponent];
}

// Four at a time while they last: pairs of digits are joined, and then the two pairs.
static inline const char *read_digits(const char *at, const char *end, uint64_t *digits) {
    uint64_t value = *digits;
    for (uint32_t four; end - at >= 4; at += 4) {
        memcpy(&four, at, sizeof four);
        four -= 0x30303030;
        if ((four | (four + 0x76767676)) & 0x80808080)
            break;
        four = (four * 10 + (four >> 8)) & 0x00FF00FF;
        value = value * 10000 + (four * (100 << 16 | 1) >> 16);
    }
    for (; at < end && is_digit(*at); at++)
        value = value * 10 + (*at - '0');
    *digits = value;
    return at;
}

// Reads a number that has too many digits once more, and returns how many of the last it left out.
[[gnu::cold]] static int64_t read_leading_digits(const char *at, const char *end, uint64_t *digits) {
    int64_t left_out = 0;
    for (*digits = 0; at < end; at++)
        if (is_digit(*at) && *digits < UINT64_MAX / 20)
            *digits = *digits * 10 + (*at - '0');
        else
            left_out += is_digit(*at);
    return left_out;
}

static inline const char *after_sign(const char *at, const char *end) {
    return at + (at < end && (*at == '-' || *at == '+'));
}

const char *decimal_read(const char *at, const char *end, char also_point, double *value) {
    const char *start = at, *first = after_sign(at, end);
    uint64_t digits = 0;
    at = read_digits(first, end, &digits);
    int64_t count = at - first, exponent = 0;
    if (at < end && (*at == '.' || (*at == also_point && count > 0 && at + 1 < end && is_digit(at[1])))) {
        const char *fraction = at + 1;
        at = read_digits(fraction, end, &digits);
        count += at - fraction, exponent = fraction - at;
    }
    if (count == 0)
        return NULL;
    if (count > MAX_DIGITS)
        exponent += read_leading_digits(first, at, &digits);
    if (at < end && (*at | 0x20) == 'e') {
        uint64_t stated = 0;
        const char *from = after_sign(at + 1, end), *to = read_digits(from, end, &stated);
        if (to > from && to - from <= MAX_EXPONENT_DIGITS)
            exponent += at[1] == '-' ? -(int64_t)stated : (int64_t)stated, at = to;
    }
    double magnitude = times_power_of_ten((double)digits, exponent);
    *value = *start == '-' ? -magnitude : magnitude;
    return at;
}
