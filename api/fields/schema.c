#include "api/fields/schema.h"

#include <ctype.h>

enum { MAX_TABLES = 64 };

#define COMPONENTS "#/components/schemas/"

// The schemas of the values that have no table. Like all keywords here, theirs are those of a YAML flow
// mapping, without its braces.
static const struct {
    const char *name, *help, *keywords;
} VALUES[] = {
    {"ColorName", "#rrggbb, #rgb or a CSS colour name, in sRGB.",
     "type: string, pattern: \"^(#([0-9a-fA-F]{3}){1,2}|[a-zA-Z]+)$\""},
    {"Numbers", "Flat, or with a row for each vertex or primitive.",
     "anyOf: [{type: array, items: {type: number}}, "
     "{type: array, items: {type: array, items: {type: number}}}]"},
    {"VertexColors", "Numbers, or a colour for each vertex.",
     "anyOf: [{$ref: \"" COMPONENTS "Numbers\"}, {type: array, items: {anyOf: [{$ref: \"" COMPONENTS
     "ColorName\"}, {type: array, minItems: 3, maxItems: 4, items: {type: number}}]}}]"},
    {"Matrix",
     "3 or 4 rows of 4 numbers, or 16 numbers column by column as in glTF. A fourth row is 0, 0, 0, 1.",
     "anyOf: [{type: array, minItems: 3, maxItems: 4, items: {type: array, minItems: 4, maxItems: 4, "
     "items: {type: number}}}, {type: array, minItems: 16, maxItems: 16, items: {type: number}}]"},
};

typedef void TableWriter(Writer *writer, const Table *table, const void *defaults);

// Breadth first, each table once.
static void write_tables(Writer *writer, const Table *root, TableWriter *write) {
    const Table *tables[MAX_TABLES] = {root};
    for (size_t count = 1, largest = 0, i = 0; i < count; i++) {
        const Table *table = tables[i];
        largest = MAX(largest, table->size);
        void *defaults = arena_alloc_zeroed(writer->arena, 1, largest);
        writer->failed |= !defaults;
        if (!defaults)
            return;
        table_start(table, defaults);
        write(writer, table, defaults);
        for (const Field *field = table->fields; field < table->fields + table->count; field++) {
            size_t k = 0;
            while (k < count && tables[k] != field->table)
                k++;
            if (field->table && k == count && count < MAX_TABLES)
                tables[count++] = field->table;
        }
    }
}

// As JSON; empty if the field has no default to state.
static Phrase default_of(const Field *field, const void *defaults) {
    const void *member = (const char *)defaults + field->offset;
    const double *numbers = member;
    Phrase phrase = {};
    if (isnan(field->initial))
        return phrase;
    switch (field->type) {
    case FIELD_BOOLEAN:
        return field_load(field, member) ? (Phrase){"true"} : (Phrase){"false"};
    case FIELD_INTEGER:
    case FIELD_NUMBER:
    case FIELD_RADIANS:
        if (isfinite(field_load(field, member)))
            phrase_add(&phrase, "%g", field_load(field, member));
        return phrase;
    case FIELD_CHOICE:
    case FIELD_CHOICE_OR_COLOR:
        return phrase_quote(field->choices[(int)field_load(field, member)]);
    case FIELD_CHOICES:
        return words_phrase(field->choices, (unsigned)field_load(field, member));
    case FIELD_TEXT:
        return field->size && *(const char *const *)member ? phrase_quote(*(const char *const *)member)
                                                           : phrase;
    case FIELD_VECTOR:
    case FIELD_DIRECTION:
    case FIELD_FACTORS:
        for (size_t i = 0, count = field_components(field); i < count && !isnan(numbers[0]); i++)
            phrase_add(&phrase, "%s%g%s", i ? ", " : "[", numbers[i], i + 1 == count ? "]" : "");
        return phrase;
    case FIELD_COLOR: {
        const Rgb *color = member;
        phrase_add(&phrase, "[%g, %g, %g]", color->r, color->g, color->b);
        return phrase;
    }
    default:
        return phrase;
    }
}

static void add_words(Phrase *phrase, const char *lead, Words words, unsigned mask) {
    phrase_add(phrase, " %s %s.", lead, words_phrase(words, mask).text);
}

