// Where a value lies in a JSON document. Each step is a local variable of the function that takes it, so
// knowing the place costs nothing until something is wrong there.
#pragma once

#include "api/base/problem.h"
#include "api/base/text.h"

// NULL is the whole document.
typedef struct Path {
    const struct Path *parent;
    const char *key; // NULL in an array
    size_t index;
} Path;

#define PATH_KEY(parent, key) (&(const Path){parent, key, 0})
#define PATH_INDEX(parent, index) (&(const Path){parent, NULL, index})

// The last steps of the path, as in "objects[2].material.color".
Phrase path_name(const Path *path);

// Sets PROBLEM_INVALID at the path. The detail is its name, a space, and the formatted text. Returns false.
[[gnu::format(printf, 3, 4)]]
bool path_refuse(const Path *path, Problem *problem, const char *format, ...);

// Puts the path before the pointer of a problem that was set by code that does not know it. Returns false.
bool path_blame(const Path *path, Problem *problem);
