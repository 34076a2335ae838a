// Why a request failed, and what was amiss in one that did not.
#pragma once

#include "renderer/base/work.h"

typedef enum ProblemKind {
    PROBLEM_NONE,
    PROBLEM_MALFORMED,   // the body is not well-formed
    PROBLEM_UNSUPPORTED, // it is in no format that rasterd reads
    PROBLEM_INVALID,     // an unknown key, a bad value, a damaged model, work past a limit
    PROBLEM_FORBIDDEN,   // a URL that may not be fetched
    PROBLEM_UNAVAILABLE, // something that the host needs is out of order; a retry may work
    PROBLEM_INTERRUPTED, // the work was stopped or memory was refused; the host knows which
} ProblemKind;

typedef struct Problem {
    ProblemKind kind;
    char detail[512];  // what is wrong and what would be right; may quote any bytes of the user's
    char pointer[256]; // JSON Pointer of the field at fault; empty if there is none
} Problem;

// Both keep an earlier problem, and return false so that a caller can `return problem_set(...)`.
[[gnu::format(printf, 3, 4)]]
bool problem_set(Problem *problem, ProblemKind kind, const char *format, ...);
bool problem_interrupted(Problem *problem);

typedef struct Warning {
    char code[32]; // kebab-case
    char detail[256];
} Warning;

// Holds the first WARNINGS_MAX distinct warnings. Not for use from parallel tasks.
enum { WARNINGS_MAX = 32 };
typedef struct Warnings {
    size_t count;
    Warning items[WARNINGS_MAX];
} Warnings;

[[gnu::format(printf, 3, 4)]]
void warnings_add(Warnings *warnings, const char *code, const char *format, ...);
