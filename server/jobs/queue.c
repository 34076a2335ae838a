#include "server/jobs/queue.h"

#include <stdlib.h>

bool queue_record_join(double number, Bytes record, Arena *arena, Bytes *text) {
    Writer out = {.arena = arena};
    write_text(&out, "%.15g\n", number);
    write_bytes(&out, record);
    *text = writer_bytes(&out);
    return !out.failed;
}

Bytes queue_record_split(Bytes text, double *number) {
    const uint8_t *line_end = text.size ? memchr(text.data, '\n', text.size) : NULL;
    char line[32];
    snprintf(line, sizeof line, "%.*s", line_end ? (int)(line_end - text.data) : 0,
             line_end ? (const char *)text.data : "");
    *number = strtod(line, NULL);
    return bytes_from(text, line_end ? (size_t)(line_end + 1 - text.data) : 0);
}
