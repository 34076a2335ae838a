// The tree of records in an FBX file, binary or ASCII.
#pragma once

#include "converter/model/support.h"

typedef enum FbxValueType { FBX_NUMBER, FBX_STRING, FBX_TEXT_ARRAY, FBX_BINARY_ARRAY } FbxValueType;

// Arrays stay encoded until fbx_read_array, because most are never needed.
typedef struct FbxValue {
    FbxValueType type;
    double number;
    int64_t integer; // the same number, exact enough for an object's ID
    Bytes bytes;     // a string, or an encoded array
} FbxValue;

typedef struct FbxRecord {
    Bytes name;
    LIST(FbxValue) values;
    struct FbxRecord *first_child, *next;
} FbxRecord;

bool fbx_is_binary(Bytes file);
// Returns a record whose children are those at the top of `file`.
const FbxRecord *fbx_parse_records(Bytes file, Arena *arena);

// In the functions below `record` may be NULL, and then has no children and no values.

// Returns the first of `record` and its later siblings that has this name, or NULL.
const FbxRecord *fbx_find_from(const FbxRecord *record, const char *name);

static inline const FbxRecord *fbx_find_child(const FbxRecord *record, const char *name) {
    return record ? fbx_find_from(record->first_child, name) : NULL;
}

#define FBX_EACH_CHILD(child, record, name)                                                                  \
    for (const FbxRecord *child = fbx_find_child(record, name); child;                                       \
         (child) = fbx_find_from((child)->next, name))

// Returns the value at `index`; empty if it is not a string.
Bytes fbx_get_string(const FbxRecord *record, size_t index);
// Returns the value at `index`; `fallback` if it is not a number.
double fbx_get_number(const FbxRecord *record, size_t index, double fallback);

typedef struct FbxArray {
    double *values;
    size_t count;
} FbxArray;

// Decodes the array in the child `name` of `record`; empty if there is none.
FbxArray fbx_read_array(const FbxRecord *record, const char *name, Arena *arena);
