// packaging/help-to-man.awk makes the man page of this text, and says what form it relies on.
#include "server/commands/commands.h"

#include "api/scene/tables/tables.h"

#include <ctype.h>

static const char SERVING[] = "rasterd draws 3D scenes and model files, with no GPU.\n"
                              "\n"
                              "Commands:\n"
                              "  rasterd [flags]           serve over HTTP\n"
                              "  rasterd health [flags]    ask a running server whether it is alive\n";

static const char FILE_COMMANDS[] =
    "  rasterd render INPUT... -o OUTPUT [option=value ...] [flags]    draw files\n"
    "  rasterd inspect INPUT... [option=value ...] [flags]             describe and measure models, as JSON\n"
    "\n"
    "An INPUT is a JSON scene, a model (glTF, GLB, OBJ, STL, PLY, 3MF, FBX, COLLADA, 3DS, OFF), a zip, a\n"
    "directory to search for models and zips of one model, or - for standard input. The files that it names\n"
    "are looked for in its directory and below, and by .. within a directory that is an INPUT. After -- no\n"
    "argument is a flag. An input that fails does not stop the others.\n"
    "\n"
    "OUTPUT ends in .png, .jpg, .webp, .npy, .apng or .zip, or is - for standard output. For many inputs it\n"
    "is a directory, or has {} for each one's name. A file that rasterd did not write is replaced only with\n"
    "--force, unless it is the one image that OUTPUT names and the input does not.\n"
    "\n"
    "Examples:\n"
    "  rasterd render chair.glb -o chair.png                    one picture, framed and lit\n"
    "  rasterd render models -o 'thumbs/{}.webp' width=256      every model in a directory and below\n"
    "  rasterd render models -o thumbs/ --update                only those that have changed\n"
    "  rasterd render part.stl -o part.apng views=36 color=red  a turntable\n"
    "  rasterd inspect models                                   a line for each model\n";

// The path is one of a short name, and so is sound.
static const Field *field_at(const char *path) {
    char steps[64];
    snprintf(steps, sizeof steps, "%s", path);
    char *rest = steps;
    const Field *field = table_find(&scene_table, strsep(&rest, "."));
    while (rest) {
        const char *step = strsep(&rest, ".");
        field = isdigit(*step) ? field : table_find(field->table, step);
    }
    return field;
}

static void print_options(void) {
    puts("\nOptions (the path of any field of a scene is one too, as in render.antialias=msaa8):");
    for (const ShortName *option = scene_short_names; option->name; option++)
        printf("  %-12s %s\n", option->name, field_at(option->path)->help);
}

bool command_help(const Config *config, Problem *) {
    bool is_general = config->run_mode == RUN_SERVER;
    printf("%s%s", is_general ? SERVING : "Usage:\n", FILE_COMMANDS);
    print_options();
    config_print_flags(stdout, is_general ? RUN_SERVER | RUN_RENDER | RUN_INSPECT : config->run_mode);
    puts("\nEach flag with a value is also a variable: --data-dir is RASTERD_DATA_DIR. Defaults are in "
         "brackets.");
    return true;
}
