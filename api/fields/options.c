#include "api/fields/options.h"

#include "api/fields/color.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_NAME = 200, DEEPEST_HINT = 2 };

// cJSON allocates from the reader's arena here, and its functions pass a NULL on. So a refusal is noticed
// once, at the end.

// Also ".5" and "+1", which JSON does not allow. NULL for anything else.
static cJSON *parse_number(const char *text) {
    char *end;
    double number = strtod(text, &end);
    return end != text && end[strspn(end, " ")] == '\0' && isfinite(number) ? cJSON_CreateNumber(number)
                                                                            : NULL;
}

// "2", "1,2,3" or "[1,2,3]". NULL for anything else.
static cJSON *parse_numbers(const char *text, Arena *arena) {
    if (text[0] == '[')
        return cJSON_ParseWithOpts(text, NULL, true);
    if (!strchr(text, ','))
        return parse_number(text);
    cJSON *list = cJSON_CreateArray();
    for (char *rest = arena_printf(arena, "%s", text); rest;)
        if (!cJSON_AddItemToArray(list, parse_number(strsep(&rest, ","))))
            return NULL;
    return list;
}

// "a" or "a,b,c".
static cJSON *parse_words(const char *text, Arena *arena) {
    if (!strchr(text, ','))
        return cJSON_CreateString(text);
    cJSON *list = cJSON_CreateArray();
    for (char *rest = arena_printf(arena, "%s", text); rest;) {
        const char *word = strsep(&rest, ",");
        cJSON_AddItemToArray(list, cJSON_CreateString(word + strspn(word, " ")));
    }
    return list;
}

// What cannot be converted stays a string, for the reader to refuse with its usual message.
static cJSON *value_from_text(const Field *field, const char *text, Arena *arena) {
    if (field->type == FIELD_OBJECT && field->table->shorthand)
        field = field->table->fields;
    if (field->type == FIELD_TEXT || field->type == FIELD_NAME ||
        (field->type == FIELD_CHOICE && !field->false_true))
        return cJSON_CreateString(text);
    if (field->type == FIELD_BOOLEAN || field->false_true) {
        bool yes = strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
        bool no = strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0;
        return yes || no ? cJSON_CreateBool(yes) : cJSON_CreateString(text);
    }
    if (field->type == FIELD_COLOR || field->type == FIELD_CHOICE_OR_COLOR) {
        const char *hex = arena_printf(arena, "#%s", text);
        if (hex && color_parse(hex, &(Rgb){}))
            return cJSON_CreateString(hex);
    }
    cJSON *numbers = parse_numbers(text, arena);
    if (!numbers && (field->type == FIELD_CHOICES || field->type == FIELD_SERIES))
        return parse_words(text, arena);
    return numbers ? numbers : cJSON_CreateString(text);
}

static cJSON *put(cJSON *object, const char *key, cJSON *value) {
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    return cJSON_AddItemToObjectCS(object, key, value) ? value : NULL;
}

// The object or array that the field holds, made if it is missing and spelt out if it is in shorthand.
static cJSON *container_of(cJSON *object, const Field *field) {
    cJSON *present = cJSON_GetObjectItemCaseSensitive(object, field->name);
    if (present && (cJSON_IsObject(present) || !field->table->shorthand))
        return present;
    cJSON *made = field->type == FIELD_LIST ? cJSON_CreateArray() : cJSON_CreateObject();
    if (present)
        put(made, field->table->fields->name, cJSON_DetachItemViaPointer(object, present));
    return put(object, field->name, made);
}

static bool set_in_object(const Reader *reader, const Table *table, cJSON *object, const Path *path,
                          char *steps, const char *text);

static bool set_in_list(const Reader *reader, const Table *table, cJSON *list, const Path *path, char *steps,
                        const char *text) {
    if (!cJSON_IsArray(list))
        return true;
    char *end;
    size_t index = strtoul(steps, &end, 10), count = (size_t)cJSON_GetArraySize(list);
    if (end == steps || *end != '.' || index > count)
        return path_refuse(path, reader->problem,
                           "is a list, so an option goes on with an index from 0 to %zu and a key, not %s",
                           count, phrase_quote(steps).text);
    if (index == count)
        cJSON_AddItemToArray(list, cJSON_CreateObject());
    cJSON *item = cJSON_GetArrayItem(list, (int)index);
    return set_in_object(reader, table, item, PATH_INDEX(path, index), end + 1, text);
}

