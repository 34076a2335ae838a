// Lines, words and numbers of the text formats. Nothing here needs a terminating zero or minds the locale.
#pragma once

#include "api/base/decimal.h"
#include "api/import/common/reader.h"

#include <stdint.h>

// What is left to read. Functions that take a pointer to one consume from its front.
typedef struct Text {
    const char *at, *end;
} Text;

static inline Text text_of(Bytes bytes) {
    return (Text){(const char *)bytes.data, (const char *)bytes.data + bytes.size};
}

static inline Text text_of_string(const char *string) { return (Text){string, string + strlen(string)}; }
static inline size_t text_length(Text text) { return text.end - text.at; }
static inline bool is_blank(char c) { return (unsigned char)c <= ' '; }
static inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

// Whether anything but blanks is left.
static inline bool text_skip_blanks(Text *text) {
    const char *at = text->at;
    while (at < text->end && (is_blank(*at) || (*at == '\\' && at + 1 < text->end && is_line_end(at[1]))))
        at++;
    text->at = at;
    return at < text->end;
}

// Empty if there is none.
static inline Text text_word(Text *text) {
    text_skip_blanks(text);
    Text word = {text->at, text->at};
    while (word.end < text->end && !is_blank(*word.end))
        word.end++;
    text->at = word.end;
    return word;
}

// Whatever the letter case; `word` is in lower case.
static inline bool text_is(Text text, const char *word) {
    size_t length = strlen(word);
    if (text_length(text) != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (text.at[i] + (text.at[i] >= 'A' && text.at[i] <= 'Z' ? 'a' - 'A' : 0) != word[i])
            return false;
    return true;
}

// Consumes `word`, which is lower-case letters, if it stands at the very front in any letter case.
static inline bool text_take(Text *text, const char *word) {
    size_t length = strlen(word);
    if (text_length(*text) < length || (text_length(*text) > length && !is_blank(text->at[length])))
        return false;
#pragma GCC unroll 8
    for (size_t i = 0; i < length; i++)
        if ((text->at[i] | 0x20) != word[i])
            return false;
    text->at += length;
    return true;
}

// The first CR or LF, or else `end`.
const char *text_line_end(const char *at, const char *end);

// The next line that is not blank, from its first word on. LF, CRLF and CR all end a line.
static inline bool text_line(Text *text, Text *line) {
    if (!text_skip_blanks(text))
        return false;
    *line = (Text){text->at, text_line_end(text->at, text->end)};
    text->at = line->end;
    return true;
}

// A number that ends at a blank, a '#' or the end. Takes a decimal comma, "nan", "inf" and "1.#IND" too.
// Within a few units in the last place of a double. False, with only blanks consumed, if there is none.
bool text_number(Text *text, double *value);
// How many numbers there were, up to `max_count`.
unsigned text_numbers(Text *text, double *values, unsigned max_count);

// The digits at the very front, with their sign. What follows them is left to the caller.
static inline bool text_integer(Text *text, int64_t *value) {
    const char *at = text->at;
    bool negative = at < text->end && *at == '-';
    at += negative || (at < text->end && *at == '+');
    const char *first = at;
    uint64_t digits = 0;
    for (; at < text->end && is_digit(*at); at++)
        digits = digits * 10 + (*at - '0');
    if (at == first || at - first > 18)
        return false;
    *value = negative ? -(int64_t)digits : (int64_t)digits;
    text->at = at;
    return true;
}

// Without the blanks and the quotes around it.
Text text_trim(Text text);
// A copy with a terminating zero; NULL if memory was refused.
[[nodiscard]] char *text_copy(Arena *arena, Text text);

// Returns `text` without the padding at its end: zero bytes, white space and DOS's end-of-file character.
Text text_trim_padding(Text text);
// Whether `text` has only printable ASCII characters, tabs and line breaks, apart from padding at its end.
bool text_is_printable(Text text);

// Searches the '#' comment lines at the start of `file` for `phrase`, in any letter case. On success, sets
// *rest to the remainder of that line. `rest` may be NULL.
bool text_find_header_comment(Bytes file, const char *phrase, Text *rest);

// From 1.
size_t text_line_number(Text text, const char *at);
// The name of the model file for messages; "the model" if it has none.
const char *get_model_file_label(const Import *import);
// Sets the import's problem to `reason`, with the file's name and the number and start of the line that holds
// `at`. Returns false.
bool text_reject_line(const Import *import, const char *at, const char *reason);

// Whole lines for one task, and their first error; NULL if there is none.
typedef struct TextChunk {
    Text text;
    const char *error_position, *error;
} TextChunk;

// The model file in chunks, in the scratch arena; NULL if memory was refused.
[[nodiscard]] TextChunk *text_split_chunks(const Import *import, size_t *count);
// Runs a task for each chunk, and reports the first error. False with the import's problem set.
[[nodiscard]] bool text_parse_chunks(const Import *import, const TextChunk *chunks, size_t count, Task *task,
                                     void *context);
