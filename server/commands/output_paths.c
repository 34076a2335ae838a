// An output is named after its input without the extension: cup.stl gives cup.png. Where two inputs would
// collide, they keep their extensions: cup.obj.png and cup.stl.png. An input that already has an output keeps
// its name either way. That output's source is in an extended attribute, because its bytes must be those of
// the same request over HTTP.
#include "server/commands/output_paths.h"

#include "renderer/base/vec.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/xattr.h>

static const char SOURCE_ATTRIBUTE[] = "user.rasterd.source";
static const char ZIP_MEDIA_TYPE[] = "application/zip";

typedef struct OutputType {
    const char *extension, *media_type;
    Option options[3];
} OutputType;

// The first row of a media type has the extension for files in a directory. The last row is for all others.
static const OutputType OUTPUT_TYPES[] = {
    {".png", "image/png", {{"format", "png"}}},
    {".apng", "image/png", {{"format", "png"}, {"layout", "animation"}}},
    {".jpg", "image/jpeg", {{"format", "jpeg"}}},
    {".jpeg", "image/jpeg", {{"format", "jpeg"}}},
    {".webp", "image/webp", {{"format", "webp"}}},
    {".npy", "application/x-npy", {{"format", "npy"}}},
    {".zip", ZIP_MEDIA_TYPE, {{"layout", "zip"}}},
    {},
};

// Formats that are not written. Any other extension is allowed, since a temporary file may have it.
static const char *const UNSUPPORTED_EXTENSIONS[] = {".avif", ".bmp", ".exr", ".gif",  ".hdr",  ".heic",
                                                     ".jxl",  ".mov", ".mp4", ".npz",  ".pdf",  ".ppm",
                                                     ".svg",  ".tga", ".tif", ".tiff", ".webm", NULL};
static const char *const SCENE_EXTENSIONS[] = {".json", NULL};

static const OutputType *find_output_type(const char *path) {
    const char *dot = strrchr(path, '.');
    const OutputType *type = OUTPUT_TYPES;
    while (type->extension && !(dot && strcasecmp(dot, type->extension) == 0))
        type++;
    return type;
}

const Option *output_get_options(const char *output) { return find_output_type(output)->options; }

const char *output_get_extension(const char *media_type) {
    const OutputType *type = OUTPUT_TYPES;
    while (type[1].extension && strcmp(type->media_type, media_type) != 0)
        type++;
    return type->extension;
}

bool output_has_image_extension(const char *path) {
    const OutputType *type = find_output_type(path);
    return type->extension && type->media_type != ZIP_MEDIA_TYPE;
}

bool output_check_media_type(const char *path, const char *media_type, Problem *problem) {
    const OutputType *expected = find_output_type(path);
    return !expected->extension || strcmp(expected->media_type, media_type) == 0 ||
           problem_set(problem, PROBLEM_INVALID,
                       "the result is a %s file, so it is not written to %s; change the name%s",
                       output_get_extension(media_type), path,
                       strcmp(media_type, ZIP_MEDIA_TYPE) == 0 ? ", or add layout=sheet or layout=animation"
                                                               : "");
}

// The result is ignored: without the attribute, the output is still correct.
void output_set_source(const char *path, const Input *input) {
    const char *source = basename(input->path);
    lsetxattr(path, SOURCE_ATTRIBUTE, source, strlen(source), 0);
}

static bool has_source(const char *stem, const char *extension, const Input *input) {
    char path[PATH_MAX], source[NAME_MAX + 1] = "";
    snprintf(path, sizeof path, "%s%s", stem, extension);
    return lgetxattr(path, SOURCE_ATTRIBUTE, source, NAME_MAX) > 0 &&
           strcmp(source, basename(input->path)) == 0;
}

// `path` is an item of `paths`.
static bool has_output_at(const OutputPaths *paths, const char *path, const Input *input) {
    if (!paths->is_directory)
        return paths->is_derived && has_source(path, "", input);
    const OutputType *type = OUTPUT_TYPES;
    while (type->extension && !has_source(path, type->extension, input))
        type++;
    return type->extension != NULL;
}

typedef struct OutputName {
    const Input *input;
    const char *path;
    const char *long_path; // with the input's extension
} OutputName;

static const char *format_path(const OutputPaths *paths, const char *output, const char *name, size_t length,
                               Arena *arena) {
    const char *placeholder = strstr(output, "{}");
    if (paths->is_directory)
        return arena_printf(arena, "%s%s%.*s", output, *basename(output) ? "/" : "", (int)length, name);
    return placeholder ? arena_printf(arena, "%.*s%.*s%s", (int)(placeholder - output), output, (int)length,
                                      name, placeholder + 2)
                       : output;
}

