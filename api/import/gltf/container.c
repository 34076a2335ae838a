#include "api/import/gltf/container.h"

#include "api/import/gltf/gltf.h"

enum { GLB_HEADER = 12, CHUNK_HEADER = 8 };

static bool is_glb(Bytes file) { return bytes_start_with(file, "glTF"); }

// The offset just past the string that starts at `start`.
static size_t skip_string(Bytes text, size_t start) {
    for (size_t at = start + 1; at < text.size; at++) {
        const uint8_t *quote = memchr(text.data + at, '"', text.size - at);
        if (!quote)
            break;
        at = (size_t)(quote - text.data);
        size_t backslashes = 0;
        while (text.data[at - 1 - backslashes] == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return at + 1;
    }
    return text.size;
}

static Bytes skip_space(Bytes text) {
    size_t at = 0;
    while (at < text.size && text.data[at] <= ' ')
        at++;
    return bytes_from(text, at);
}

// The text from a member's value on, where `text` starts with an object. Empty if there is no such member.
static Bytes find_member(Bytes text, const char *quoted_key) {
    text = skip_space(text);
    if (!bytes_start_with(text, "{") || !memmem(text.data, text.size, quoted_key, strlen(quoted_key)))
        return (Bytes){};
    for (size_t at = 1, depth = 1; at < text.size && depth > 0;) {
        uint8_t c = text.data[at];
        size_t next = c == '"' ? skip_string(text, at) : at + 1;
        if (c == '"' && depth == 1 && bytes_start_with(bytes_from(text, at), quoted_key)) {
            Bytes rest = skip_space(bytes_from(text, next));
            if (bytes_start_with(rest, ":"))
                return bytes_from(rest, 1);
        }
        depth += c == '{' || c == '[';
        depth -= c == '}' || c == ']';
        at = next;
    }
    return (Bytes){};
}

bool gltf_recognize(Bytes file) {
    return is_glb(file) || find_member(find_member(bytes_without_bom(file), "\"asset\""), "\"version\"").size;
}

static size_t word_at(Bytes bytes, size_t offset) {
    uint32_t word;
    memcpy(&word, bytes.data + offset, sizeof word);
    return word;
}

static bool cut_off(Problem *problem, const char *what, size_t promised, size_t found) {
    return problem_set(problem, PROBLEM_INVALID,
                       "the GLB is cut off: %s promises %zu bytes, and %zu were found", what, promised,
                       found);
}

static bool split_glb(Bytes file, Bytes *json, Bytes *binary, Problem *problem) {
    if (file.size < GLB_HEADER)
        return cut_off(problem, "its signature", GLB_HEADER, file.size);
    if (word_at(file, 4) != 2)
        return problem_set(problem, PROBLEM_UNSUPPORTED,
                           "this is a GLB of version %zu; only glTF 2.0 is read", word_at(file, 4));
    if (word_at(file, 8) > file.size)
        return cut_off(problem, "its header", word_at(file, 8), file.size);
    Bytes rest = bytes_from((Bytes){file.data, word_at(file, 8)}, GLB_HEADER);
    while (rest.size >= CHUNK_HEADER && !(json->data && binary->data)) {
        Bytes type = bytes_from(rest, 4), chunk = {rest.data + CHUNK_HEADER, word_at(rest, 0)};
        if (chunk.size > rest.size - CHUNK_HEADER)
            return cut_off(problem, "a chunk", chunk.size, rest.size - CHUNK_HEADER);
        if (!json->data && bytes_start_with(type, "JSON"))
            *json = chunk;
        else if (!binary->data && bytes_start_with(type, "BIN"))
            *binary = chunk;
        rest = bytes_from(rest, CHUNK_HEADER + chunk.size);
    }
    return json->data || problem_set(problem, PROBLEM_INVALID, "the GLB has no JSON chunk");
}

bool gltf_open(Document *document) {
    const Import *import = document->import;
    Bytes file = import->file->bytes, json = {};
    TaskContext scratch = context_with_arena(import->work, import->scratch);
    if (!is_glb(file)) {
        document->root = json_parse_in(file, "the glTF file", &scratch, import->problem);
    } else if (split_glb(file, &json, &document->binary_chunk, import->problem)) {
        document->root = json_parse_in(json, "the GLB's JSON chunk", &scratch, import->problem);
        if (import->problem->kind == PROBLEM_MALFORMED)
            import->problem->kind = PROBLEM_INVALID; // the body is no JSON, but a damaged model
    }
    return document->root != NULL;
}