static Phrase description_of(const Table *table, const Field *field) {
    Phrase phrase = {};
    phrase_add(&phrase, "%s", field->help);
    if (field->only_with)
        add_words(&phrase, "Only for", table->fields->choices, field->only_with);
    if (field->excludes)
        add_words(&phrase, "Not with", field->excludes, ~0u);
    if (field->needs)
        add_words(&phrase, "Needs", field->needs, ~0u);
    return phrase;
}

// YAML 1.1 takes 1e+09 for a string, so an exponent needs a point before it.
static Phrase yaml_number(double number) {
    Phrase phrase = {};
    phrase_add(&phrase, "%g", number);
    if (strchr(phrase.text, 'e')) {
        phrase.text[0] = '\0';
        phrase_add(&phrase, "%.1e", number);
    }
    return phrase;
}

static Phrase number_schema(const char *type, Range range) {
    Phrase schema = {};
    phrase_add(&schema, "type: %s, %s: %s, %s: %s", type, range.above_min ? "exclusiveMinimum" : "minimum",
               yaml_number(range.min).text, range.below_max ? "exclusiveMaximum" : "maximum",
               yaml_number(range.max).text);
    return schema;
}

static Phrase array_schema(Phrase item, size_t count) {
    Phrase schema = {};
    phrase_add(&schema, "type: array, minItems: %zu, maxItems: %zu, items: {%s}", count, count, item.text);
    return schema;
}

static Phrase either_schema(Phrase first, Phrase second) {
    Phrase schema = {};
    phrase_add(&schema, "anyOf: [{%s}, {%s}]", first.text, second.text);
    return schema;
}

static Phrase choice_schema(Words choices) {
    Phrase schema = {"type: string, enum: ["};
    for (Words word = choices; *word; word++)
        phrase_add(&schema, "\"%s\"%s", *word, word[1] ? ", " : "]");
    return schema;
}

static Phrase reference_to(const char *name) {
    Phrase schema = {};
    phrase_add(&schema, "$ref: \"" COMPONENTS "%s\"", name);
    return schema;
}

static Phrase list_schema(Phrase item) {
    Phrase schema = {};
    phrase_add(&schema, "type: array, minItems: 1, items: {%s}", item.text);
    return schema;
}

static Phrase series_schema(const Field *field) {
    Phrase name = choice_schema(field->table->named_by->choices), schema = {};
    phrase_add(&schema, "anyOf: [{type: integer, minimum: 1}, {%s}, {%s}, {%s}]",
               choice_schema(field->choices).text, name.text,
               list_schema(either_schema(name, reference_to(field->table->name))).text);
    return schema;
}

static Phrase schema_of(const Field *field) {
    Phrase number = number_schema("number", field->range), schema = {};
    Phrase color = either_schema(reference_to("ColorName"), array_schema(number, 3));
    switch (field->type) {
    case FIELD_BOOLEAN:
        return (Phrase){"type: boolean"};
    case FIELD_INTEGER:
        return field->choices
                   ? either_schema(number_schema("integer", field->range), choice_schema(field->choices))
                   : number_schema("integer", field->range);
    case FIELD_NUMBER:
    case FIELD_RADIANS:
        return number;
    case FIELD_CHOICE:
        return field->false_true ? either_schema((Phrase){"type: boolean"}, choice_schema(field->choices))
                                 : choice_schema(field->choices);
    case FIELD_CHOICES:
        return either_schema(choice_schema(field->choices), list_schema(choice_schema(field->choices)));
    case FIELD_SERIES:
        return series_schema(field);
    case FIELD_TEXT:
        return (Phrase){"type: string"};
    case FIELD_NAME:
        return either_schema((Phrase){"type: string"}, (Phrase){"type: integer, minimum: 0"});
    case FIELD_VECTOR:
    case FIELD_DIRECTION:
        return array_schema(number, field_components(field));
    case FIELD_FACTORS:
        return either_schema(number, array_schema(number, field_components(field)));
    case FIELD_MATRIX:
        return reference_to("Matrix");
    case FIELD_COLOR:
        return color;
    case FIELD_CHOICE_OR_COLOR:
        return either_schema(choice_schema(field->choices), color);
    case FIELD_OBJECT:
    case FIELD_LATER:
        schema = reference_to(field->table->name);
        return field->table->shorthand ? either_schema(schema_of(field->table->fields), schema) : schema;
    case FIELD_LIST:
        phrase_add(&schema, "type: array, items: {%s}", reference_to(field->table->name).text);
        return schema;
    case FIELD_NUMBERS:
        return reference_to("Numbers");
    case FIELD_COLORS:
        return reference_to("VertexColors");
    }
    return schema;
}

