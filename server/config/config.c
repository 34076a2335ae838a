#include "server/config/config.h"

#include "renderer/base/memo.h"
#include "renderer/base/vec.h"
#include "server/runtime/machine.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum FlagKind {
    FLAG_SWITCH,    // bool; has no variable
    FLAG_TEXT,      // const char *
    FLAG_WHOLE,     // uint64_t
    FLAG_SECONDS,   // double
    FLAG_ISA,       // Isa
    FLAG_LIST,      // Strings; may be repeated, and its variable is separated by commas
    FLAG_LIST_FILE, // Strings, from the lines of a file
} FlagKind;

typedef struct Flag {
    const char *name, *placeholder;
    FlagKind kind;
    size_t offset;
    double least, most;
    const char *help;
} Flag;

#define AT(field) offsetof(Config, field)

static const Flag DRAWING[] = {
    {"threads", "N", FLAG_WHOLE, AT(threads), 1, 1024, "workers"},
    {"simd", "NAME", FLAG_ISA, AT(isa), 0, 0, "auto, or an instruction set: baseline, avx2"},
    {"timeout", "SECONDS", FLAG_SECONDS, AT(timeout), 1e-3, 1e6, "a render's deadline"},
    {"max-memory", "MIB", FLAG_WHOLE, AT(memory_mib), 16, 1e9, "uploads, renders and the cache together"},
    {"max-cache", "MIB", FLAG_WHOLE, AT(cache_mib), 0, 1e9, "decoded assets that no request is using"},
    {"max-body", "MIB", FLAG_WHOLE, AT(body_mib), 1, 1e6, "a request's body, an input, or a fetched file"},
    {"max-pixels", "N", FLAG_WHOLE, AT(limits.pixels), 1, 1e9, "a picture's width times its height"},
    {"max-triangles", "N", FLAG_WHOLE, AT(limits.triangles), 1, 4e9, "triangles after instancing"},
    {"max-objects", "N", FLAG_WHOLE, AT(limits.objects), 1, 1e9, "objects and model parts after instancing"},
    {"max-nesting", "N", FLAG_WHOLE, AT(limits.nesting), 1, 4096, "depth of children and model nodes"},
    {"max-views", "N", FLAG_WHOLE, AT(limits.views), 1, 1e6, "views of one request"},
    {"max-lights", "N", FLAG_WHOLE, AT(limits.lights), 0, 65535, "lights in a scene"},
    {"max-texture-size", "N", FLAG_WHOLE, AT(limits.texture_side), 1, 32768, "an image's width or height"},
    {"max-inflated", "MIB", FLAG_WHOLE, AT(limits.inflated_mib), 1, 1e6, "what compressed data may grow to"},
    {"converter", "PATH", FLAG_TEXT, AT(limits.converter), 0, 0,
     "the program for FBX, COLLADA and 3DS, and for TGA, BMP, TIFF and GIF"},
    {"data-dir", "PATH", FLAG_TEXT, AT(data_dir), 0, 0, "where assets and jobs are kept"},
    {"s3-url", "URL", FLAG_TEXT, AT(s3_url), 0, 0, "a bucket for assets and results, in place of --data-dir"},
    {"allow-url", "PREFIX", FLAG_LIST, AT(allowed_urls), 0, 0, "where models and images may be fetched"},
    {"fetch-timeout", "SECONDS", FLAG_SECONDS, AT(fetch_timeout), 0.1, 1e6, "time for fetching one URL"},
    {0},
};

static const Flag RENDER[] = {
    {"output", "PATH", FLAG_TEXT, AT(output), 0, 0, "or -o: where to write"},
    {"force", "", FLAG_SWITCH, AT(force), 0, 0, "replace files that rasterd did not write"},
    {"update", "", FLAG_SWITCH, AT(update), 0, 0, "skip the inputs whose outputs are up to date"},
    {0},
};

