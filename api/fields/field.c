#include "api/fields/field.h"

const Field *table_find(const Table *table, const char *name) {
    for (const Field *field = table->fields; field < table->fields + table->count; field++)
        if (field->name[0] == name[0] && strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

void field_store(const Field *field, void *member, double value) {
    if (field->size == 0)
        return;
    if (field->type == FIELD_RADIANS)
        value = radians(value);
    if (field->type == FIELD_BOOLEAN)
        *(bool *)member = value == 1;
    else if (field->type != FIELD_NUMBER && field->type != FIELD_RADIANS)
        *(int *)member = isnan(value) ? 0 : (int)value;
    else if (field->size == sizeof(float))
        *(float *)member = (float)value;
    else
        *(double *)member = value;
}

double field_load(const Field *field, const void *member) {
    if (field->size == 0)
        return field->initial;
    if (field->type == FIELD_BOOLEAN)
        return *(const bool *)member;
    if (field->type != FIELD_NUMBER && field->type != FIELD_RADIANS)
        return *(const int *)member;
    double value = field->size == sizeof(float) ? *(const float *)member : *(const double *)member;
    return field->type == FIELD_RADIANS ? degrees(value) : value;
}

void field_fill(const Field *field, void *member, double value) {
    if (field->type == FIELD_VECTOR || field->type == FIELD_FACTORS)
        for (size_t i = 0; i < field_components(field); i++)
            ((double *)member)[i] = value;
    else if (field->type == FIELD_COLOR)
        *(Rgb *)member = rgb_grey(value);
    else
        field_store(field, member, value);
}

void table_start(const Table *table, void *target) {
    memset(target, 0, table->size);
    for (const Field *field = table->fields; field < table->fields + table->count; field++) {
        void *member = (char *)target + field->offset;
        if (field->type == FIELD_OBJECT)
            table_start(field->table, member);
        else if (field->initial != 0)
            field_fill(field, member, field->initial);
    }
    if (table->preset)
        table->preset(target);
}

static Phrase range_phrase(Range range) {
    Phrase phrase = {};
    if (range.above_min || range.below_max)
        phrase_add(&phrase, "%s %g and %s %g", range.above_min ? "above" : "of at least", range.min,
                   range.below_max ? "below" : "at most", range.max);
    else
        phrase_add(&phrase, "from %g to %g", range.min, range.max);
    return phrase;
}

Phrase words_phrase(Words words, unsigned mask) {
    size_t count = 0, listed = 0;
    for (size_t i = 0; words[i]; i++)
        count += mask >> i & 1;
    Phrase phrase = {};
    for (size_t i = 0; words[i]; i++)
        if (mask >> i & 1) {
            phrase_add_alternative(&phrase, phrase_quote(words[i]).text, listed, listed + 1 == count);
            listed++;
        }
    return phrase;
}

Phrase field_expectation(const Field *field) {
    Phrase phrase = {}, range = range_phrase(field->range);
    switch (field->type) {
    case FIELD_BOOLEAN:
        return (Phrase){"true or false"};
    case FIELD_INTEGER:
    case FIELD_NUMBER:
    case FIELD_RADIANS:
        if (field->range.min == field->range.max)
            phrase_add(&phrase, "%g", field->range.min);
        else
            phrase_add(&phrase, "a %snumber %s", field->type == FIELD_INTEGER ? "whole " : "", range.text);
        if (field->choices)
            phrase_add(&phrase, ", or %s", words_phrase(field->choices, ~0u).text);
        return phrase;
    case FIELD_CHOICE:
        phrase_add(&phrase, "%s%s", field->false_true ? "true, false, " : "",
                   words_phrase(field->choices, ~0u).text);
        return phrase;
    case FIELD_CHOICES:
        phrase_add(&phrase, "%s, or an array of these", words_phrase(field->choices, ~0u).text);
        return phrase;
    case FIELD_SERIES:
        phrase_add(&phrase, "a count, %s, a name such as \"%s\", or an array of names and objects",
                   words_phrase(field->choices, ~0u).text, field->table->named_by->choices[0]);
        return phrase;
    case FIELD_TEXT:
        return (Phrase){"a string"};
    case FIELD_NAME:
        return (Phrase){"a name or an index"};
    case FIELD_VECTOR:
    case FIELD_DIRECTION:
    case FIELD_FACTORS:
        phrase_add(&phrase, "%san array of %zu numbers", field->type == FIELD_FACTORS ? "a number or " : "",
                   field_components(field));
        return phrase;
    case FIELD_MATRIX:
        return (Phrase){"3 or 4 rows of 4 numbers, or 16 numbers column by column"};
    case FIELD_CHOICE_OR_COLOR:
    case FIELD_COLOR:
        for (Words word = field->choices; word && *word; word++)
            phrase_add(&phrase, "\"%s\", ", *word);
        phrase_add(&phrase, "\"#rrggbb\", \"#rgb\", a CSS colour name or 3 linear numbers %s", range.text);
        return phrase;
    case FIELD_OBJECT:
    case FIELD_LATER:
        if (field->table->shorthand)
            phrase_add(&phrase, "%s, or ", field_expectation(field->table->fields).text);
        phrase_add(&phrase, "an object");
        return phrase;
    case FIELD_LIST:
        return (Phrase){"an array of objects"};
    case FIELD_NUMBERS:
    case FIELD_COLORS:
        return (Phrase){"an array of numbers, flat or nested"};
    }
    return phrase;
}