static Phrase required_of(const Table *table) {
    Phrase names = {};
    for (const Field *field = table->fields; field < table->fields + table->count; field++)
        if (field->required)
            phrase_add(&names, "%s%s", names.text[0] ? ", " : "", field->name);
    return names;
}

static void write_openapi_table(Writer *writer, const Table *table, const void *defaults) {
    write_text(writer, "    %s:\n      description: ", table->name);
    write_string(writer, table->help);
    write_text(writer, "\n      type: object\n      additionalProperties: false\n");
    Phrase required = required_of(table);
    if (required.text[0])
        write_text(writer, "      required: [%s]\n", required.text);
    write_text(writer, "      properties:\n");
    for (const Field *field = table->fields; field < table->fields + table->count; field++) {
        write_text(writer, "        %s: {\n          description: ", field->name);
        write_string(writer, description_of(table, field).text);
        Phrase initial = default_of(field, defaults);
        write_text(writer, ",\n          %s%s%s}\n", schema_of(field).text,
                   initial.text[0] ? ", default: " : "", initial.text);
    }
}

void schema_write_openapi(Writer *writer, const Table *root) {
    write_tables(writer, root, write_openapi_table);
    for (size_t i = 0; i < COUNT_OF(VALUES); i++)
        write_text(writer, "    %s: {\n      description: \"%s\",\n      %s}\n", VALUES[i].name,
                   VALUES[i].help, VALUES[i].keywords);
}

// Quotes the bare words of YAML keywords, whose strings have no escapes, and points references at $defs.
static void write_as_json(Writer *writer, const char *yaml) {
    for (int length; *yaml; yaml += length) {
        length = *yaml == '"' ? 2 + (int)strcspn(yaml + 1, "\"") : MAX(1, (int)strcspn(yaml, " ,:[]{}"));
        int prefix = (int)strlen("\"" COMPONENTS);
        if (strncmp(yaml, "\"" COMPONENTS, (size_t)prefix) == 0)
            write_text(writer, "\"#/$defs/%.*s", length - prefix, yaml + prefix);
        else if (isalpha((unsigned char)*yaml) || *yaml == '$')
            write_text(writer, "\"%.*s\"", length, yaml);
        else
            write_bytes(writer, (Bytes){(const uint8_t *)yaml, (size_t)length});
    }
}

static void write_any_key_of(Writer *writer, Words keys) {
    for (Words key = keys; *key; key++)
        write_text(writer, "%s{\"required\": [\"%s\"]}", key == keys ? "\"anyOf\": [" : ", ", *key);
    write_text(writer, "]");
}

static void write_only_with(Writer *writer, const Field *first, unsigned mask, const void *defaults) {
    write_text(writer, "\"properties\": {\"%s\": {\"enum\": [", first->name);
    for (int choice = 0, count = 0; first->choices[choice]; choice++)
        if (mask >> choice & 1)
            write_text(writer, "%s\"%s\"", count++ ? ", " : "", first->choices[choice]);
    write_text(writer, "]}}");
    if (!(mask >> (int)field_load(first, (const char *)defaults + first->offset) & 1))
        write_text(writer, ", \"required\": [\"%s\"]", first->name);
}

// What must hold of the object that has this field.
static void write_company(Writer *writer, const Table *table, const Field *field, const void *defaults) {
    write_text(writer, "\n   \"%s\": {", field->name);
    if (field->only_with)
        write_only_with(writer, table->fields, field->only_with, defaults);
    if (field->needs) {
        write_text(writer, "%s", field->only_with ? ", " : "");
        write_any_key_of(writer, field->needs);
    }
    if (field->excludes) {
        write_text(writer, "%s\"not\": {", field->only_with || field->needs ? ", " : "");
        write_any_key_of(writer, field->excludes);
        write_text(writer, "}");
    }
    write_text(writer, "}");
}

static void start_definition(Writer *writer, const char *name, const char *help) {
    write_text(writer, "\"%s\": {\"description\": ", name);
    write_string(writer, help);
    write_text(writer, ", ");
}

