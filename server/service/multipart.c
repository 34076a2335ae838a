#include "server/service/multipart.h"

#include "api/base/percent.h"
#include "api/base/text.h"
#include "renderer/base/memo.h"

#include <isa-l/igzip_lib.h>
#include <strings.h>

constexpr size_t MAX_DELIMITER_LENGTH = 2 + 70;
constexpr size_t MAX_HEADERS_LENGTH = 8192;
// multipart_is reads no further than this.
constexpr size_t SNIFF_LENGTH = 2 * MAX_HEADERS_LENGTH;

static Bytes get_prefix(Bytes bytes, size_t size) {
    return (Bytes){bytes.data, size < bytes.size ? size : bytes.size};
}

static bool is_whitespace(uint8_t c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

static Bytes skip_whitespace(Bytes text) {
    while (text.size && is_whitespace(text.data[0]))
        text = bytes_from(text, 1);
    return text;
}

// Takes the text up to `separator`, or all of it, off the front, and returns that without trailing
// whitespace.
static Bytes take_until(Bytes *text, char separator) {
    const uint8_t *end = text->size ? memchr(text->data, separator, text->size) : NULL;
    Bytes taken = get_prefix(*text, end ? (size_t)(end - text->data) : text->size);
    *text = bytes_from(*text, taken.size + 1);
    while (taken.size && is_whitespace(taken.data[taken.size - 1]))
        taken.size--;
    return taken;
}

static bool equals_ignoring_case(Bytes text, const char *token) {
    return text.size == strlen(token) && strncasecmp((const char *)text.data, token, text.size) == 0;
}

// Takes a part's headers off the front, and finds its Content-Disposition. False if it has none.
static bool take_headers(Bytes *text, Bytes *disposition) {
    Bytes headers = get_prefix(*text, MAX_HEADERS_LENGTH), rest = headers;
    bool found = false;
    while (rest.size) {
        Bytes line = take_until(&rest, '\n');
        if (line.size == 0) {
            *text = bytes_from(*text, headers.size - rest.size);
            return found;
        }
        if (equals_ignoring_case(take_until(&line, ':'), "content-disposition")) {
            *disposition = line;
            found = true;
        }
    }
    return false;
}

// Takes the first line off the body, if that is a delimiter; else returns an empty range.
static Bytes take_first_delimiter(Bytes *body) {
    Bytes head = get_prefix(*body, MAX_HEADERS_LENGTH), rest = skip_whitespace(head);
    Bytes line = take_until(&rest, '\n');
    *body = bytes_from(*body, head.size - rest.size);
    return bytes_start_with(line, "--") && line.size > 2 && line.size <= MAX_DELIMITER_LENGTH
               ? line
               : get_prefix(line, 0);
}

bool multipart_is(Bytes body) {
    Bytes disposition;
    return take_first_delimiter(&body).size && take_headers(&body, &disposition);
}

// Returns whether the quoted string `text` starts with a quoted pair. Go escapes '"' and '\\' with a
// backslash, and aiohttp a space too. Browsers and curl write '"' as %22 and a backslash as itself, even as
// the last character of a value.
static bool starts_with_quoted_pair(Bytes text) {
    if (!bytes_start_with(text, "\\\""))
        return bytes_start_with(text, "\\\\") || bytes_start_with(text, "\\ ");
    Bytes rest = skip_whitespace(bytes_from(text, 2));
    return rest.size && rest.data[0] != ';' && memchr(rest.data, '"', rest.size);
}

// Takes a parameter's value and the ';' after it off the front of `text`, and writes it to `value` unquoted.
static void take_value(Bytes *text, char value[static MAX_HEADERS_LENGTH]) {
    size_t length = 0;
    *text = skip_whitespace(*text);
    if (bytes_start_with(*text, "\"")) {
        for (*text = bytes_from(*text, 1); text->size && text->data[0] != '"'; *text = bytes_from(*text, 1)) {
            *text = bytes_from(*text, starts_with_quoted_pair(*text));
            value[length++] = (char)text->data[0];
        }
        take_until(text, ';');
    } else {
        Bytes token = take_until(text, ';');
        length = token.size;
        memcpy(value, token.data, length);
    }
    value[length] = '\0';
}

// A file name or a field name.
typedef struct PartName {
    const char *literal; // as it was sent; NULL if the parameter is absent or empty
    const char *decoded; // percent-decoded; `literal` itself if that changes nothing or gives invalid UTF-8
    bool is_extended;    // from filename* or name* (RFC 8187), which takes precedence
} PartName;

static void set_name(PartName *name, char *value, bool is_extended, Arena *arena) {
    if (is_extended) { // charset'language'text
        strsep(&value, "'");
        strsep(&value, "'");
    }
    if (!value || !*value || name->is_extended)
        return;
    const char *literal = arena_printf(arena, "%s", value);
    percent_decode(value);
    if (!literal || utf8_valid_size(bytes_of(value)) < strlen(value)) {
        if (!is_extended || !name->literal)
            *name = (PartName){literal, literal, false};
        return;
    }
    const char *decoded = strcmp(value, literal) == 0 ? literal : arena_printf(arena, "%s", value);
    *name = (PartName){is_extended ? decoded : literal, decoded, is_extended};
}

// Allocation failure shows in arena_failed.
static PartName parse_part_name(Bytes disposition, Arena *arena) {
    PartName field = {}, file = {};
    take_until(&disposition, ';');
    while (disposition.size) {
        char value[MAX_HEADERS_LENGTH];
        Bytes key = skip_whitespace(take_until(&disposition, '='));
        bool is_extended = key.size && key.data[key.size - 1] == '*';
        key.size -= is_extended;
        take_value(&disposition, value);
        if (equals_ignoring_case(key, "name"))
            set_name(&field, value, is_extended, arena);
        else if (equals_ignoring_case(key, "filename"))
            set_name(&file, value, is_extended, arena);
    }
    if (!field.literal)
        return file.literal ? file : (PartName){"", "", false};
    if (strcasecmp(field.literal, "scene") == 0)
        return (PartName){"scene", "scene", false};
    // FormData calls a nameless file "blob", and httpx calls it "upload".
    bool has_file_name =
        file.literal && strcmp(file.literal, "blob") != 0 && strcmp(file.literal, "upload") != 0;
    return has_file_name ? file : field;
}

// Gives each part its decoded name, unless another part was sent under exactly that name: a client that sends
// both "a b" and "a%20b" does not percent-encode.
static bool assign_names(NamedFile *items, const PartName *names, size_t count, Arena *arena) {
    Memo unencoded_names = {.arena = arena};
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < count; i++) {
            const void **slot = memo_slot(&unencoded_names, names[i].decoded, strlen(names[i].decoded));
            if (!slot)
                return false;
            if (names[i].decoded == names[i].literal)
                *slot = &names[i];
            items[i].name = *slot ? names[i].literal : names[i].decoded;
        }
    return true;
}

