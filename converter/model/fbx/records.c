#include "converter/model/fbx/records.h"

#include "api/base/decimal.h"

#include <isa-l/igzip_lib.h>

enum { MAX_RECORD_DEPTH = 64, VERSION_OFFSET = 23, FIRST_64_BIT_VERSION = 7500 };
enum { ENCODING_ZLIB = 1, MAX_DEFLATE_RATIO = 1032 };

typedef struct Parser {
    Arena *arena;
    const uint8_t *start, *at, *end;
    size_t offset_size; // in a binary file
} Parser;

static FbxRecord *append_record(Parser *parser, FbxRecord ***tail, int depth) {
    if (depth > MAX_RECORD_DEPTH)
        reject_file("its records are nested more than %d deep", MAX_RECORD_DEPTH);
    FbxRecord *record = **tail = ARENA_ZEROED(parser->arena, FbxRecord, 1);
    *tail = &record->next;
    return record;
}

// Binary files

static Bytes take_bytes(Parser *parser, uint64_t size) {
    if (size > (uint64_t)(parser->end - parser->at))
        reject_file("it is truncated: the record at byte %td extends past the end",
                    parser->at - parser->start);
    parser->at += size;
    return (Bytes){parser->at - size, size};
}

static uint64_t take_unsigned(Parser *parser, size_t size) {
    uint64_t value = 0;
    memcpy(&value, take_bytes(parser, size).data, size);
    return value;
}

// Returns the size of a number or array element with this type code, or 0.
static size_t get_type_size(uint8_t code) {
    switch (code | 0x20) {
    case 'b':
    case 'c':
    case 'z':
        return 1;
    case 'y':
        return 2;
    case 'f':
    case 'i':
        return 4;
    case 'd':
    case 'l':
        return 8;
    default:
        return 0;
    }
}

#define LOAD(Type, address) (*(Type *)memcpy(&(Type){}, address, sizeof(Type)))

static inline double load_number(uint8_t code, const uint8_t *data) {
    switch (code | 0x20) {
    case 'd':
        return LOAD(double, data);
    case 'i':
        return LOAD(int32_t, data);
    case 'f':
        return LOAD(float, data);
    case 'l':
        return (double)LOAD(int64_t, data);
    case 'y':
        return LOAD(int16_t, data);
    default:
        return *data;
    }
}

static FbxValue parse_binary_value(Parser *parser) {
    const uint8_t *start = parser->at;
    uint8_t code = take_unsigned(parser, 1);
    if (code == 'S' || code == 'R')
        return (FbxValue){.type = FBX_STRING, .bytes = take_bytes(parser, take_unsigned(parser, 4))};
    if (!get_type_size(code))
        reject_file("byte %td has the unknown value type %d", start - parser->start, code);
    if (code >= 'a') {
        take_bytes(parser, 8); // the element count and the encoding
        take_bytes(parser, take_unsigned(parser, 4));
        return (FbxValue){.type = FBX_BINARY_ARRAY, .bytes = {start, parser->at - start}};
    }
    const uint8_t *data = take_bytes(parser, get_type_size(code)).data;
    double number = load_number(code, data);
    int64_t integer = code == 'L' ? LOAD(int64_t, data) : fabs(number) < 1e18 ? (int64_t)number : 0;
    return (FbxValue){.type = FBX_NUMBER, .number = number, .integer = integer};
}

// Parses records up to a null record or to `end_offset`.
static void parse_binary_records(Parser *parser, FbxRecord **tail, uint64_t end_offset, int depth) {
    while ((uint64_t)(parser->at - parser->start) < end_offset) {
        uint64_t record_end = take_unsigned(parser, parser->offset_size);
        uint64_t value_count = take_unsigned(parser, parser->offset_size);
        take_bytes(parser, parser->offset_size); // the size of the values
        Bytes name = take_bytes(parser, take_unsigned(parser, 1));
        if (record_end == 0)
            return;
        FbxRecord *record = append_record(parser, &tail, depth);
        record->name = name;
        for (uint64_t i = 0; i < value_count; i++)
            LIST_APPEND(parser->arena, &record->values, parse_binary_value(parser));
        parse_binary_records(parser, &record->first_child, record_end, depth + 1);
        take_bytes(parser, record_end - (parser->at - parser->start));
    }
}

static const uint8_t *inflate_array(Bytes compressed, size_t size, Arena *arena) {
    if (size / MAX_DEFLATE_RATIO > compressed.size || size > UINT32_MAX)
        return NULL;
    struct inflate_state *state = ARENA_ARRAY(arena, struct inflate_state, 1);
    uint8_t *data = ARENA_ARRAY(arena, uint8_t, size);
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)compressed.data, state->avail_in = compressed.size;
    state->next_out = data, state->avail_out = size;
    return isal_inflate(state) == ISAL_DECOMP_OK && state->avail_out == 0 ? data : NULL;
}

static FbxArray decode_binary_array(Bytes encoded, const char *name, Arena *arena) {
    SCOPED_ARENA scratch = arena_create_infallible();
    uint8_t code = encoded.data[0];
    size_t count = LOAD(uint32_t, encoded.data + 1), element_size = get_type_size(code);
    Bytes payload = bytes_from(encoded, 13);
    const uint8_t *data = payload.size >= count * element_size ? payload.data : NULL;
    if (count && LOAD(uint32_t, encoded.data + 5) == ENCODING_ZLIB)
        data = inflate_array(payload, count * element_size, scratch);
    if (!data)
        reject_file("its array %s of %zu elements is damaged", name, count);
    double *values = ARENA_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = load_number(code, data + i * element_size);
    return (FbxArray){values, count};
}