static void write_json_table(Writer *writer, const Table *table, const void *defaults) {
    const Field *end = table->fields + table->count;
    write_text(writer, "\n ");
    start_definition(writer, table->name, table->help);
    write_text(writer, "\"type\": \"object\", \"additionalProperties\": false,\n  \"required\": [");
    write_as_json(writer, required_of(table).text);
    write_text(writer, "],\n  \"properties\": {");
    for (const Field *field = table->fields; field < end; field++) {
        write_text(writer, "%s\n   ", field == table->fields ? "" : ",");
        start_definition(writer, field->name, description_of(table, field).text);
        write_as_json(writer, schema_of(field).text);
        Phrase initial = default_of(field, defaults);
        write_text(writer, "%s%s}", initial.text[0] ? ", \"default\": " : "", initial.text);
    }
    write_text(writer, "},\n  \"dependentSchemas\": {");
    size_t count = 0;
    for (const Field *field = table->fields; field < end; field++)
        if (field->only_with || field->needs || field->excludes) {
            write_text(writer, "%s", count++ ? "," : "");
            write_company(writer, table, field, defaults);
        }
    write_text(writer, "}},");
}

void schema_write_json(Writer *writer, const Table *root) {
    write_text(writer,
               "{\"$schema\": \"https://json-schema.org/draft/2020-12/schema\", \"title\": \"rasterd %s\",\n"
               "\"$ref\": \"#/$defs/%s\", \"$defs\": {",
               root->name, root->name);
    write_tables(writer, root, write_json_table);
    for (size_t i = 0; i < COUNT_OF(VALUES); i++) {
        write_text(writer, "%s\n ", i ? "," : "");
        start_definition(writer, VALUES[i].name, VALUES[i].help);
        write_as_json(writer, VALUES[i].keywords);
        write_text(writer, "}");
    }
    write_text(writer, "}}\n");
}

static const Field *field_at(const Table *table, const char *dotted_path) {
    Phrase path = {};
    phrase_add(&path, "%s", dotted_path);
    const Field *field = NULL;
    for (char *rest = path.text; rest;) {
        const char *step = strsep(&rest, ".");
        if (strcmp(step, "0") != 0)
            field = table_find(field ? field->table : table, step);
    }
    return field;
}

void schema_write_parameters(Writer *writer, const Table *root, const ShortName *short_names) {
    for (const ShortName *option = short_names; option->name; option++) {
        const Field *field = field_at(root, option->path);
        bool is_color = field->type == FIELD_COLOR || field->type == FIELD_CHOICE_OR_COLOR;
        bool is_list = field->type == FIELD_CHOICES || field->type == FIELD_SERIES;
        Phrase description = {};
        phrase_add(&description, "Sets %s. %s%s", option->path, field->help,
                   is_color  ? " A colour may leave out its #."
                   : is_list ? " Commas separate the names of a list."
                             : "");
        write_text(writer, "    %s:\n      name: %s\n      in: query\n      description: ", option->name,
                   option->name);
        write_string(writer, description.text);
        write_text(writer, "\n      schema: {%s}\n",
                   is_color || is_list ? "type: string" : schema_of(field).text);
    }
}

static Phrase brief_type(const Field *field) {
    Phrase phrase = {};
    Range range = field->range;
    if (field->table && field->type != FIELD_SERIES)
        phrase_add(&phrase, "%s[%s](#%c%s)", field->type == FIELD_LIST ? "list of " : "", field->table->name,
                   field->table->name[0] - 'A' + 'a', field->table->name + 1);
    else if (field->type == FIELD_COLOR)
        phrase_add(&phrase, "a colour");
    else if (field->type == FIELD_CHOICE_OR_COLOR)
        phrase_add(&phrase, "a colour, %s", words_phrase(field->choices, ~0u).text);
    else if (field->type == FIELD_NUMBER && range.max >= 1e9)
        phrase_add(&phrase, "a number%s",
                   range.min < 0                      ? ""
                   : range.above_min || range.min > 0 ? " above 0"
                                                      : " from 0");
    else
        return field_expectation(field);
    return phrase;
}

static void write_markdown_table(Writer *writer, const Table *table, const void *defaults) {
    write_text(writer, "\n### %s\n\n%s", table->name, table->help);
    if (table->shorthand)
        write_text(writer, " The value of `%s` alone may stand for the whole object.", table->fields->name);
    write_text(writer, "\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n");
    for (const Field *field = table->fields; field < table->fields + table->count; field++)
        write_text(writer, "| `%s` | %s | %s | %s |\n", field->name, brief_type(field).text,
                   field->required ? "required" : default_of(field, defaults).text,
                   description_of(table, field).text);
}

void schema_write_markdown(Writer *writer, const Table *root) {
    write_tables(writer, root, write_markdown_table);
}
