#include "api/import/gltf/errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool gltf_report_error(ErrorSink sink, const char *kind, size_t index, const char *format, ...) {
    char cause[sizeof sink.problem->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (sink.is_converted)
        return problem_set(sink.problem, PROBLEM_INVALID, "%s%s",
                           kind && strcmp(kind, "node") == 0 ? "in one node, " : "", cause);
    return kind ? problem_set(sink.problem, PROBLEM_INVALID, "glTF %s %zu: %s", kind, index, cause)
                : problem_set(sink.problem, PROBLEM_INVALID, "glTF: %s", cause);
}
