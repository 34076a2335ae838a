// The log, on standard error: plain lines on a terminal, and otherwise a JSON object a line.
#pragma once

#include "api/json/writer.h"

#include <limits.h>

[[gnu::format(printf, 1, 2)]]
void log_event(const char *format, ...);
// Lines are written a moment later. This waits for them, for a second at most.
void log_flush(void);

// For a line with fields of its own. A write of at most PIPE_BUF bytes reaches a pipe whole.
typedef struct LogLine {
    char text[PIPE_BUF];
    Writer out;
    bool json;
} LogLine;

void log_line_begin(LogLine *line);
void log_line_string(LogLine *line, const char *key, const char *value);
void log_line_end(LogLine *line);
