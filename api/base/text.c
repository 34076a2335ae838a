#include "api/base/text.h"

#include "renderer/base/vec.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

size_t utf8_character_size(Bytes text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = text.data[0];
    if (lead < 0x80)
        return 1;
    size_t size = lead >= 0xF8 ? 0 : lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 0;
    if (size == 0 || size > text.size)
        return 0;
    uint32_t code = lead & (0x7Fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text.data[i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < least[size] || code > 0x10FFFF || surrogate ? 0 : size;
}

size_t utf8_valid_size(Bytes text) {
    size_t valid = 0;
    for (size_t size = 1; size && valid < text.size; valid += size) {
        uint64_t word = ~0ull;
        if (text.size - valid >= sizeof word)
            memcpy(&word, text.data + valid, sizeof word);
        size = word & 0x8080808080808080 ? utf8_character_size(bytes_from(text, valid)) : sizeof word;
    }
    return valid;
}

enum { LONGEST_WORD = 40 };

static bool alike(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

// Insertions, deletions, replacements and swaps of neighbours, whatever the letter case.
static unsigned edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    unsigned d[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_size; i++)
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            unsigned gap = MIN(d[i - 1][j], d[i][j - 1]) + 1;
            d[i][j] = MIN(gap, d[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
        }
    return d[a_size][b_size];
}

void suggestion_offer(Suggestion *suggestion, const char *known) {
    size_t typed_size = strnlen(suggestion->typed, LONGEST_WORD), known_size = strnlen(known, LONGEST_WORD);
    unsigned distance = edit_distance(suggestion->typed, typed_size, known, known_size);
    bool one_holds_the_other = MIN(typed_size, known_size) >= 4 &&
                               (strcasestr(known, suggestion->typed) || strcasestr(suggestion->typed, known));
    bool near = distance <= (MAX(typed_size, known_size) + 1) / 3 || one_holds_the_other;
    if (near && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = known;
        suggestion->distance = distance;
    }
}

void phrase_add(Phrase *phrase, const char *format, ...) {
    size_t used = strlen(phrase->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase->text + used, sizeof phrase->text - used, format, arguments);
    va_end(arguments);
}

void phrase_add_alternative(Phrase *phrase, const char *word, size_t index, bool last) {
    phrase_add(phrase, "%s%s", index == 0 ? "" : last ? " or " : ", ", word);
}

Phrase phrase_quote(const char *text) {
    enum { SHOWN = 80 };
    Phrase quoted = {};
    phrase_add(&quoted, "\"%.*s%s\"", SHOWN, text, strnlen(text, SHOWN + 1) > SHOWN ? "..." : "");
    return quoted;
}