static const Flag SERVER[] = {
    {"host", "ADDRESS", FLAG_TEXT, AT(host), 0, 0, "where to listen"},
    {"port", "N", FLAG_WHOLE, AT(port), 0, 65535, "the port, also read from PORT; 0 picks a free one"},
    {"queue", "N", FLAG_WHOLE, AT(queue), 0, 1e4, "requests that may wait"},
    {"redis-url", "URL", FLAG_TEXT, AT(redis_url), 0, 0, "a Redis for the job queue, in place of --data-dir"},
    {"drain-delay", "SECONDS", FLAG_SECONDS, AT(drain_delay), 0, 1e6, "how long to serve on after SIGTERM"},
    {"max-store", "MIB", FLAG_WHOLE, AT(store_mib), 0, 1e12, "all stored assets"},
    {"max-queries", "N", FLAG_WHOLE, AT(limits.queries), 1, 1e8,
     "queries in a request, and pairs in its results"},
    {"max-connections", "N", FLAG_WHOLE, AT(connections), 1, 1e6, "open connections"},
    {"client-timeout", "SECONDS", FLAG_SECONDS, AT(client_timeout), 0.1, 1e6, "how long a client may stall"},
    {"keep-alive", "SECONDS", FLAG_SECONDS, AT(keep_alive), 0.1, 1e6, "how long an idle connection is kept"},
    {"max-jobs", "N", FLAG_WHOLE, AT(jobs), 0, 1e6, "jobs that have yet to end"},
    {"max-job-store", "MIB", FLAG_WHOLE, AT(job_store_mib), 0, 1e12, "the inputs and results of all jobs"},
    {"job-timeout", "SECONDS", FLAG_SECONDS, AT(job_timeout), 1e-3, 1e6, "the work that one job may take"},
    {"job-ttl", "SECONDS", FLAG_SECONDS, AT(job_ttl), 0.1, 1e9, "how long a job is kept after its end"},
    {"job-lease", "SECONDS", FLAG_SECONDS, AT(job_lease), 0.5, 1e6, "silence after which Redis frees a task"},
    {"api-key", "KEY", FLAG_LIST, AT(api_keys), 0, 0, "a key for Authorization: Bearer"},
    {"api-key-file", "PATH", FLAG_LIST_FILE, AT(api_keys), 0, 0, "a file of such keys, one a line"},
    {"signing-key", "KEY", FLAG_LIST, AT(signing_keys), 0, 0, "a key that signs GET /v1/render"},
    {"signing-key-file", "PATH", FLAG_LIST_FILE, AT(signing_keys), 0, 0, "a file of such keys, one a line"},
    {"tenants", "PATH", FLAG_TEXT, AT(tenants_path), 0, 0, "a JSON file of tenants, with keys and limits"},
    {"trusted-proxy", "CIDR", FLAG_LIST, AT(trusted_proxies), 0, 0, "a peer whose X-Forwarded-For is used"},
    {"base-path", "PATH", FLAG_TEXT, AT(base_path), 0, 0, "the prefix under which a proxy serves rasterd"},
    {"allow-host", "NAME", FLAG_LIST, AT(allowed_hosts), 0, 0, "a further Host for a keyless local server"},
    {"cors-origin", "ORIGIN", FLAG_LIST, AT(cors_origins), 0, 0, "an origin that may call from a page, or *"},
    {0},
};

static const Flag PROGRAM[] = {
    {"help", "", FLAG_SWITCH, AT(help), 0, 0, "or -h: print the help"},
    {"version", "", FLAG_SWITCH, AT(version), 0, 0, "print the version"},
    {0},
};

typedef struct FlagGroup {
    const char *heading;
    unsigned run_mode_mask; // that take its flags
    const Flag *flags;      // the last has no name
} FlagGroup;

static const FlagGroup GROUPS[] = {
    {"Flags of `render`", RUN_RENDER, RENDER},
    {"Flags for drawing", RUN_SERVER | RUN_RENDER | RUN_INSPECT | RUN_LIBRARY, DRAWING},
    {"Flags of the server", RUN_SERVER, SERVER},
    {"Other flags", RUN_SERVER | RUN_RENDER | RUN_INSPECT, PROGRAM},
};

// The defaults that are not the same on every machine or for every command.
static const struct {
    size_t offset;
    const char *words;
} VARYING[] = {
    {AT(threads), "one for each core"},
    {AT(isa), "auto"},
    {AT(timeout), "30 for the server, else none"},
    {AT(memory_mib), "3/4 of the machine or cgroup"},
    {AT(cache_mib), "1024, or 32 for `render` and `inspect`"},
    {AT(limits.converter), "rasterd-convert beside rasterd"},
    {AT(data_dir), "$XDG_DATA_HOME/rasterd"},
};