static bool set_in_object(const Reader *reader, const Table *table, cJSON *object, const Path *path,
                          char *steps, const char *text) {
    if (!cJSON_IsObject(object))
        return true; // the reader will refuse it
    const Path *at = PATH_KEY(path, strsep(&steps, "."));
    const Field *field = table_find(table, at->key);
    if (!field)
        return refuse_unknown_key(reader, table, at);
    if (!steps) {
        put(object, field->name, value_from_text(field, text, reader->arena));
        return true;
    }
    if (!field->table || field->type == FIELD_SERIES)
        return path_refuse(at, reader->problem, "has no key %s; it must be %s", phrase_quote(steps).text,
                           field_expectation(field).text);
    cJSON *inner = container_of(object, field);
    return field->type == FIELD_LIST ? set_in_list(reader, field->table, inner, at, steps, text)
                                     : set_in_object(reader, field->table, inner, at, steps, text);
}

typedef struct Hint {
    Suggestion suggestion;
    Phrase above; // the path to the suggestion, with its last dot
} Hint;

// Offers the keys that lie `depth` steps below the table.
static void offer_keys(Hint *hint, const Table *table, const char *above, int depth) {
    for (const Field *field = table->fields; field < table->fields + table->count; field++) {
        Suggestion before = hint->suggestion;
        Phrase path = {};
        if (depth == 0) {
            suggestion_offer(&hint->suggestion, field->name);
            if (before.nearest != hint->suggestion.nearest)
                phrase_add(&path, "%s", above), hint->above = path;
        } else if (field->table && field->type != FIELD_SERIES) {
            phrase_add(&path, "%s%s.%s", above, field->name, field->type == FIELD_LIST ? "0." : "");
            offer_keys(hint, field->table, path.text, depth - 1);
        }
    }
}

// Its first word may be a misspelt short name, or a key that lacks the path to it.
static bool refuse_unknown_option(const Reader *reader, const Table *table, const ShortName *short_names,
                                  const char *name, const char *first_word) {
    const char *rest = name + strlen(first_word);
    Hint hint = {.suggestion.typed = first_word};
    for (const ShortName *known = short_names; known->name && !*rest; known++)
        suggestion_offer(&hint.suggestion, known->name);
    for (int depth = 0; depth <= DEEPEST_HINT; depth++)
        offer_keys(&hint, table, "", depth);
    Phrase guess = {}, known = {};
    if (hint.suggestion.nearest) {
        phrase_add(&hint.above, "%s%s", hint.suggestion.nearest, rest);
        phrase_add(&guess, "; did you mean %s?", phrase_quote(hint.above.text).text);
    }
    for (const ShortName *each = short_names; each->name; each++)
        phrase_add(&known, "%s, ", each->name);
    return problem_set(reader->problem, PROBLEM_INVALID,
                       "there is no option %s%s An option is %sor the dotted path of a field",
                       phrase_quote(name).text, *guess.text ? guess.text : ".", known.text);
}

static bool apply(const Reader *reader, const Table *table, const ShortName *short_names, Option option,
                  cJSON *root) {
    const char *path = option.name;
    for (const ShortName *known = short_names; known->name; known++)
        if (strcmp(known->name, option.name) == 0)
            path = known->path;
    char first_word[LONGEST_NAME + 1];
    snprintf(first_word, sizeof first_word, "%.*s", (int)strcspn(path, "."), path);
    if (strlen(path) > LONGEST_NAME || !table_find(table, first_word))
        return refuse_unknown_option(reader, table, short_names, option.name, first_word);
    char *steps = arena_printf(reader->arena, "%s", path);
    return !steps || set_in_object(reader, table, root, NULL, steps, option.value ? option.value : "");
}

bool options_apply(const Reader *reader, const Table *table, const ShortName *short_names,
                   const Option *options, size_t count, cJSON *root) {
    Arena *before = json_use_arena(reader->arena);
    bool applied = true;
    for (size_t i = 0; i < count && applied; i++)
        applied = apply(reader, table, short_names, options[i], root);
    json_use_arena(before);
    return applied && (!arena_failed(reader->arena) || problem_interrupted(reader->problem));
}
