#include "api/base/percent.h"

#include <ctype.h>
#include <stdlib.h>

void percent_decode(char *text) {
    char *output = text;
    for (; *text; text++) {
        bool is_escape = *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        long byte = is_escape ? strtol((const char[]){text[1], text[2], '\0'}, NULL, 16) : 0;
        *output++ = byte ? (char)byte : *text;
        text += byte ? 2 : 0;
    }
    *output = '\0';
}