// ASCII files

[[noreturn]] static void reject_syntax(const Parser *parser) {
    size_t line = 1;
    for (const uint8_t *c = parser->start; c < parser->at; c++)
        line += *c == '\n';
    reject_file(parser->at == parser->end ? "it is truncated in line %zu" : "line %zu has a syntax error",
                line);
}

// Skips white space, commas and comments. Returns the next character, or 0 at the end.
static uint8_t peek_token(Parser *parser) {
    for (bool is_comment = false; parser->at < parser->end; parser->at++) {
        uint8_t c = *parser->at;
        is_comment = c == ';' || (is_comment && c != '\n' && c != '\r');
        if (!is_comment && c > ' ' && c != ',')
            return c;
    }
    return 0;
}

// Returns the text before the next `delimiter`, and consumes both.
static Bytes take_until(Parser *parser, char delimiter) {
    const uint8_t *from = parser->at, *found = memchr(from, delimiter, parser->end - from);
    parser->at = found ? found + 1 : parser->end;
    if (!found)
        reject_syntax(parser);
    return (Bytes){from, found - from};
}

static Bytes peek_word(const Parser *parser) {
    const uint8_t *at = parser->at;
    while (at < parser->end && *at > ' ' && !strchr(",:{}\"", *at))
        at++;
    return (Bytes){parser->at, at - parser->at};
}

static bool is_at_record_name(const Parser *parser) {
    Bytes word = peek_word(parser);
    return word.data + word.size < parser->end && word.data[word.size] == ':';
}

// An array is written as "*3 { a: 1,2,3 }". A word that is no number, such as the flag Y, is a string.
static FbxValue parse_text_value(Parser *parser) {
    if (*parser->at == '"') {
        parser->at++;
        return (FbxValue){.type = FBX_STRING, .bytes = take_until(parser, '"')};
    }
    if (*parser->at == '*') {
        take_until(parser, '{');
        Bytes body = take_until(parser, '}');
        const uint8_t *colon = memchr(body.data, ':', body.size);
        return (FbxValue){.type = FBX_TEXT_ARRAY,
                          .bytes = bytes_from(body, colon ? colon + 1 - body.data : 0)};
    }
    FbxValue value = {.type = FBX_NUMBER, .bytes = peek_word(parser)};
    const char *text = (const char *)value.bytes.data, *end = text + value.bytes.size;
    parser->at += value.bytes.size;
    if (decimal_read(text, end, '.', &value.number) != end)
        value.type = FBX_STRING;
    uint64_t magnitude = 0;
    for (const char *c = text + (*text == '-'); c < end && is_digit(*c); c++)
        magnitude = magnitude * 10 + (*c - '0');
    value.integer = (int64_t)(*text == '-' ? -magnitude : magnitude);
    return value;
}

// Parses records up to the closing brace of their parent or, at depth 0, to the end.
static void parse_text_records(Parser *parser, FbxRecord **tail, int depth) {
    for (uint8_t c; (c = peek_token(parser)) != (depth ? '}' : 0);) {
        if (!c || !is_at_record_name(parser))
            reject_syntax(parser);
        FbxRecord *record = append_record(parser, &tail, depth);
        record->name = take_until(parser, ':');
        while ((c = peek_token(parser)) && c != '{' && c != '}' && !is_at_record_name(parser))
            LIST_APPEND(parser->arena, &record->values, parse_text_value(parser));
        if (c == '{') {
            parser->at++;
            parse_text_records(parser, &record->first_child, depth + 1);
            parser->at++;
        }
    }
}

bool fbx_is_binary(Bytes file) { return bytes_start_with(file, "Kaydara FBX Binary"); }

const FbxRecord *fbx_parse_records(Bytes file, Arena *arena) {
    FbxRecord *root = ARENA_ZEROED(arena, FbxRecord, 1);
    Parser parser = {arena, file.data, bytes_without_bom(file).data, file.data + file.size, 0};
    if (fbx_is_binary(file)) {
        take_bytes(&parser, VERSION_OFFSET);
        parser.offset_size = take_unsigned(&parser, 4) >= FIRST_64_BIT_VERSION ? 8 : 4;
        parse_binary_records(&parser, &root->first_child, file.size, 0);
    } else {
        parse_text_records(&parser, &root->first_child, 0);
    }
    return root;
}

const FbxRecord *fbx_find_from(const FbxRecord *record, const char *name) {
    while (record && !bytes_equal_string(record->name, name))
        record = record->next;
    return record;
}

static const FbxValue *find_value(const FbxRecord *record, size_t index, FbxValueType type) {
    return record && index < record->values.count && record->values.items[index].type == type
               ? &record->values.items[index]
               : NULL;
}

Bytes fbx_get_string(const FbxRecord *record, size_t index) {
    const FbxValue *value = find_value(record, index, FBX_STRING);
    return value ? value->bytes : bytes_of("");
}

double fbx_get_number(const FbxRecord *record, size_t index, double fallback) {
    const FbxValue *value = find_value(record, index, FBX_NUMBER);
    return value ? value->number : fallback;
}

FbxArray fbx_read_array(const FbxRecord *record, const char *name, Arena *arena) {
    const FbxRecord *child = fbx_find_child(record, name);
    const FbxValue *binary = find_value(child, 0, FBX_BINARY_ARRAY),
                   *text = find_value(child, 0, FBX_TEXT_ARRAY);
    FbxArray array = {};
    if (text)
        array.values = parse_numbers(arena, text->bytes, ',', &array.count);
    return binary ? decode_binary_array(binary->bytes, name, arena) : array;
}
