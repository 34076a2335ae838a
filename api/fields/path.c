#include "api/fields/path.h"

#include <stdarg.h>
#include <stdio.h>

static void add_steps(Phrase *name, const Path *path, int steps) {
    if (path->parent && (steps > 1 || !path->key))
        add_steps(name, path->parent, steps - 1);
    if (path->key)
        phrase_add(name, "%s%.60s", name->text[0] ? "." : "", path->key);
    else
        phrase_add(name, "[%zu]", path->index);
}

Phrase path_name(const Path *path) {
    Phrase name = {};
    if (path)
        add_steps(&name, path, 6);
    else
        phrase_add(&name, "the scene");
    return name;
}

// RFC 6901.
static void add_pointer(Phrase *pointer, const Path *path) {
    if (!path)
        return;
    add_pointer(pointer, path->parent);
    phrase_add(pointer, "/");
    if (!path->key)
        phrase_add(pointer, "%zu", path->index);
    for (size_t i = 0; path->key && path->key[i] && i < sizeof pointer->text; i++)
        if (path->key[i] == '~' || path->key[i] == '/')
            phrase_add(pointer, "~%d", path->key[i] == '/');
        else
            phrase_add(pointer, "%c", path->key[i]);
}

bool path_blame(const Path *path, Problem *problem) {
    if (problem->kind == PROBLEM_INTERRUPTED)
        return false;
    Phrase pointer = {};
    add_pointer(&pointer, path);
    phrase_add(&pointer, "%s", problem->pointer);
    // A pointer that is too long gives way to that of an ancestor.
    size_t size = strlen(pointer.text);
    while (size >= sizeof problem->pointer || (pointer.text[size] && pointer.text[size] != '/'))
        size--;
    memcpy(problem->pointer, pointer.text, size);
    problem->pointer[size] = '\0';
    return false;
}

bool path_refuse(const Path *path, Problem *problem, const char *format, ...) {
    if (problem->kind != PROBLEM_NONE)
        return false;
    char fault[sizeof problem->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    problem_set(problem, PROBLEM_INVALID, "%s %s", path_name(path).text, fault);
    return path_blame(path, problem);
}
