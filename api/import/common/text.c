#include "api/import/common/text.h"

#include <strings.h>

enum { CHUNK_BYTES = 256 << 10, QUOTED_BYTES = 60, MAX_HEADER_BYTES = 4096 };

typedef char Sixteen __attribute__((vector_size(16)));

const char *text_line_end(const char *at, const char *end) {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first byte must be the lowest");
    for (Sixteen bytes; end - at >= (ptrdiff_t)sizeof bytes; at += sizeof bytes) {
        memcpy(&bytes, at, sizeof bytes);
        bytes = (Sixteen)((bytes == '\n') | (bytes == '\r'));
        uint64_t found[2];
        memcpy(found, &bytes, sizeof found);
        if (found[0] | found[1])
            return at + (found[0] ? __builtin_ctzll(found[0]) : 64 + __builtin_ctzll(found[1])) / 8;
    }
    while (at < end && !is_line_end(*at))
        at++;
    return at;
}

// The C libraries' many spellings: "nan", "-nan(ind)", "inf", "Infinity", "1.#QNAN0", "-1.#INF".
[[gnu::cold]] static bool read_non_finite(Text *text, double *value) {
    Text rest = *text, word = text_word(&rest);
    word.at += word.at < word.end && (*word.at == '-' || *word.at == '+');
    if (text_length(word) < 3 || (strncasecmp(word.at, "nan", 3) != 0 &&
                                  strncasecmp(word.at, "inf", 3) != 0 && strncmp(word.at, "1.#", 3) != 0))
        return false;
    *value = NAN, *text = rest;
    return true;
}

bool text_number(Text *text, double *value) {
    if (!text_skip_blanks(text))
        return false;
    double number;
    const char *at = decimal_read(text->at, text->end, ',', &number);
    if (!at || (at < text->end && !is_blank(*at) && *at != '\\' && (*at != '#' || at[-1] == '.')))
        return read_non_finite(text, value);
    *value = number, text->at = at;
    return true;
}

unsigned text_numbers(Text *text, double *values, unsigned max_count) {
    unsigned count = 0;
    while (count < max_count && text_number(text, &values[count]))
        count++;
    return count;
}

Text text_trim_padding(Text text) {
    static const char PADDING[] = " \t\r\n\x1A"; // and the terminating zero
    while (text.end > text.at && memchr(PADDING, text.end[-1], sizeof PADDING))
        text.end--;
    return text;
}

bool text_is_printable(Text text) {
    for (text = text_trim_padding(text); text.at < text.end; text.at++)
        if ((*text.at < ' ' || *text.at > '~') && *text.at != '\t' && !is_line_end(*text.at))
            return false;
    return true;
}

Text text_trim(Text text) {
    text_skip_blanks(&text);
    while (text.end > text.at && is_blank(text.end[-1]))
        text.end--;
    bool quoted = text_length(text) >= 2 && (*text.at == '"' || *text.at == '\'') &&
                  text.end[-1] == *text.at && !memchr(text.at + 1, *text.at, text_length(text) - 2);
    return quoted ? (Text){text.at + 1, text.end - 1} : text;
}

char *text_copy(Arena *arena, Text text) {
    char *copy = arena_alloc(arena, text_length(text) + 1, 1);
    if (copy)
        *(char *)mempcpy(copy, text.at, text_length(text)) = '\0';
    return copy;
}

bool text_find_header_comment(Bytes file, const char *phrase, Text *rest) {
    size_t length = strlen(phrase);
    Text text = text_of(bytes_without_bom((Bytes){file.data, MIN(file.size, MAX_HEADER_BYTES)}));
    for (Text line; text_line(&text, &line) && *line.at == '#';)
        for (; text_length(line) >= length; line.at++)
            if (strncasecmp(line.at, phrase, length) == 0) {
                if (rest)
                    *rest = (Text){line.at + length, line.end};
                return true;
            }
    return false;
}

// Consumes the lines before the one that `at` is in, and returns its number.
static size_t seek_line(Text *text, const char *at) {
    size_t number = 1;
    for (const char *end; (end = text_line_end(text->at, text->end)) < at; text->at = end + 1)
        number += *end == '\n' || end + 1 == text->end || end[1] != '\n';
    return number;
}

size_t text_line_number(Text text, const char *at) { return seek_line(&text, at); }

const char *get_model_file_label(const Import *import) {
    return import->file->name[0] ? import->file->name : "the model";
}

bool text_reject_line(const Import *import, const char *at, const char *reason) {
    Text file = text_of(import->file->bytes);
    size_t number = seek_line(&file, at);
    Text line = text_trim((Text){file.at, text_line_end(file.at, file.end)});
    return problem_set(import->problem, PROBLEM_INVALID, "%s, at line %zu of %.200s: \"%.*s\"", reason,
                       number, get_model_file_label(import), (int)MIN(text_length(line), QUOTED_BYTES),
                       line.at);
}

TextChunk *text_split_chunks(const Import *import, size_t *count) {
    Text text = text_of(bytes_without_bom(import->file->bytes));
    TextChunk *chunks = ARENA_ARRAY(import->scratch, TextChunk, chunk_count(text_length(text), CHUNK_BYTES));
    for (*count = 0; chunks && text.at < text.end;) {
        // A backslash joins a line to the next, so the cut comes after one that ends in something else.
        const char *cut = text.at + MIN(text_length(text), CHUNK_BYTES);
        while ((cut = text_line_end(cut, text.end)) < text.end && (cut[-1] == '\\' || is_line_end(cut[-1])))
            cut++;
        chunks[(*count)++] = (TextChunk){.text = {text.at, cut}};
        text.at = cut;
    }
    return chunks;
}

bool text_parse_chunks(const Import *import, const TextChunk *chunks, size_t count, Task *task,
                       void *context) {
    if (!import_run(import, count, task, context))
        return false;
    for (size_t i = 0; i < count; i++)
        if (chunks[i].error)
            return text_reject_line(import, chunks[i].error_position, chunks[i].error);
    return true;
}