// Takes a part's content and the delimiter after it off the front. `text` must follow a line feed, and
// `delimiter` starts with one. False if no delimiter comes.
static bool take_content(Bytes *text, Bytes delimiter, bool crlf, Bytes *content, bool *last) {
    for (Bytes rest = {text->data - 1, text->size + 1};;) {
        const uint8_t *found = memmem(rest.data, rest.size, delimiter.data, delimiter.size);
        if (!found)
            return false;
        rest = bytes_from(rest, (size_t)(found - rest.data) + delimiter.size);
        *last = bytes_start_with(rest, "--");
        if (!*last && !(rest.size && is_whitespace(rest.data[0])))
            continue; // content that only begins like the delimiter
        *content = get_prefix(*text, found < text->data ? 0 : (size_t)(found - text->data));
        content->size -= crlf && content->size && content->data[content->size - 1] == '\r';
        take_until(&rest, '\n');
        *text = rest;
        return true;
    }
}

bool multipart_parse(Bytes body, Arena *arena, Files *parts, Problem *problem) {
    Bytes line = take_first_delimiter(&body);
    uint8_t delimiter_text[1 + MAX_DELIMITER_LENGTH] = "\n";
    Bytes delimiter = {delimiter_text, 1 + line.size};
    memcpy(delimiter_text + 1, line.data, line.size);
    bool crlf = body.data[-2] == '\r';

    NamedFile *items = NULL;
    PartName *names = NULL;
    size_t count = 0, item_capacity = 0, name_capacity = 0;
    for (bool last = false; !last; count++) {
        Bytes disposition, content;
        if (count == MULTIPART_MAX_PARTS)
            return problem_set(problem, PROBLEM_INVALID,
                               "the multipart body has more than %zu parts; send the files in a zip",
                               MULTIPART_MAX_PARTS);
        if (!take_headers(&body, &disposition))
            return problem_set(problem, PROBLEM_MALFORMED,
                               "part %zu of the multipart body is cut off or has no Content-Disposition",
                               count + 1);
        if (!take_content(&body, delimiter, crlf, &content, &last))
            return problem_set(problem, PROBLEM_MALFORMED,
                               "the multipart body ends in part %zu, without its closing boundary",
                               count + 1);
        PartName name = parse_part_name(disposition, arena);
        items = arena_grow(arena, items, &item_capacity, count + 1, sizeof *items);
        names = arena_grow(arena, names, &name_capacity, count + 1, sizeof *names);
        if (!items || !names || arena_failed(arena))
            return problem_interrupted(problem);
        items[count] = (NamedFile){.bytes = content};
        names[count] = name;
    }
    if (!assign_names(items, names, count, arena))
        return problem_interrupted(problem);
    parts->items = items;
    parts->count = count;
    return true;
}

// Inflates only the start of `body`, so that a gzipped model that is cached is never inflated whole.
static bool is_gzipped_form(Bytes body) {
    if (!bytes_start_with(body, "\x1F\x8B"))
        return false;
    uint8_t head[SNIFF_LENGTH];
    struct inflate_state state;
    size_t size = 0;
    body = get_prefix(body, 16 * SNIFF_LENGTH);
    do { // once for each gzip member
        isal_inflate_init(&state);
        state.crc_flag = ISAL_GZIP;
        state.next_in = (uint8_t *)body.data, state.avail_in = body.size;
        state.next_out = head + size, state.avail_out = sizeof head - size;
        isal_inflate(&state); // files_unpack reports a damaged stream
        size = sizeof head - state.avail_out;
        body = bytes_from(body, body.size - state.avail_in);
    } while (state.block_state == ISAL_BLOCK_FINISH && size < sizeof head && body.size);
    return multipart_is((Bytes){head, size});
}

bool multipart_unpack(Bytes body, const Limits *limits, const TaskContext *work, Files *parts,
                      Problem *problem) {
    parts->count = 0;
    if (is_gzipped_form(body)) {
        Files inflated;
        if (!files_unpack((NamedFile){.name = "", .bytes = body}, limits, work, &inflated, problem))
            return false;
        body = inflated.items[0].bytes;
    }
    return !multipart_is(body) || multipart_parse(body, work->arena, parts, problem);
}
