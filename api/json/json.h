// cJSON with its nodes in an arena, and without its leniencies.
#pragma once

#include "api/base/problem.h"
#include "renderer/base/bytes.h"

#include <cJSON.h>

// The tree lives in the work's arena and is never deleted. A BOM is skipped. NULL with PROBLEM_MALFORMED,
// which names `what` and gives line and column, if the text is not one JSON value.
[[nodiscard]] cJSON *json_parse_in(Bytes text, const char *what, const TaskContext *work, Problem *problem);

// The text from its first character that is neither a BOM nor white space.
Bytes json_skip_space(Bytes text);

// For text that must be UTF-8, which the parser does not look at.
[[nodiscard]] bool json_check_encoding(Bytes text, const char *what, Problem *problem);

// Sends this thread's cJSON allocations to an arena, and returns the one before.
Arena *json_use_arena(Arena *arena);
