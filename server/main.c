#include "server/commands/commands.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static Command *find_command(const Config *config, Problem *problem) {
    const Strings *operands = &config->operands;
    if (config->help)
        return command_help;
    if (config->run_mode == RUN_RENDER)
        return command_render;
    if (config->run_mode == RUN_INSPECT)
        return command_inspect;
    if (operands->count == 0)
        return command_serve;
    if (operands->count == 1 && strcmp(operands->items[0], "health") == 0)
        return command_health;
    problem_set(problem, PROBLEM_INVALID,
                "the commands are `render INPUT -o OUTPUT`, `inspect INPUT` and `health`; see --help");
    return NULL;
}

static int run(const char *const *arguments, Arena *arena, Problem *problem) {
    Config config;
    if (!config_read(&config, arguments, arena, problem))
        return EXIT_USAGE;
    if (config.version) {
        puts("rasterd " RASTERD_VERSION);
        return EXIT_SUCCESS;
    }
    Command *command = find_command(&config, problem);
    return !command ? EXIT_USAGE : command(&config, problem) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int count, char **arguments) {
    Problem problem = {.detail = "out of memory"};
    Arena *arena = arena_create(NULL);
    int status = arena ? run((const char *const *)arguments + (count > 0), arena, &problem) : EXIT_FAILURE;
    arena_destroy(arena);
    if (status != EXIT_SUCCESS && *problem.detail)
        command_print_message("%s", problem.detail);
    return status;
}
