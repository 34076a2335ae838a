#include "converter/model/collada/xml.h"

#include "api/base/decimal.h"

#include <stdlib.h>
#include <utf8proc.h>

typedef struct XmlParser {
    Arena *arena;
    Bytes file, rest;
    XmlElement *open, *last_closed;
    LIST(uint8_t) joined_text; // of the open element, once comments or CDATA have split it
} XmlParser;

static Bytes trim_space(Bytes text) {
    while (text.size && text.data[0] <= ' ')
        text = bytes_from(text, 1);
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

[[noreturn]] static void reject_truncated(const XmlParser *parser) {
    reject_file("it is truncated inside <%.*s>", (int)MIN(parser->open->name.size, 60),
                parser->open->name.data);
}

// Returns the text before the next `delimiter`, and consumes both.
static Bytes take_until(XmlParser *parser, const char *delimiter) {
    const uint8_t *found = memmem(parser->rest.data, parser->rest.size, delimiter, strlen(delimiter));
    if (!found)
        reject_truncated(parser);
    Bytes text = {parser->rest.data, found - parser->rest.data};
    parser->rest = bytes_from(parser->rest, text.size + strlen(delimiter));
    return text;
}

static bool take_prefix(XmlParser *parser, const char *prefix) {
    bool is_found = bytes_start_with(parser->rest, prefix);
    parser->rest = bytes_from(parser->rest, is_found ? strlen(prefix) : 0);
    return is_found;
}

// Returns the text of a tag up to its '>', which may also occur in attribute values.
static Bytes take_tag(XmlParser *parser) {
    uint8_t quote = 0;
    for (size_t i = 0; i < parser->rest.size; i++) {
        uint8_t c = parser->rest.data[i];
        if (c == '>' && !quote) {
            Bytes tag = {parser->rest.data, i};
            parser->rest = bytes_from(parser->rest, i + 1);
            return tag;
        }
        quote = c == quote ? 0 : !quote && (c == '"' || c == '\'') ? c : quote;
    }
    reject_truncated(parser);
}

static Bytes get_local_name(Bytes tag) {
    size_t start = 0, end = 0;
    for (; end < tag.size && tag.data[end] > ' ' && tag.data[end] != '/'; end++)
        start = tag.data[end] == ':' ? end + 1 : start;
    return (Bytes){tag.data + start, end - start};
}

static void append_text(XmlParser *parser, Bytes text) {
    Bytes *content = &parser->open->text;
    if (parser->open->first_child || !trim_space(text).size)
        return;
    if (!content->size) {
        *content = text;
        parser->joined_text = (typeof(parser->joined_text)){};
        return;
    }
    for (size_t i = parser->joined_text.count; i < content->size + text.size; i++)
        LIST_APPEND(parser->arena, &parser->joined_text,
                    i < content->size ? content->data[i] : text.data[i - content->size]);
    *content = (Bytes){parser->joined_text.items, parser->joined_text.count};
}

static void close_element(XmlParser *parser) {
    parser->last_closed = parser->open;
    parser->open = parser->open->parent;
}

static void parse_start_tag(XmlParser *parser) {
    Bytes tag = take_tag(parser), name = get_local_name(tag);
    XmlElement *element = ARENA_ARRAY(parser->arena, XmlElement, 1);
    *element = (XmlElement){.name = name,
                            .attributes = bytes_from(tag, name.data + name.size - tag.data),
                            .parent = parser->open};
    *(parser->open->first_child ? &parser->last_closed->next : &parser->open->first_child) = element;
    parser->open = element;
    if (tag.size && tag.data[tag.size - 1] == '/')
        close_element(parser);
}

static void parse_end_tag(XmlParser *parser) {
    Bytes name = get_local_name(take_until(parser, ">")), expected = parser->open->name;
    if (!parser->open->parent || !bytes_equal(name, expected))
        reject_file("the end tag </%.*s> at byte %td does not match <%.*s>", (int)MIN(name.size, 60),
                    name.data, name.data - parser->file.data, (int)MIN(expected.size, 60), expected.data);
    close_element(parser);
}

// Returns `file` as UTF-8 if it starts with a UTF-16 byte order mark, and otherwise unchanged.
static Bytes convert_utf16(Bytes file, Arena *arena) {
    bool is_big_endian = bytes_start_with(file, "\xFE\xFF");
    if (!is_big_endian && !bytes_start_with(file, "\xFF\xFE"))
        return file;
    uint8_t *text = ARENA_ARRAY(arena, uint8_t, file.size / 2 * 3), *out = text;
    for (size_t i = 2, high_surrogate = 0; i + 1 < file.size; i += 2) {
        int32_t code = file.data[i + is_big_endian] | file.data[i + !is_big_endian] << 8;
        if (code >> 10 == 0xDC00 >> 10 && high_surrogate)
            code = 0x10000 + ((high_surrogate & 0x3FF) << 10 | (code & 0x3FF));
        high_surrogate = code >> 10 == 0xD800 >> 10 ? code : 0;
        out += high_surrogate ? 0 : utf8proc_encode_char(code, out);
    }
    return (Bytes){text, out - text};
}

XmlElement *xml_parse_document(Bytes file, Arena *arena) {
    file = convert_utf16(file, arena);
    XmlElement *document = arena_copy(arena, &(XmlElement){.name = bytes_of("?xml")}, 1, sizeof *document);
    XmlParser parser = {.arena = arena, .file = file, .rest = file, .open = document};
    while (!document->first_child || parser.open != document) {
        append_text(&parser, take_until(&parser, "<"));
        if (take_prefix(&parser, "/"))
            parse_end_tag(&parser);
        else if (take_prefix(&parser, "!--"))
            take_until(&parser, "-->");
        else if (take_prefix(&parser, "![CDATA["))
            append_text(&parser, take_until(&parser, "]]>"));
        else if (take_prefix(&parser, "?") || take_prefix(&parser, "!"))
            take_until(&parser, ">");
        else
            parse_start_tag(&parser);
    }
    return document->first_child;
}

bool xml_has_name(const XmlElement *element, const char *name) {
    return element && bytes_equal_string(element->name, name);
}

XmlElement *xml_find_from(XmlElement *element, const char *name) {
    while (element && !xml_has_name(element, name))
        element = element->next;
    return element;
}

XmlElement *xml_get_next_descendant(const XmlElement *element, const XmlElement *root) {
    if (!element || element->first_child)
        return element ? element->first_child : NULL;
    while (element != root && !element->next)
        element = element->parent;
    return element == root ? NULL : element->next;
}

XmlElement *xml_find_descendant(const XmlElement *root, const char *name) {
    XmlElement *element = xml_get_next_descendant(root, root);
    while (element && !xml_has_name(element, name))
        element = xml_get_next_descendant(element, root);
    return element;
}

Bytes element_get_attribute(const XmlElement *element, const char *name) {
    for (Bytes rest = element ? element->attributes : (Bytes){}; rest.size;) {
        const uint8_t *equals = memchr(rest.data, '=', rest.size);
        Bytes value = equals ? trim_space(bytes_from(rest, equals + 1 - rest.data)) : (Bytes){};
        const uint8_t *end = value.size ? memchr(value.data + 1, value.data[0], value.size - 1) : NULL;
        if (!end)
            break;
        if (bytes_equal_string(trim_space((Bytes){rest.data, equals - rest.data}), name))
            return (Bytes){value.data + 1, end - value.data - 1};
        rest = bytes_from(rest, end + 1 - rest.data);
    }
    return bytes_of("");
}

Bytes element_get_text(const XmlElement *element) {
    return element && element->text.size ? trim_space(element->text) : bytes_of("");
}

double xml_parse_number(Bytes text, double fallback) {
    double number;
    const char *start = (const char *)trim_space(text).data;
    return decimal_read(start, (const char *)text.data + text.size, ',', &number) ? number : fallback;
}

// Decodes the entity that starts at *cursor and advances past it. Returns '&' if there is none.
static int32_t take_entity(char **cursor) {
    static const char *const names[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncmp(*cursor, names[i], strlen(names[i])) == 0) {
            *cursor += strlen(names[i]);
            return "&<>\"'"[i];
        }
    char *digits = *cursor + 2, *end = *cursor;
    long code = (*cursor)[1] == '#' ? strtol(digits + (*digits == 'x'), &end, *digits == 'x' ? 16 : 10) : 0;
    bool is_valid = *end == ';' && code > 0 && code <= 0x10FFFF;
    *cursor = is_valid ? end + 1 : *cursor + 1;
    return is_valid ? (int32_t)code : '&';
}

char *xml_decode_string(Bytes text, Arena *arena) {
    char *string = bytes_copy_string(arena, text), *out = string;
    for (char *cursor = string; *cursor;)
        if (*cursor == '&')
            out += utf8proc_encode_char(take_entity(&cursor), (uint8_t *)out);
        else
            *out++ = *cursor++;
    *out = '\0';
    return string;
}
