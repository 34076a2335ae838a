#include "converter/model/support.h"

#include "api/base/decimal.h"
#include "converter/conversion.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK_ALIGNMENT = 64 };

void reject_file(const char *format, ...) {
    char reason[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    exit_with_error(reason);
}

static void *acquire_block(void *, size_t *size) {
    void *block;
    if (posix_memalign(&block, BLOCK_ALIGNMENT, *size) != 0)
        reject_file("it expands beyond the converter's memory limit");
    return block;
}

static void release_block(void *, void *block, size_t) { free(block); }

Arena *arena_create_infallible(void) {
    return arena_create(&(BlockSource){acquire_block, release_block, NULL});
}

void *memo_get(Memo *memo, const void *key, size_t size) { return (void *)*memo_slot(memo, key, size); }

void memo_put(Memo *memo, const void *key, size_t size, const void *value) {
    const void **slot = memo_slot(memo, key, size);
    if (!*slot)
        *slot = value;
}

char *bytes_copy_string(Arena *arena, Bytes bytes) {
    char *string = ARENA_ZEROED(arena, char, bytes.size + 1);
    return bytes.size ? memcpy(string, bytes.data, bytes.size) : string;
}

static bool is_separator(char c, char separator) { return (unsigned char)c <= ' ' || c == separator; }

static size_t count_words(Bytes text, char separator) {
    size_t count = text.size > 0 && !is_separator(text.data[0], separator);
    for (size_t i = 1; i < text.size; i++)
        count += is_separator(text.data[i - 1], separator) > is_separator(text.data[i], separator);
    return count;
}

double *parse_numbers(Arena *arena, Bytes text, char separator, size_t *count) {
    *count = count_words(text, separator);
    double *numbers = ARENA_ARRAY(arena, double, *count);
    const char *at = (const char *)text.data, *end = at + text.size;
    for (size_t i = 0; i < *count; i++) {
        while (is_separator(*at, separator))
            at++;
        const char *number_end = decimal_read(at, end, separator == ',' ? '.' : ',', &numbers[i]);
        for (at = number_end ? number_end : at; at < end && !is_separator(*at, separator); at++)
            numbers[i] = NAN;
    }
    return numbers;
}

bool affine_is_near(const Affine *a, const Affine *b, double tolerance) {
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            if (!(fabs(a->m[row][column] - b->m[row][column]) <= tolerance))
                return false;
    return true;
}