static const char *default_data_dir(Arena *arena) {
    const char *data_home = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (data_home && data_home[0] == '/')
        return arena_printf(arena, "%s/rasterd", data_home);
    return home && *home ? arena_printf(arena, "%s/.local/share/rasterd", home) : "/var/lib/rasterd";
}

static const char *default_converter(Arena *arena) {
    char *self = realpath("/proc/self/exe", NULL);
    const char *path = self ? arena_printf(arena, "%s/rasterd-convert", dirname(self)) : NULL;
    free(self);
    return path;
}

static Config default_config(void) {
    Machine machine = machine_measure("");
    return (Config){.host = "127.0.0.1",
                    .port = 8080,
                    .threads = machine.cores,
                    .queue = 128,
                    .connections = 1024,
                    // The rest is for what the budget does not count: code, stacks, sockets and libraries.
                    .memory_mib = machine.memory / MIB * 3 / 4,
                    .cache_mib = UINT64_MAX, // like the timeout, it is left for `complete`
                    .body_mib = 256,
                    .store_mib = 10240,
                    .jobs = 10000,
                    .job_store_mib = 10240,
                    .job_timeout = 3600,
                    .job_ttl = 86400,
                    .job_lease = 10,
                    .client_timeout = 20,
                    .keep_alive = 75,
                    .fetch_timeout = 20,
                    .isa = isa_best(),
                    .limits = LIMITS_DEFAULT};
}

typedef struct Reader {
    Config *config;
    Arena *arena;
    Problem *problem;
    Memo given; // the flags on the command line
} Reader;

static bool append(Reader *reader, Strings *list, const char *text) {
    list->items = arena_grow(reader->arena, list->items, &list->capacity, list->count + 1, sizeof text);
    if (!list->items || !text)
        return problem_interrupted(reader->problem);
    list->items[list->count++] = text;
    return true;
}

// Appends the pieces of the text between separators, without their blanks.
static bool append_pieces(Reader *reader, Strings *list, const char *text, const char *separators) {
    while (*text) {
        text += strspn(text, " \t");
        size_t span = strcspn(text, separators), length = span;
        while (length && isspace((unsigned char)text[length - 1]))
            length--;
        if (length && !append(reader, list, arena_printf(reader->arena, "%.*s", (int)length, text)))
            return false;
        text += span + (text[span] != '\0');
    }
    return true;
}

static bool append_lines(Reader *reader, Strings *list, const char *source, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return problem_set(reader->problem, PROBLEM_INVALID, "%s: cannot read %s: %s", source, path,
                           strerror(errno));
    char *text = NULL;
    size_t capacity = 0, before = list->count;
    bool appended = getdelim(&text, &capacity, '\0', file) < 0 ||
                    append_pieces(reader, list, text + (strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3), "\n");
    free(text);
    fclose(file);
    // Going on without the keys would leave the server open.
    return appended && (list->count > before ||
                        problem_set(reader->problem, PROBLEM_INVALID, "%s: %s holds no key", source, path));
}

static bool set_number(Reader *reader, const Flag *flag, const char *source, const char *text, void *field) {
    char *end;
    double value = strtod(text, &end);
    bool whole = flag->kind == FLAG_WHOLE;
    if (*end || !(value >= flag->least && value <= flag->most) || (whole && value != floor(value)))
        return problem_set(reader->problem, PROBLEM_INVALID, "%s takes a %s from %.15g to %.15g, not \"%s\"",
                           source, whole ? "whole number" : "number", flag->least, flag->most, text);
    if (whole)
        *(uint64_t *)field = (uint64_t)value;
    else
        *(double *)field = value;
    return true;
}

static bool set_isa(Reader *reader, const char *source, const char *text, Isa *field) {
    for (Isa isa = 0; isa < ISA_COUNT; isa++)
        if (isa_available(isa) &&
            (!strcmp(text, isa_name(isa)) || (!strcmp(text, "auto") && isa == isa_best()))) {
            *field = isa;
            return true;
        }
    return problem_set(reader->problem, PROBLEM_INVALID,
                       "%s takes auto or an instruction set that this machine runs, such as %s, not \"%s\"",
                       source, isa_name(isa_best()), text);
}

