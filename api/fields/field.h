// Tables that say what a JSON object may hold and where each value goes in a struct. One row serves
// validation (read.h), query and command-line options (options.h) and the published schemas (schema.h).
#pragma once

#include "api/base/text.h"
#include "renderer/base/color.h"
#include "renderer/base/vec.h"

// Beside each: the type of the struct's member.
typedef enum FieldType {
    FIELD_BOOLEAN,         // bool
    FIELD_INTEGER,         // int; with `choices`, also one of those: choice i is stored as -1 - i
    FIELD_NUMBER,          // float or double
    FIELD_RADIANS,         // float or double, given in degrees
    FIELD_CHOICE,          // an enum, in the order of `choices`
    FIELD_CHOICES,         // unsigned, with a bit for each of `choices`: one, or an array of them
    FIELD_TEXT,            // const char *, into the JSON tree
    FIELD_NAME,            // const char *: a name, or an index in decimal
    FIELD_VECTOR,          // Vec3 or double[2]
    FIELD_DIRECTION,       // Vec3, not zero
    FIELD_FACTORS,         // Vec3 or double[2]; one number stands for all
    FIELD_MATRIX,          // Affine
    FIELD_COLOR,           // Rgb
    FIELD_CHOICE_OR_COLOR, // ChoiceOrColor
    FIELD_OBJECT,          // the struct of `table`
    // These are left for the caller to read, as const cJSON *.
    FIELD_LATER,   // an object of `table`
    FIELD_LIST,    // an array of objects of `table`
    FIELD_SERIES,  // a count, one of `choices`, a name of `table`, or an array of its objects and names
    FIELD_NUMBERS, // an array of numbers, flat or nested
    FIELD_COLORS,  // the same, or of colours
} FieldType;

typedef struct ChoiceOrColor {
    int choice; // for a colour, the number of choices
    Rgb color;
} ChoiceOrColor;

typedef struct Range {
    double min, max;
    bool above_min, below_max; // the bound itself is refused
} Range;

typedef struct Table Table;
typedef const char *const *Words; // ends in NULL

typedef struct Field {
    const char *name;
    FieldType type;
    unsigned only_with;  // if not 0, the values of the table's first field that it goes with, a bit for each
    size_t offset, size; // of the member; size 0 if the value is checked but there is nothing to keep
    const char *help;
    Range range;    // of a number, or of each in a vector or colour
    double initial; // the default, for each component; NAN if there is none to state
    Words choices;
    // Of a choice: the two that booleans stand for. An object whose first field has them starts as if true.
    Words false_true;
    const Table *table;
    Words excludes; // none of these may stand beside it
    Words needs;    // one of these must stand beside it
    Words raises;   // of a texture: its factors, whose defaults would hide it and so give way to 1
    bool required;
} Field;

enum { TABLE_MAX_FIELDS = 128 };

struct Table {
    const char *name, *help; // of its schema
    const Field *fields;
    size_t count;
    size_t size;                  // of the struct; 0 if it shares one that its parent clears
    void (*preset)(void *target); // sets the defaults that no row gives; may be NULL
    bool shorthand;               // a bare value of the first field may stand for the object
    const Field *named_by;        // the choice whose words stand for objects in a series
};

#define MEMBER(Struct, member) .offset = offsetof(Struct, member), .size = sizeof(((Struct *)0)->member)
#define NO_MEMBER .size = 0
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// NULL if there is none of that name.
const Field *table_find(const Table *table, const char *name);
// Gives a struct its defaults.
void table_start(const Table *table, void *target);

// For the types that are one number, whatever the member's own type; `member` points to that member.
void field_store(const Field *field, void *member, double value);
double field_load(const Field *field, const void *member);
// Also for vectors and colours, each of whose components gets the value.
void field_fill(const Field *field, void *member, double value);

static inline size_t field_components(const Field *field) { return field->size / sizeof(double); }

static inline bool range_holds(Range range, double value) {
    return (range.above_min ? value > range.min : value >= range.min) &&
           (range.below_max ? value < range.max : value <= range.max);
}
// As in "a whole number from 1 to 16384".
Phrase field_expectation(const Field *field);
// The words whose bit is in `mask`, as in "a, b or c".
Phrase words_phrase(Words words, unsigned mask);
