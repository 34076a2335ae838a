#include "api/json/json.h"

#include "api/base/text.h"
#include "api/json/number_arrays.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

// cJSON's allocator hooks are process-wide, so they look up the calling thread's arena. A thread that has
// none is that of a program which embeds the library and uses cJSON itself.
static thread_local Arena *thread_arena;

// While it parses, nodes are cut from slabs, and a stop jumps out: cJSON would first walk all that it has
// made.
enum { SLAB_SIZE = 4096 };

typedef struct Parsing {
    const TaskContext *work;
    uint8_t *slab;
    size_t left;
    jmp_buf escape;
} Parsing;

static thread_local Parsing *parsing;

static void *allocate_or_escape(size_t size) {
    void *memory = is_cancelled(parsing->work) ? NULL : arena_alloc(parsing->work->arena, size, 1);
    if (!memory)
        longjmp(parsing->escape, 1);
    return memory;
}

static void *allocate(size_t size) {
    if (!parsing)
        return thread_arena ? arena_alloc(thread_arena, size, 1) : malloc(size);
    if (size > SLAB_SIZE / 8)
        return allocate_or_escape(size);
    size = chunk_count(size, alignof(cJSON)) * alignof(cJSON);
    if (size > parsing->left)
        parsing->slab = allocate_or_escape(SLAB_SIZE), parsing->left = SLAB_SIZE;
    parsing->slab += size, parsing->left -= size;
    return parsing->slab - size;
}

static void release(void *memory) {
    if (!parsing && !thread_arena)
        free(memory);
}

static void install_hooks(void) { cJSON_InitHooks(&(cJSON_Hooks){allocate, release}); }

static void install_hooks_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_hooks);
}

Arena *json_use_arena(Arena *arena) {
    install_hooks_once();
    Arena *before = thread_arena;
    thread_arena = arena;
    return before;
}

// Counted from 1. Columns are characters, not bytes.
typedef struct Place {
    size_t line, column;
} Place;

static Place place_of(Bytes text, size_t offset) {
    Place place = {1, 1};
    for (size_t i = 0; i < offset; i++) {
        uint8_t c = text.data[i];
        place.line += c == '\n';
        place.column = c == '\n' ? 1 : place.column + ((c & 0xC0) != 0x80);
    }
    return place;
}

// How many arrays and objects are open at the end of the text.
static long open_brackets(Bytes text) {
    long depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t c = text.data[i];
        if (c == '"')
            in_string = !in_string;
        else if (in_string)
            i += c == '\\';
        else
            depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    }
    return depth;
}

// cJSON says only where it gave up: on the character at fault, or one past it if it wanted a key.
static const char *likely_cause(Bytes text, size_t offset) {
    size_t before = offset;
    while (before > 0 && (text.data[before - 1] <= ' ' || text.data[before - 1] == '}'))
        before--;
    uint8_t previous = before ? text.data[before - 1] : 0, here = offset < text.size ? text.data[offset] : 0;
    if (open_brackets(text) > 0)
        return ": it is cut off, or a closing bracket or quote is missing";
    Bytes word = bytes_from(text, offset + (here == '-'));
    if (bytes_start_with(word, "NaN") || bytes_start_with(word, "Infinity"))
        return ": JSON has no NaN or Infinity";
    if (previous == '/' || here == '/')
        return ": JSON has no comments";
    if (previous == '\'' || here == '\'')
        return ": strings and keys need double quotes";
    if (previous == ',' && (here == ']' || here == '}' || memchr(text.data + before, '}', offset - before)))
        return ": no comma may follow the last item";
    return "";
}

static void explain_failure(Bytes text, size_t offset, const char *what, Problem *problem) {
    Place place = place_of(text, offset);
    if (open_brackets((Bytes){text.data, offset}) >= CJSON_NESTING_LIMIT)
        problem_set(problem, PROBLEM_INVALID,
                    "%s nests arrays and objects more than %d deep, at line %zu, column %zu", what,
                    CJSON_NESTING_LIMIT, place.line, place.column);
    else
        problem_set(problem, PROBLEM_MALFORMED, "%s is not well-formed JSON at line %zu, column %zu%s", what,
                    place.line, place.column, likely_cause(text, offset));
}

// Sets `offset` to where it gave up.
static cJSON *parse(Bytes text, const TaskContext *work, size_t *offset) {
    Parsing state = {.work = work};
    install_hooks_once();
    if (setjmp(state.escape)) {
        parsing = NULL;
        return NULL;
    }
    const char *start = (const char *)text.data, *end = start, *limit = start + text.size;
    parsing = &state;
    cJSON *root = cJSON_ParseWithLengthOpts(start, text.size, &end, false);
    parsing = NULL;
    while (root && end < limit && (unsigned char)*end <= ' ')
        end++;
    *offset = end - start;
    return end == limit ? root : NULL;
}

cJSON *json_parse_in(Bytes text, const char *what, const TaskContext *work, Problem *problem) {
    text = bytes_without_bom(text);
    LiftedArrays lifted;
    size_t offset = 0;
    cJSON *root = json_lift_arrays(text, work, &lifted) ? parse(lifted.rest, work, &offset) : NULL;
    if (root)
        json_restore_arrays(&lifted, root);
    else if (arena_failed(work->arena) || is_cancelled(work))
        problem_interrupted(problem);
    else
        explain_failure(text, json_offset_before_lifting(&lifted, text, offset), what, problem);
    return root;
}

Bytes json_skip_space(Bytes text) {
    text = bytes_without_bom(text);
    size_t start = 0;
    while (start < text.size && text.data[start] && strchr(" \t\r\n", text.data[start]))
        start++;
    return bytes_from(text, start);
}

bool json_check_encoding(Bytes text, const char *what, Problem *problem) {
    text = bytes_without_bom(text);
    size_t valid = utf8_valid_size(text);
    if (valid == text.size)
        return true;
    Place place = place_of(text, valid);
    return problem_set(problem, PROBLEM_MALFORMED,
                       "%s is not UTF-8 at line %zu, column %zu (byte 0x%02X); save it as UTF-8", what,
                       place.line, place.column, text.data[valid]);
}
