#include "api/json/number_arrays.h"

#include "api/base/decimal.h"
#include "renderer/base/vec.h"

#include <limits.h>

enum { SHORTEST_ARRAY = 1 << 10, RUN_BYTES = 1 << 16, NODES_AT_ONCE = 64 };

// Items of one array, for one task.
typedef struct Run {
    const char *at, *end;
    cJSON list; // with no child if the text is anything else
    cJSON *spare, *spare_end;
} Run;

typedef struct LiftedArray {
    const char *begin, *end; // between its brackets
    size_t key;              // how many strings the text has up to here
    Span runs;
    cJSON list;
} LiftedArray;

typedef struct Lifter {
    const TaskContext *work;
    LiftedArrays *lifted;
    Run *runs;
    size_t run_count, run_capacity, array_capacity;
} Lifter;

static const char *skip_space(const char *at, const char *end) {
    while (at < end && (unsigned char)*at <= ' ')
        at++;
    return at;
}

// Reading

// Consumes the character if it is the next but for space.
static bool take(Run *run, char character) {
    run->at = skip_space(run->at, run->end);
    bool found = run->at < run->end && *run->at == character;
    run->at += found;
    return found;
}

// In cJSON, the first item's `prev` is the last.
static void append_items(cJSON *list, cJSON *first) {
    cJSON *last = first->prev;
    if (list->child)
        first->prev = list->child->prev, first->prev->next = first;
    else
        list->child = first;
    list->child->prev = last;
}

static bool read_number(Run *run, cJSON *item) {
    if (run->at == run->end || !(is_digit(*run->at) || *run->at == '-'))
        return false;
    run->at = decimal_read(run->at, run->end, '.', &item->valuedouble);
    item->valueint = (int)CLAMP(item->valuedouble, INT_MIN, INT_MAX);
    return run->at;
}

static bool read_items(const TaskContext *work, Run *run, cJSON *list) {
    do {
        if (run->spare == run->spare_end) {
            if (is_cancelled(work) || !(run->spare = ARENA_ARRAY(work->arena, cJSON, NODES_AT_ONCE)))
                return false;
            run->spare_end = run->spare + NODES_AT_ONCE;
        }
        cJSON *item = run->spare++;
        bool is_row = take(run, '[');
        *item = (cJSON){.prev = item, .type = is_row ? cJSON_Array : cJSON_Number};
        append_items(list, item);
        if (!(is_row ? list == &run->list && read_items(work, run, item) && take(run, ']')
                     : read_number(run, item)))
            return false;
    } while (take(run, ','));
    return true;
}

static void read_run(void *context, size_t index, unsigned) {
    const Lifter *lifter = context;
    Run run = lifter->runs[index];
    if (read_items(lifter->work, &run, &run.list) && run.at == run.end)
        lifter->runs[index].list = run.list;
}

// Finding

// The comma at which a run that starts here ends, or else the array's end.
static const char *run_end(const char *at, const char *end) {
    if (end - at <= RUN_BYTES)
        return end;
    const char *cut =
        *skip_space(at, end) == '[' ? memchr(at + RUN_BYTES, ']', end - at - RUN_BYTES) : at + RUN_BYTES;
    cut = cut ? memchr(cut, ',', end - cut) : NULL;
    return cut ? cut : end;
}

static bool add_array(Lifter *lifter, LiftedArray array) {
    Arena *arena = lifter->work->arena;
    LiftedArrays *lifted = lifter->lifted;
    array.runs.begin = lifter->run_count;
    for (const char *at = array.begin, *cut; at <= array.end; at = cut + 1) {
        if (!(lifter->runs =
                  arena_grow(arena, lifter->runs, &lifter->run_capacity, lifter->run_count + 1, sizeof(Run))))
            return false;
        cut = run_end(at, array.end);
        lifter->runs[lifter->run_count++] = (Run){.at = at, .end = cut};
    }
    array.runs.end = lifter->run_count;
    lifted->items =
        arena_grow(arena, lifted->items, &lifter->array_capacity, lifted->count + 1, sizeof array);
    if (lifted->items)
        lifted->items[lifted->count++] = array;
    return lifted->items;
}

