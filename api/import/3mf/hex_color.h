// Hexadecimal digits and colours, as model parts and slicer settings write them.
#pragma once

#include "api/import/common/paint.h"
#include "api/import/common/text.h"

// Returns 0 to 15, or -1 if `digit` is not hexadecimal.
static inline int hex_digit_parse(char digit) {
    int lower = digit | 0x20;
    return is_digit(digit) ? digit - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

// Parses "#RRGGBB" or "#RRGGBBAA" at the start of `text`. Otherwise returns false and leaves `*color`.
static inline bool hex_color_parse(Text text, Color *color) {
    uint32_t value = 0;
    size_t digit_count = 0;
    if (text_length(text) == 0 || *text.at++ != '#')
        return false;
    for (; text.at < text.end && hex_digit_parse(*text.at) >= 0; text.at++, digit_count++)
        value = value << 4 | hex_digit_parse(*text.at);
    if (digit_count != 6 && digit_count != 8)
        return false;
    *color = __builtin_bswap32(digit_count == 6 ? value << 8 | 0xFF : value);
    return true;
}