// `source` is the flag or the variable, as the user wrote it.
static bool set(Reader *reader, const Flag *flag, const char *source, const char *text) {
    void *field = (char *)reader->config + flag->offset;
    if (flag->kind != FLAG_SWITCH && !(text && *text))
        return problem_set(reader->problem, PROBLEM_INVALID, "%s needs a value: %s", source, flag->help);
    if (flag->kind == FLAG_SWITCH && text)
        return problem_set(reader->problem, PROBLEM_INVALID, "%s takes no value", source);
    switch (flag->kind) {
    case FLAG_SWITCH:
        *(bool *)field = true;
        return true;
    case FLAG_TEXT:
        *(const char **)field = text;
        return true;
    case FLAG_ISA:
        return set_isa(reader, source, text, field);
    case FLAG_LIST:
        return append(reader, field, text);
    case FLAG_LIST_FILE:
        return append_lines(reader, field, source, text);
    default:
        return set_number(reader, flag, source, text, field);
    }
}

static const Flag *find_flag(const char *written) {
    if (!strcmp(written, "-o") || !strcmp(written, "-h"))
        written = written[1] == 'o' ? "--output" : "--help";
    for (const FlagGroup *group = GROUPS; group < GROUPS + COUNT_OF(GROUPS); group++)
        for (const Flag *flag = group->flags; flag->name; flag++)
            if (written[1] == '-' && !strcmp(written + 2, flag->name))
                return flag;
    return NULL;
}

// Holds the flag if it was given. NULL if memory is refused.
static const void **given_slot(Reader *reader, const Flag *flag) {
    return memo_slot(&reader->given, flag->name, strlen(flag->name));
}

static RunMode get_run_mode(const Config *config) {
    const char *command = config->operands.count ? config->operands.items[0] : "";
    return strcmp(command, "render") == 0    ? RUN_RENDER
           : strcmp(command, "inspect") == 0 ? RUN_INSPECT
                                             : RUN_SERVER;
}

// Takes the flag's value from `rest`, unless it follows an equals sign.
static bool read_flag(Reader *reader, const char *argument, const char *const **rest) {
    char written[64];
    size_t length = strcspn(argument, "=");
    snprintf(written, sizeof written, "%.*s", (int)length, argument);
    const Flag *flag = find_flag(written);
    if (!flag)
        return problem_set(
            reader->problem, PROBLEM_INVALID, "there is no flag %s; --help lists them%s", written,
            get_run_mode(reader->config) != RUN_SERVER ? ", and an option has no dashes, as in width=512"
                                                       : "");
    const char *value = argument[length] ? argument + length + 1 : NULL;
    if (!value && flag->kind != FLAG_SWITCH && **rest)
        value = *(*rest)++;
    const void **given = given_slot(reader, flag);
    if (!given || (value && !(value = arena_printf(reader->arena, "%s", value))))
        return problem_interrupted(reader->problem);
    *given = flag;
    return set(reader, flag, written, value);
}

static bool read_arguments(Reader *reader, const char *const *arguments) {
    for (bool read = true, past_flags = false; read;) {
        const char *argument = *arguments++;
        if (!argument)
            return true;
        if (past_flags || argument[0] != '-' || argument[1] == '\0')
            read = append(reader, &reader->config->operands, arena_printf(reader->arena, "%s", argument));
        else if (strcmp(argument, "--") == 0)
            past_flags = true;
        else
            read = read_flag(reader, argument, &arguments);
    }
    return false;
}

static bool read_variable(Reader *reader, const Flag *flag) {
    char name[64];
    snprintf(name, sizeof name, "RASTERD_%s", flag->name);
    for (char *c = name; *c; c++)
        *c = *c == '-' ? '_' : toupper(*c);
    const char *text = getenv(name);
    // Kubernetes sets RASTERD_PORT to tcp://... in every pod beside a service named rasterd.
    if (flag->offset == AT(port) && (!text || !strncmp(text, "tcp://", 6)))
        text = getenv(memcpy(name, "PORT", sizeof "PORT"));
    if (!text)
        return true;
    if (flag->kind != FLAG_LIST)
        return !*text || set(reader, flag, name, text);
    Strings *list = (Strings *)((char *)reader->config + flag->offset);
    size_t before = list->count;
    bool is_key = list == &reader->config->api_keys || list == &reader->config->signing_keys;
    // A key that failed to be filled in must not leave the server open.
    return append_pieces(reader, list, text, ",") &&
           (list->count > before || !is_key || set(reader, flag, name, NULL));
}

