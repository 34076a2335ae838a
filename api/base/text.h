// Text from users: whether it is UTF-8, and which known word a misspelt one means.
#pragma once

#include "renderer/base/bytes.h"

// The length of the character that the text starts with, or 0 if that is not UTF-8.
size_t utf8_character_size(Bytes text);
// How many bytes from the start are UTF-8.
size_t utf8_valid_size(Bytes text);

// Start with {.typed = word}, and offer each known word.
typedef struct Suggestion {
    const char *typed;
    const char *nearest; // NULL while no word is near enough to have been meant
    unsigned distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *known);

// A part of a message. What does not fit is dropped.
typedef struct Phrase {
    char text[480];
} Phrase;

[[gnu::format(printf, 2, 3)]]
void phrase_add(Phrase *phrase, const char *format, ...);
// Adds item `index` of "a, b or c".
void phrase_add_alternative(Phrase *phrase, const char *word, size_t index, bool last);
// In quotes, and shortened if it is long.
Phrase phrase_quote(const char *text);
