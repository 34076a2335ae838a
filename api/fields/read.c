#include "api/fields/read.h"

#include "api/fields/color.h"

#include <limits.h>

static Phrase value_phrase(const cJSON *json) {
    Phrase phrase = {};
    if (cJSON_IsString(json))
        return phrase_quote(json->valuestring);
    if (cJSON_IsNumber(json) && isfinite(json->valuedouble))
        phrase_add(&phrase, "%.15g", json->valuedouble);
    else if (cJSON_IsNumber(json))
        phrase_add(&phrase, "one too large to be finite");
    else if (cJSON_IsArray(json))
        phrase_add(&phrase, "an array of %d", cJSON_GetArraySize(json));
    else if (cJSON_IsBool(json))
        phrase_add(&phrase, cJSON_IsTrue(json) ? "true" : "false");
    else
        phrase_add(&phrase, cJSON_IsNull(json) ? "null" : "an object");
    return phrase;
}

static Phrase did_you_mean(const Field *field, const cJSON *json) {
    Phrase phrase = {};
    if (!cJSON_IsString(json))
        return phrase;
    Suggestion suggestion = {.typed = json->valuestring};
    for (Words word = field->choices; word && *word; word++)
        suggestion_offer(&suggestion, *word);
    if (field->type == FIELD_COLOR || field->type == FIELD_CHOICE_OR_COLOR)
        color_offer_names(&suggestion);
    if (suggestion.nearest)
        phrase_add(&phrase, "; did you mean \"%s\"?", suggestion.nearest);
    return phrase;
}

// Out of line, so that its phrases do not weigh on the stack frames of the readers.
[[gnu::cold, gnu::noinline]] static bool refuse_value(const Reader *reader, const Field *field,
                                                      const cJSON *json, const Path *path) {
    return path_refuse(path, reader->problem, "must be %s, not %s%s", field_expectation(field).text,
                       value_phrase(json).text, did_you_mean(field, json).text);
}

bool refuse_unknown_key(const Reader *reader, const Table *table, const Path *path) {
    Suggestion suggestion = {.typed = path->key};
    Phrase known = {};
    for (size_t i = 0; i < table->count; i++) {
        suggestion_offer(&suggestion, table->fields[i].name);
        phrase_add_alternative(&known, table->fields[i].name, i, i + 1 == table->count);
    }
    if (suggestion.nearest)
        return path_refuse(path, reader->problem, "is not a known key; did you mean \"%s\"?",
                           suggestion.nearest);
    char *last_comma = strrchr(known.text, ',');
    bool cut = strlen(known.text) + 1 == sizeof known.text && last_comma;
    if (cut)
        *last_comma = '\0';
    return path_refuse(path, reader->problem, "is not a known key; use %s%s", known.text, cut ? ", ..." : "");
}

bool read_number(const Reader *reader, Range range, const cJSON *json, const Path *path, double *number) {
    *number = json->valuedouble;
    return (cJSON_IsNumber(json) && range_holds(range, *number)) ||
           refuse_value(reader, &(Field){.type = FIELD_NUMBER, .range = range}, json, path);
}

static bool is_array_of(const cJSON *json, size_t count) {
    return cJSON_IsArray(json) && (size_t)cJSON_GetArraySize(json) == count;
}

static bool read_numbers(const Reader *reader, const Field *field, const cJSON *json, const Path *path,
                         double *numbers, size_t count) {
    if (!is_array_of(json, count))
        return refuse_value(reader, field, json, path);
    const cJSON *item = json->child;
    for (size_t i = 0; i < count; i++, item = item->next)
        if (!read_number(reader, field->range, item, PATH_INDEX(path, i), &numbers[i]))
            return false;
    return true;
}

static bool read_vector(const Reader *reader, const Field *field, const cJSON *json, const Path *path,
                        void *member) {
    double v[3] = {};
    if (field->type == FIELD_FACTORS && cJSON_IsNumber(json)) {
        if (!read_number(reader, field->range, json, path, &v[0]))
            return false;
        v[1] = v[2] = v[0];
    } else if (!read_numbers(reader, field, json, path, v, field_components(field))) {
        return false;
    }
    if (field->type == FIELD_DIRECTION && vec3_length((Vec3){v[0], v[1], v[2]}) == 0)
        return path_refuse(path, reader->problem, "is a direction, so it must not have length 0");
    memcpy(member, v, field->size);
    return true;
}

