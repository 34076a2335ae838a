// What the program can be asked to do. Each returns false with the problem set, whose detail is empty if it
// has been told already.
#pragma once

#include "server/config/config.h"

// The command's name is the first operand, if there is any.
typedef bool Command(const Config *config, Problem *problem);

Command command_serve, command_render, command_inspect, command_health, command_help;

// Prints one line on standard error, with control characters replaced.
[[gnu::format(printf, 1, 2)]]
void command_print_message(const char *format, ...);