// Once the run mode is known: refuses the flags that it has no use for, and fills in what was not given.
static bool complete(Reader *reader) {
    Config *config = reader->config;
    for (const FlagGroup *group = GROUPS; group < GROUPS + COUNT_OF(GROUPS); group++)
        for (const Flag *flag = group->flags; flag->name; flag++) {
            const void **given = given_slot(reader, flag);
            bool applies = group->run_mode_mask & config->run_mode;
            if (!given)
                return problem_interrupted(reader->problem);
            if (*given && !applies)
                return problem_set(reader->problem, PROBLEM_INVALID, "--%s is only for %s", flag->name,
                                   group->run_mode_mask == RUN_SERVER   ? "the server"
                                   : group->run_mode_mask == RUN_RENDER ? "`rasterd render`"
                                                                        : "the program");
            if (!*given && applies && flag->kind != FLAG_SWITCH && config->run_mode != RUN_LIBRARY &&
                !read_variable(reader, flag))
                return false;
        }
    if (config->timeout == 0)
        config->timeout = config->run_mode == RUN_SERVER ? 30 : 1e6; // only a server has others waiting
    if (config->cache_mib == UINT64_MAX)
        config->cache_mib =
            config->run_mode & (RUN_RENDER | RUN_INSPECT) ? 32 : 1024; // they read each input once
    return !arena_failed(reader->arena) || problem_interrupted(reader->problem);
}

bool config_read(Config *config, const char *const *arguments, Arena *arena, Problem *problem) {
    *config = default_config();
    config->data_dir = default_data_dir(arena);
    config->limits.converter = default_converter(arena);
    Reader reader = {config, arena, problem, {.arena = arena}};
    if (!read_arguments(&reader, arguments))
        return false;
    config->run_mode = get_run_mode(config);
    return complete(&reader);
}

bool config_read_for_library(Config *config, unsigned threads, const char *const *flags, Arena *arena,
                             Problem *problem) {
    *config = default_config();
    config->run_mode = RUN_LIBRARY;
    Reader reader = {config, arena, problem, {.arena = arena}};
    if ((threads && !set(&reader, find_flag("--threads"), "threads", arena_printf(arena, "%u", threads))) ||
        !read_arguments(&reader, flags))
        return false;
    if (config->operands.count)
        return problem_set(problem, PROBLEM_INVALID, "a flag starts with two dashes, unlike \"%s\"",
                           config->operands.items[0]);
    return complete(&reader);
}

bool config_set_flag(Config *config, const char *flag_name, const char *source, const char *value,
                     Arena *arena, Problem *problem) {
    return set(&(Reader){.config = config, .arena = arena, .problem = problem}, find_flag(flag_name), source,
               value);
}

static void print_default(FILE *stream, const Flag *flag, const Config *defaults) {
    const void *field = (const char *)defaults + flag->offset;
    const char *words = flag->kind == FLAG_TEXT ? *(const char *const *)field : NULL;
    for (size_t i = 0; i < COUNT_OF(VARYING); i++)
        words = VARYING[i].offset == flag->offset ? VARYING[i].words : words;
    if (words)
        fprintf(stream, " [%s]", words);
    else if (flag->kind == FLAG_WHOLE)
        fprintf(stream, " [%llu]", (unsigned long long)*(const uint64_t *)field);
    else if (flag->kind == FLAG_SECONDS)
        fprintf(stream, " [%g]", *(const double *)field);
    else if (flag->kind == FLAG_LIST)
        fputs("; may be repeated", stream);
}

void config_print_flags(FILE *stream, unsigned run_mode_mask) {
    Config defaults = default_config();
    for (const FlagGroup *group = GROUPS; group < GROUPS + COUNT_OF(GROUPS); group++) {
        if (!(group->run_mode_mask & run_mode_mask))
            continue;
        fprintf(stream, "\n%s:\n", group->heading);
        for (const Flag *flag = group->flags; flag->name; flag++) {
            fprintf(stream, "  --%s %-*s  %s", flag->name, 21 - (int)strlen(flag->name), flag->placeholder,
                    flag->help);
            print_default(stream, flag, &defaults);
            fputc('\n', stream);
        }
    }
}