static bool read_matrix(const Reader *reader, const Field *field, const cJSON *json, const Path *path,
                        Affine *matrix) {
    double rows[4][4] = {}, flat[16] = {};
    if (is_array_of(json, 4) || (is_array_of(json, 3) && cJSON_IsArray(json->child))) {
        rows[3][3] = 1;
        const cJSON *row = json->child;
        for (size_t i = 0; row; i++, row = row->next) {
            Field four = {.type = FIELD_VECTOR, .size = sizeof rows[i], .range = field->range};
            if (!read_numbers(reader, &four, row, PATH_INDEX(path, i), rows[i], 4))
                return false;
        }
    } else {
        if (!read_numbers(reader, field, json, path, flat, 16))
            return false;
        for (size_t i = 0; i < 16; i++)
            rows[i % 4][i / 4] = flat[i];
    }
    // Inverting a matrix leaves rounding errors in this row.
    if (fabs(rows[3][0]) + fabs(rows[3][1]) + fabs(rows[3][2]) + fabs(rows[3][3] - 1) > 1e-6)
        return path_refuse(path, reader->problem,
                           "must have 0, 0, 0, 1 as its last row; give %s, and transpose it if need be",
                           field_expectation(field).text);
    memcpy(matrix->m, rows, sizeof matrix->m);
    return true;
}

static bool read_color(const Reader *reader, const Field *field, const cJSON *json, const Path *path,
                       Rgb *color) {
    if (cJSON_IsString(json))
        return color_parse(json->valuestring, color) || refuse_value(reader, field, json, path);
    double linear[3] = {};
    bool read = read_numbers(reader, field, json, path, linear, 3);
    if (read)
        *color = (Rgb){linear[0], linear[1], linear[2]};
    return read;
}

// The number of choices if the value is none of them.
static int choice_index(Words choices, const cJSON *json) {
    int index = 0;
    while (choices[index] && !(cJSON_IsString(json) && strcasecmp(choices[index], json->valuestring) == 0))
        index++;
    return index;
}

static bool is_whole(const cJSON *json, Range range) {
    return cJSON_IsNumber(json) && range_holds(range, json->valuedouble) &&
           json->valuedouble == floor(json->valuedouble);
}

static bool read_choices(const Reader *reader, const Field *field, const cJSON *json, const Path *path,
                         unsigned *chosen) {
    bool listed = cJSON_IsArray(json) && json->child;
    size_t index = 0;
    *chosen = 0;
    for (const cJSON *item = listed ? json->child : json; item; item = listed ? item->next : NULL, index++) {
        int choice = choice_index(field->choices, item);
        if (!field->choices[choice])
            return refuse_value(reader, field, item, listed ? PATH_INDEX(path, index) : path);
        *chosen |= 1u << choice;
    }
    return true;
}

static bool is_series(const Field *field, const cJSON *json) {
    Words names = field->table->named_by->choices;
    return is_whole(json, field->range) || field->choices[choice_index(field->choices, json)] ||
           names[choice_index(names, json)] || (cJSON_IsArray(json) && json->child);
}

// NAN if the value does not suit the field.
static double scalar_of(const Field *field, const cJSON *json) {
    if (field->type == FIELD_BOOLEAN)
        return cJSON_IsBool(json) ? (double)cJSON_IsTrue(json) : NAN;
    if (field->type == FIELD_INTEGER && field->choices && cJSON_IsString(json)) {
        int index = choice_index(field->choices, json);
        return field->choices[index] ? -1.0 - index : NAN;
    }
    if (field->type == FIELD_INTEGER)
        return is_whole(json, field->range) ? json->valuedouble : NAN;
    if (field->type != FIELD_CHOICE)
        return cJSON_IsNumber(json) && range_holds(field->range, json->valuedouble) ? json->valuedouble : NAN;
    cJSON named = {.type = cJSON_String};
    if (field->false_true && cJSON_IsBool(json))
        named.valuestring = (char *)field->false_true[cJSON_IsTrue(json)];
    int index = choice_index(field->choices, named.valuestring ? &named : json);
    return field->choices[index] ? (double)index : NAN;
}

static bool read_text(const Reader *reader, const Field *field, const cJSON *json, const Path *path,
                      const char **text) {
    if (field->type == FIELD_NAME && is_whole(json, (Range){.max = INT_MAX})) {
        *text = arena_printf(reader->arena, "%d", json->valueint);
        return *text || problem_interrupted(reader->problem);
    }
    if (!cJSON_IsString(json))
        return refuse_value(reader, field, json, path);
    if (field->size)
        *text = json->valuestring;
    return true;
}

