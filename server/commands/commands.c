#include "server/commands/commands.h"

#include <limits.h>
#include <stdarg.h>

// A message may quote a file's bytes, which must not reach the terminal as control sequences.
void command_print_message(const char *format, ...) {
    char message[PATH_MAX + sizeof(Problem)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7F)
            *c = '?';
    fprintf(stderr, "rasterd: %s\n", message);
}
