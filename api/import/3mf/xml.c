#include "api/import/3mf/xml.h"

#include <expat.h>
#include <stdckdint.h>

// Newer versions prefer position functions that older ones lack.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// expat scans an unfinished tag anew with each chunk that it is fed, so a tag's size needs a limit.
enum { CHUNK_SIZE = 4 << 10, MAX_TAG_LENGTH = 16 << 20, MAX_DEPTH = 64, SIZE_PREFIX = 16 };

const char XML_INTERRUPTED[] = "interrupted";

typedef struct XmlReader {
    XML_Parser parser;
    XmlHandlers handlers;
    int depth;
    const char *error;
    XML_Index last_end_offset; // the end of the last element, among the bytes that expat was fed
    size_t consumed_size;      // bytes that consume_elements took, and expat never saw
} XmlReader;

// expat's allocator takes no context. It reuses what it has, so nothing needs to be freed on the way.
static thread_local Arena *parser_arena;

static void *parser_realloc(void *old, size_t size) {
    size_t block_size;
    size_t *block =
        ckd_add(&block_size, size, (size_t)SIZE_PREFIX) ? NULL : arena_alloc(parser_arena, 1, block_size);
    if (!block)
        return NULL;
    *block = size;
    if (old)
        memcpy((char *)block + SIZE_PREFIX, old, MIN(size, *(size_t *)((char *)old - SIZE_PREFIX)));
    return (char *)block + SIZE_PREFIX;
}

static void *parser_malloc(size_t size) { return parser_realloc(NULL, size); }
static void parser_free(void *memory) { (void)memory; }

static const char *get_local_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

// Faster than strcmp for names of one or two characters.
static bool are_names_equal(const char *a, const char *b) {
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

const char *xml_get_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2) {
        const char *found = get_local_name(attributes[0]);
        if (are_names_equal(found, name) &&
            (found == attributes[0] || strncmp(attributes[0], "xmlns:", 6) != 0))
            return attributes[1];
    }
    return NULL;
}

Text xml_get_text(const char **attributes, const char *name) {
    const char *value = xml_get_attribute(attributes, name);
    return text_of_string(value ? value : "");
}

const char *xml_copy_attribute(Arena *arena, const char **attributes, const char *name) {
    const char *value = xml_get_attribute(attributes, name);
    return value && value[0] ? text_copy(arena, text_of_string(value)) : NULL;
}

bool xml_get_number(const char **attributes, const char *name, double *value) {
    Text text = xml_get_text(attributes, name);
    return text_number(&text, value);
}

uint32_t xml_consume_index(Text *text) {
    Text word = text_word(text);
    int64_t value;
    bool is_integer = text_integer(&word, &value) && word.at == word.end;
    return is_integer && value >= 0 && value < UINT32_MAX ? value : UINT32_MAX;
}

uint32_t xml_get_index(const char **attributes, const char *name) {
    Text text = xml_get_text(attributes, name);
    return xml_consume_index(&text);
}

static void stop_parser(XmlReader *reader, const char *error) {
    reader->error = error;
    XML_StopParser(reader->parser, XML_FALSE);
}

static void begin_element(void *context, const char *name, const char **attributes) {
    XmlReader *reader = context;
    const char *error =
        ++reader->depth > MAX_DEPTH
            ? "elements are nested more than 64 deep"
            : reader->handlers.begin_element(reader->handlers.context, get_local_name(name), attributes);
    if (error)
        stop_parser(reader, error);
}

static void end_element(void *context, const char *name) {
    XmlReader *reader = context;
    reader->depth--;
    reader->last_end_offset =
        XML_GetCurrentByteIndex(reader->parser) + XML_GetCurrentByteCount(reader->parser);
    if (reader->handlers.end_element && !reader->error)
        reader->handlers.end_element(reader->handlers.context, get_local_name(name));
}

static void collect_text(void *context, const char *text, int length) {
    const XmlReader *reader = context;
    reader->handlers.collect_text(reader->handlers.context, (Text){text, text + length});
}

// Entities could multiply the text, and 3MF forbids them.
static void reject_doctype(void *context, const char *, const char *, const char *, int) {
    stop_parser(context, "a DOCTYPE is not allowed");
}

// Ends with a tag if it can, and is no shorter than what expat has yet to finish.
static size_t get_chunk_size(Text text, size_t unfinished) {
    size_t size = MIN(text_length(text), MAX(CHUNK_SIZE, unfinished));
    const char *last = size < text_length(text) ? memrchr(text.at + size / 2, '>', size - size / 2) : NULL;
    return last ? (size_t)(last + 1 - text.at) : size;
}

static bool feed_parser(const Import *import, XmlReader *reader, Text *text) {
    for (size_t fed = 0, unfinished = 0; !is_cancelled(import->work) && !reader->error;) {
        size_t size = get_chunk_size(*text, unfinished);
        bool last = size == text_length(*text);
        if (XML_Parse(reader->parser, text->at, (int)size, last) != XML_STATUS_OK)
            return false;
        if (last)
            return true;
        text->at += size, fed += size;
        XML_Index position = XML_GetCurrentByteIndex(reader->parser);
        unfinished = position >= 0 ? fed - position : unfinished + size;
        const char *before = text->at;
        if (unfinished > MAX_TAG_LENGTH)
            reader->error = "a tag is longer than 16 MiB";
        else if (reader->handlers.consume_elements && (size_t)reader->last_end_offset == fed)
            reader->error = reader->handlers.consume_elements(reader->handlers.context, text);
        reader->consumed_size += text->at - before;
    }
    return false;
}

static size_t get_error_line(const XmlReader *reader, Bytes file) {
    size_t offset = MAX(XML_GetCurrentByteIndex(reader->parser), 0) + reader->consumed_size;
    return reader->consumed_size ? text_line_number(text_of(file), text_of(file).at + offset)
                                 : XML_GetCurrentLineNumber(reader->parser);
}

bool xml_read(const Import *import, const NamedFile *file, XmlHandlers handlers) {
    static const XML_Memory_Handling_Suite memory = {parser_malloc, parser_realloc, parser_free};
    parser_arena = import->scratch;
    XmlReader reader = {XML_ParserCreate_MM(NULL, &memory, NULL), handlers, 0, NULL, 0, 0};
    if (!reader.parser)
        return problem_interrupted(import->problem);
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, begin_element, end_element);
    XML_SetCharacterDataHandler(reader.parser, handlers.collect_text ? collect_text : NULL);
    XML_SetStartDoctypeDeclHandler(reader.parser, reject_doctype);
    Text text = text_of(file->bytes);
    bool done = feed_parser(import, &reader, &text);
    if (import_continues(import) && !done)
        problem_set(import->problem, PROBLEM_INVALID, "%s, at line %zu of %.200s in the 3MF",
                    reader.error ? reader.error : XML_ErrorString(XML_GetErrorCode(reader.parser)),
                    get_error_line(&reader, file->bytes), xml_get_file_name(file));
    XML_ParserFree(reader.parser);
    return done && import_continues(import);
}