bool read_field(const Reader *reader, const Field *field, const cJSON *json, const Path *path, void *member) {
    switch (field->type) {
    case FIELD_BOOLEAN:
    case FIELD_INTEGER:
    case FIELD_NUMBER:
    case FIELD_RADIANS:
    case FIELD_CHOICE: {
        double value = scalar_of(field, json);
        if (isnan(value))
            return refuse_value(reader, field, json, path);
        field_store(field, member, value);
        return true;
    }
    case FIELD_CHOICES:
        return read_choices(reader, field, json, path, member);
    case FIELD_SERIES:
        *(const cJSON **)member = json;
        return is_series(field, json) || refuse_value(reader, field, json, path);
    case FIELD_TEXT:
    case FIELD_NAME:
        return read_text(reader, field, json, path, member);
    case FIELD_VECTOR:
    case FIELD_DIRECTION:
    case FIELD_FACTORS:
        return read_vector(reader, field, json, path, member);
    case FIELD_MATRIX:
        return read_matrix(reader, field, json, path, member);
    case FIELD_COLOR:
        return read_color(reader, field, json, path, member);
    case FIELD_CHOICE_OR_COLOR: {
        ChoiceOrColor *either = member;
        either->choice = choice_index(field->choices, json);
        return field->choices[either->choice] || read_color(reader, field, json, path, &either->color);
    }
    case FIELD_OBJECT:
        return read_object(reader, field->table, json, path, member);
    case FIELD_LATER:
    case FIELD_LIST:
    case FIELD_NUMBERS:
    case FIELD_COLORS:
        *(const cJSON **)member = json;
        return (field->type == FIELD_LATER ? cJSON_IsObject(json) : cJSON_IsArray(json)) ||
               refuse_value(reader, field, json, path);
    }
    return false;
}

static const char *first_present(const cJSON *object, Words keys) {
    while (keys && *keys && !json_has(object, *keys))
        keys++;
    return keys ? *keys : NULL;
}

static bool check_company(const Reader *reader, const Table *table, const Field *field, const cJSON *json,
                          const Path *path, const void *target) {
    const char *rival = first_present(json, field->excludes);
    if (rival)
        return path_refuse(path, reader->problem, "conflicts with \"%s\"; give one of the two", rival);
    if (field->needs && !first_present(json, field->needs))
        return path_refuse(path, reader->problem, "needs %s beside it", words_phrase(field->needs, ~0u).text);
    if (!field->only_with)
        return true;
    const Field *first = table->fields;
    int choice = (int)field_load(first, (const char *)target + first->offset);
    return field->only_with >> choice & 1 ||
           path_refuse(path, reader->problem, "is only for %s %s, not \"%s\"", first->name,
                       words_phrase(first->choices, field->only_with).text, first->choices[choice]);
}

static bool read_shorthand(const Reader *reader, const Table *table, const cJSON *json, const Path *path,
                           void *target) {
    const Field *first = table->fields;
    bool is_switch = first->type == FIELD_BOOLEAN;
    if (table->shorthand &&
        (cJSON_IsBool(json) ? is_switch || first->false_true : !is_switch && cJSON_IsString(json)))
        return read_field(reader, first, json, path, (char *)target + first->offset);
    return refuse_value(reader, &(Field){.type = FIELD_OBJECT, .table = table}, json, path);
}

bool read_object(const Reader *reader, const Table *table, const cJSON *json, const Path *path,
                 void *target) {
    if (!cJSON_IsObject(json))
        return read_shorthand(reader, table, json, path, target);
    if (table->fields->false_true &&
        !read_shorthand(reader, table, &(cJSON){.type = cJSON_True, .valuestring = ""}, path, target))
        return false;
    bool given[TABLE_MAX_FIELDS] = {};
    for (const cJSON *item = json->child; item; item = item->next) {
        const Path *at = PATH_KEY(path, item->string);
        const Field *field = table_find(table, item->string);
        if (!field)
            return refuse_unknown_key(reader, table, at);
        if (given[field - table->fields])
            return path_refuse(at, reader->problem, "is given twice");
        given[field - table->fields] = true;
        if (!read_field(reader, field, item, at, (char *)target + field->offset))
            return false;
    }
    for (size_t i = 0; i < table->count; i++) {
        const Field *field = &table->fields[i];
        if (given[i] && !check_company(reader, table, field, json, PATH_KEY(path, field->name), target))
            return false;
        if (!given[i] && field->required)
            return path_refuse(PATH_KEY(path, field->name), reader->problem, "is missing; it must be %s",
                               field_expectation(field).text);
    }
    return true;
}
