// Reads the values of PLY rows in any encoding. Each function consumes from the front of its Text, and
// returns false if the data is missing. They are inline, so that a loop can be compiled for one encoding.
#pragma once

#include "api/import/ply/header.h"

// Returns `size` bytes as an unsigned integer.
static inline uint64_t ply_load_bits(const char *bytes, size_t size, bool is_big_endian) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return is_big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

// Types outside the specification.
[[gnu::cold]] double ply_decode_extended_type(const char *bytes, PlyType type, bool is_big_endian);

static inline double ply_decode_binary(const char *bytes, PlyType type, bool is_big_endian) {
    union {
        uint32_t bits;
        float value;
    } single;
    union {
        uint64_t bits;
        double value;
    } wide;
    switch (type) {
    case PLY_I8:
        return (int8_t)*bytes;
    case PLY_U8:
        return (uint8_t)*bytes;
    case PLY_I16:
        return (int16_t)ply_load_bits(bytes, 2, is_big_endian);
    case PLY_U16:
        return (uint16_t)ply_load_bits(bytes, 2, is_big_endian);
    case PLY_I32:
        return (int32_t)ply_load_bits(bytes, 4, is_big_endian);
    case PLY_U32:
        return (uint32_t)ply_load_bits(bytes, 4, is_big_endian);
    case PLY_F32:
        single.bits = ply_load_bits(bytes, 4, is_big_endian);
        return single.value;
    case PLY_F64:
        wide.bits = ply_load_bits(bytes, 8, is_big_endian);
        return wide.value;
    default:
        return ply_decode_extended_type(bytes, type, is_big_endian);
    }
}

// The next line of an ASCII body that is not a comment.
static inline bool ply_read_line(Text *text, Text *line) {
    while (text_line(text, line))
        if (is_digit(*line->at) || (*line->at != '#' && !text_take(line, "comment")))
            return true;
    return false;
}

// A fast path for a word that is only an integer.
static inline bool ply_read_plain_integer(Text *row, double *value) {
    Text rest = *row;
    int64_t integer;
    if (!text_skip_blanks(&rest) || !text_integer(&rest, &integer) ||
        (rest.at < rest.end && !is_blank(*rest.at)))
        return false;
    *value = integer, *row = rest;
    return true;
}

static inline bool ply_read_value(PlyEncoding encoding, Text *row, PlyType type, double *value) {
    if (encoding == PLY_ASCII)
        return (ply_is_integer(type) && ply_read_plain_integer(row, value)) || text_number(row, value);
    if (text_length(*row) < ply_get_type_size(type))
        return false;
    *value = ply_decode_binary(row->at, type, encoding == PLY_BIG_ENDIAN);
    row->at += ply_get_type_size(type);
    return true;
}

// Reads the length of a list, which is an integer and at most the remaining bytes. A scalar has length 1.
static inline bool ply_read_length(PlyEncoding encoding, Text *row, const PlyProperty *property,
                                   size_t *length) {
    double value = 1;
    if (property->length_type != PLY_NONE && !ply_read_value(encoding, row, property->length_type, &value))
        return false;
    if (!(value >= 0 && value <= (int64_t)text_length(*row)))
        return false;
    *length = (int64_t)value;
    return encoding != PLY_ASCII || (int64_t)value == value;
}

static inline bool ply_skip_values(PlyEncoding encoding, Text *row, PlyType type, size_t count) {
    if (encoding != PLY_ASCII) {
        bool is_complete = count * ply_get_type_size(type) <= text_length(*row);
        row->at += is_complete ? count * ply_get_type_size(type) : 0;
        return is_complete;
    }
    for (; count > 0; count--)
        if (text_length(text_word(row)) == 0)
            return false;
    return true;
}