static OutputName create_name(const OutputPaths *paths, const char *output, const Input *input,
                              Arena *arena) {
    const char *name = input->name, *dot = strrchr(name, '.');
    const char *long_path = format_path(paths, output, name, strlen(name), arena);
    bool is_long = !long_path || !dot || dot <= basename(name) || has_output_at(paths, long_path, input);
    return (OutputName){input,
                        is_long ? long_path : format_path(paths, output, name, (size_t)(dot - name), arena),
                        long_path};
}

// Of inputs whose paths collide, the only one with the highest priority keeps the path.
typedef enum NamePriority {
    PRIORITY_ZIP,
    PRIORITY_NORMAL,
    PRIORITY_HAS_OUTPUT,
    PRIORITY_LONG_PATH
} NamePriority;

static NamePriority get_priority(const OutputPaths *paths, const OutputName *name) {
    return name->path == name->long_path                   ? PRIORITY_LONG_PATH
           : has_output_at(paths, name->path, name->input) ? PRIORITY_HAS_OUTPUT
           : input_is_discovered_zip(name->input)          ? PRIORITY_ZIP
                                                           : PRIORITY_NORMAL;
}

// Gives long paths to the `count` names at `group`, which share a path. Returns false if that cannot help.
static bool resolve_collision(const OutputPaths *paths, OutputName **group, size_t count) {
    const OutputName *winner = NULL;
    int max_priority = -1;
    for (size_t i = 0; i < count; i++) {
        int priority = get_priority(paths, group[i]);
        if (priority >= max_priority) {
            winner = priority > max_priority ? group[i] : NULL;
            max_priority = priority;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (group[i] != winner)
            group[i]->path = group[i]->long_path;
    return winner || max_priority != PRIORITY_LONG_PATH;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp((*(OutputName *const *)a)->path, (*(OutputName *const *)b)->path);
}

// Names two inputs of `group` that have the same long path. It has at least two.
static bool report_collision(const OutputPaths *paths, OutputName **group, size_t count, Problem *problem) {
    qsort(group, count, sizeof *group, compare_paths);
    while (compare_paths(&group[0], &group[1]) != 0)
        group++;
    return problem_set(
        problem, PROBLEM_INVALID, "%s and %s would have the same output; %s",
        MIN(group[0]->input, group[1]->input)->path, MAX(group[0]->input, group[1]->input)->path,
        paths->is_derived ? "give a directory that holds both as INPUT, or render them separately"
                          : "give as OUTPUT a directory/ or a path in which {} stands for the name");
}

// It repeats because a long path may be another input's short one, as with a.stl and a.stl.zip.
static bool resolve_collisions(const OutputPaths *paths, OutputName **names, size_t count, Problem *problem) {
    for (bool has_collision = true; has_collision;) {
        has_collision = false;
        qsort(names, count, sizeof *names, compare_paths);
        for (size_t begin = 0, end = 1; begin < count; begin = end++) {
            while (end < count && compare_paths(&names[begin], &names[end]) == 0)
                end++;
            if (end - begin == 1)
                continue;
            has_collision = true;
            if (!resolve_collision(paths, names + begin, end - begin))
                return report_collision(paths, names + begin, end - begin, problem);
        }
    }
    return true;
}

static bool check_extension(const char *output, Problem *problem) {
    if (path_has_model_extension(output) || path_has_extension(output, SCENE_EXTENSIONS))
        return problem_set(problem, PROBLEM_INVALID,
                           "%s is the name of a model or a scene, and only images are written; change OUTPUT",
                           output);
    return !path_has_extension(output, UNSUPPORTED_EXTENSIONS) ||
           problem_set(problem, PROBLEM_INVALID,
                       "%s files are not written; end OUTPUT in .png, .jpg, .webp, .npy, .apng or .zip",
                       strrchr(output, '.'));
}

bool output_paths_create(OutputPaths *paths, const Inputs *inputs, const char *output, Arena *arena,
                         Problem *problem) {
    bool has_placeholder = strstr(output, "{}"), has_many_inputs = inputs->has_directory || inputs->count > 1;
    bool is_directory =
        !*basename(output) || path_is_directory(output) ||
        (has_many_inputs && !has_placeholder && !strchr(basename(output), '.') && strcmp(output, "-") != 0);
    if (!is_directory && !check_extension(output, problem))
        return false;
    *paths = (OutputPaths){ARENA_ARRAY(arena, const char *, inputs->count), is_directory,
                           is_directory || has_placeholder};
    OutputName *names = ARENA_ARRAY(arena, OutputName, inputs->count);
    OutputName **sorted = ARENA_ARRAY(arena, OutputName *, inputs->count);
    if (!paths->items || !names || !sorted)
        return problem_interrupted(problem);
    for (size_t i = 0; i < inputs->count; i++) {
        names[i] = create_name(paths, output, &inputs->items[i], arena);
        sorted[i] = &names[i];
    }
    if (arena_failed(arena))
        return problem_interrupted(problem);
    if (!resolve_collisions(paths, sorted, inputs->count, problem))
        return false;
    for (size_t i = 0; i < inputs->count; i++)
        paths->items[i] = names[i].path;
    return true;
}
