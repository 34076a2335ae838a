// Radiance's .hdr (Ward, "Real Pixels", 1991): lines of text, a blank line, the size, and then rows of pixels
// with three mantissas and an exponent. A row is either plain, or run-length coded channel by channel.
// EXPOSURE is ignored, as renderers do.
#include "api/import/image/decoder.h"

#include "renderer/base/vec.h"

#include <stdio.h>
#include <stdlib.h>

enum { LINE_SIZE = 128, LONGEST_RUN = 127, RUN_FLAG = 128, CODED_WIDTH_MIN = 8, CODED_WIDTH_MAX = 32767 };

// The start of the next line, without its ending. False if there is none.
static bool read_line(Bytes *rest, char line[LINE_SIZE]) {
    const uint8_t *end = memchr(rest->data, '\n', rest->size);
    if (!end)
        return false;
    size_t length = end - rest->data, kept = MIN(length, LINE_SIZE - 1);
    memcpy(line, rest->data, kept);
    line[kept] = '\0';
    line[strcspn(line, "\r")] = '\0';
    *rest = bytes_from(*rest, length + 1);
    return true;
}

typedef struct Orientation {
    bool bottom_up, right_to_left;
} Orientation;

static int parse_side(const char *digits) { return MIN(strtoll(digits, NULL, 10), INT32_MAX); }

static bool read_header(Decoding *decoding, Bytes *rest, Orientation *orientation) {
    char line[LINE_SIZE];
    for (bool in_header = true; in_header; in_header = line[0] != '\0') {
        if (is_cancelled(&decoding->work))
            return problem_interrupted(decoding->problem);
        if (!read_line(rest, line))
            return decoding_damaged(decoding, "Radiance", "it is cut off in its header");
        if (strncmp(line, "FORMAT=", 7) == 0 && !strstr(line, "rgbe"))
            return problem_set(decoding->problem, PROBLEM_UNSUPPORTED,
                               "the Radiance image has %s; save it as 32-bit_rle_rgbe", line);
    }
    char down[2], across[2], height[16], width[16];
    if (!read_line(rest, line) ||
        sscanf(line, " %1[-+]Y %15[0-9] %1[-+]X %15[0-9]", down, height, across, width) != 4)
        return decoding_damaged(decoding, "Radiance", "its header is not followed by \"-Y height +X width\"");
    decoding->width = parse_side(width), decoding->height = parse_side(height);
    decoding->min_file_size = (double)decoding->width * decoding->height * 4 * 2 / LONGEST_RUN;
    *orientation = (Orientation){down[0] == '+', across[0] == '-'};
    return true;
}

// These return what is wrong, or NULL.

static const char *read_channel(Bytes *rest, uint8_t *to, size_t width) {
    const uint8_t *from = rest->data, *end = from + rest->size;
    for (size_t x = 0; x < width;) {
        if (from == end)
            return "it is cut off";
        bool run = *from > RUN_FLAG;
        size_t count = *from++ - (run ? RUN_FLAG : 0), size = run ? 1 : count;
        if (count == 0 || count > width - x)
            return "a run does not fit its row";
        if (size > (size_t)(end - from))
            return "it is cut off";
        for (size_t i = 0; i < count; i++)
            to[4 * x++] = from[run ? 0 : i];
        from += size;
    }
    *rest = (Bytes){from, end - from};
    return NULL;
}

static const char *read_row(Bytes *rest, uint32_t *row, size_t width) {
    bool coded = width >= CODED_WIDTH_MIN && width <= CODED_WIDTH_MAX && rest->size >= 4 &&
                 bytes_start_with(*rest, "\2\2") && rest->data[2] < 128;
    if (!coded) {
        if (rest->size < 4 * width)
            return "it is cut off";
        memcpy(row, rest->data, 4 * width);
        *rest = bytes_from(*rest, 4 * width);
        return NULL;
    }
    if ((size_t)(rest->data[2] << 8 | rest->data[3]) != width)
        return "a row has the wrong length";
    *rest = bytes_from(*rest, 4);
    const char *fault = NULL;
    for (int channel = 0; channel < 4 && !fault; channel++)
        fault = read_channel(rest, (uint8_t *)row + channel, width);
    return fault;
}

static void reverse(uint32_t *first, uint32_t *last) {
    for (; first < last; first++, last--) {
        uint32_t pixel = *first;
        *first = *last, *last = pixel;
    }
}

bool decode_radiance(Decoding *decoding) {
    Bytes rest = decoding->file;
    Orientation orientation = {};
    if (!read_header(decoding, &rest, &orientation))
        return false;
    for (int y = 0; decoding->pixels && y < decoding->height; y++) {
        if (is_cancelled(&decoding->work))
            return problem_interrupted(decoding->problem);
        uint32_t *row = decoding_row(decoding, orientation.bottom_up ? decoding->height - 1 - y : y);
        const char *fault = read_row(&rest, row, decoding->width);
        if (fault)
            return decoding_damaged(decoding, "Radiance", fault);
        if (orientation.right_to_left)
            reverse(row, row + decoding->width - 1);
    }
    return true;
}