// Between a key and the next string, an array of numbers ends with the last bracket before any brace.
static bool search_gap(Lifter *lifter, const char *at, const char *end, size_t key) {
    Run gap = {.at = at, .end = end};
    if (end - at < SHORTEST_ARRAY || !take(&gap, ':') || !take(&gap, '['))
        return true;
    const char *brace = memchr(gap.at, '}', end - gap.at);
    const char *close = memrchr(gap.at, ']', (brace ? brace : end) - gap.at);
    return !close || add_array(lifter, (LiftedArray){.begin = gap.at, .end = close, .key = key});
}

// Just past the closing quote; NULL if there is none.
static const char *string_end(const char *quote, const char *end) {
    while ((quote = memchr(quote + 1, '"', end - quote - 1))) {
        const char *escapes = quote;
        while (escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2 == 0)
            return quote + 1;
    }
    return NULL;
}

static bool find_arrays(Lifter *lifter, const char *at, const char *end) {
    for (size_t strings = 0; at && at < end; strings++) {
        const char *quote = memchr(at, '"', end - at);
        if (!search_gap(lifter, at, quote ? quote : end, strings) ||
            (strings % 4096 == 0 && is_cancelled(lifter->work)))
            return false;
        at = quote ? string_end(quote, end) : NULL;
    }
    return true;
}

// Joining

static bool join_runs(const Lifter *lifter, LiftedArray *array) {
    for (size_t i = array->runs.begin; i < array->runs.end; i++) {
        if (!lifter->runs[i].list.child)
            return false;
        append_items(&array->list, lifter->runs[i].list.child);
    }
    return true;
}

static bool cut_out_arrays(LiftedArrays *lifted, Arena *arena) {
    const char *from = (const char *)lifted->rest.data;
    size_t size = lifted->rest.size;
    for (size_t i = 0; i < lifted->count; i++)
        size -= lifted->items[i].end - lifted->items[i].begin;
    uint8_t *rest = arena_alloc(arena, size, 1), *to = rest;
    if (!rest)
        return false;
    for (size_t i = 0; i < lifted->count; from = lifted->items[i++].end)
        to = mempcpy(to, from, lifted->items[i].begin - from);
    memcpy(to, from, rest + size - to);
    lifted->rest = (Bytes){rest, size};
    return true;
}

bool json_lift_arrays(Bytes text, const TaskContext *work, LiftedArrays *lifted) {
    *lifted = (LiftedArrays){.rest = text};
    Lifter lifter = {.work = work, .lifted = lifted};
    const char *start = (const char *)text.data;
    if (!find_arrays(&lifter, start, start + text.size) ||
        !parallel_for(work, lifter.run_count, read_run, &lifter))
        return false;
    if (!lifter.runs)
        return true;
    size_t kept = 0;
    for (size_t i = 0; i < lifted->count; i++)
        if (join_runs(&lifter, &lifted->items[i]))
            lifted->items[kept++] = lifted->items[i];
    lifted->count = kept;
    return kept == 0 || cut_out_arrays(lifted, work->arena);
}

static void restore_within(LiftedArrays *left, size_t *strings, const cJSON *parent) {
    for (cJSON *item = parent->child; item && left->count; item = item->next) {
        *strings += (item->string != NULL) + cJSON_IsString(item);
        if (*strings == left->items->key)
            item->child = left->items->list.child, left->items++, left->count--;
        else
            restore_within(left, strings, item);
    }
}

void json_restore_arrays(const LiftedArrays *lifted, cJSON *root) {
    LiftedArrays left = *lifted;
    restore_within(&left, &(size_t){0}, root);
}

size_t json_offset_before_lifting(const LiftedArrays *lifted, Bytes text, size_t offset) {
    for (size_t i = 0; i < lifted->count && lifted->items[i].begin <= (const char *)text.data + offset; i++)
        offset += lifted->items[i].end - lifted->items[i].begin;
    return offset;
}
