#include "server/commands/inputs.h"

#include "renderer/image/mark.h"
#include "server/service/local.h"

#include <fts.h>
#include <strings.h>
#include <unistd.h>
#include <zip.h>

// Formats are recognized by their content, but in a directory only these files are taken for models.
static const char *const MODEL_EXTENSIONS[] = {".glb", ".gltf", ".obj", ".stl", ".ply", ".3mf",
                                               ".fbx", ".dae",  ".3ds", ".off", NULL};
// Materials, buffers, textures and outputs, which are expected beside models.
static const char *const COMPANION_EXTENSIONS[] = {".mtl", ".bin", ".png",  ".apng", ".jpg", ".jpeg", ".webp",
                                                   ".npy", ".hdr", ".exr",  ".tga",  ".bmp", ".tif",  ".tiff",
                                                   ".gif", ".dds", ".ktx2", ".avif", NULL};
static const char *const ZIP_EXTENSIONS[] = {".zip", ".zae", NULL};
static const char *const COMPRESSED_EXTENSIONS[] = {".zip", ".gz", NULL};
static const char *const OPERAND_ONLY_EXTENSIONS[] = {".json", ".gz", NULL};

bool path_has_extension(const char *path, const char *const *extensions) {
    const char *dot = strrchr(path, '.');
    for (; dot && *extensions; extensions++)
        if (strcasecmp(dot, *extensions) == 0)
            return true;
    return false;
}

bool path_has_model_extension(const char *path) { return path_has_extension(path, MODEL_EXTENSIONS); }

bool path_is_directory(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool input_may_be_scene(const Input *input) {
    return !input->root_directory && !path_has_model_extension(input->path);
}

bool input_is_discovered_zip(const Input *input) {
    return input->root_directory && path_has_extension(input->path, ZIP_EXTENSIONS);
}

static const void **get_inode_slot(Inputs *inputs, const struct stat *status) {
    const uint64_t key[] = {status->st_dev, status->st_ino};
    return memo_slot(&inputs->inodes, key, sizeof key);
}

static void add_inode(Inputs *inputs, const struct stat *status) {
    const void **slot = S_ISREG(status->st_mode) ? get_inode_slot(inputs, status) : NULL;
    if (slot)
        *slot = inputs;
}

bool inputs_contain(Inputs *inputs, const struct stat *status) {
    const void **slot = get_inode_slot(inputs, status);
    return !slot || *slot;
}

static void add_input(Inputs *inputs, const char *path, size_t name_offset, const char *root_directory,
                      Arena *arena) {
    Input *items = arena_grow(arena, inputs->items, &inputs->capacity, inputs->count + 1, sizeof *items);
    const char *copy = arena_printf(arena, "%s", path);
    if (!items || !copy)
        return;
    inputs->items = items;
    items[inputs->count] = (Input){copy, copy + name_offset, root_directory};
    inputs->may_have_scenes |= input_may_be_scene(&items[inputs->count++]);
}

static void add_skipped(Inputs *inputs, const char *path, const char *reason, Arena *arena) {
    SkippedFile *skipped = arena_grow(arena, inputs->skipped, &inputs->skipped_capacity,
                                      inputs->skipped_count + 1, sizeof *skipped);
    if (!skipped)
        return;
    inputs->skipped = skipped;
    skipped[inputs->skipped_count++] = (SkippedFile){arena_printf(arena, "%s", path), reason};
}

typedef enum FileKind { FILE_INPUT, FILE_IGNORED, FILE_SKIPPED } FileKind;

// Reads only the entries' names, so that a large zip of other files is not inflated. One that cannot be
// opened is an input, which then fails with the cause.
static FileKind classify_zip(const char *path) {
    zip_t *zip = zip_open(path, ZIP_RDONLY, NULL);
    if (!zip)
        return FILE_INPUT;
    int comment_size = 0;
    const char *comment = zip_get_archive_comment(zip, &comment_size, ZIP_FL_ENC_RAW);
    bool is_output =
        comment && bytes_start_with((Bytes){(const uint8_t *)comment, comment_size}, MARK_TEXT_PREFIX);
    FileKind kind = is_output ? FILE_IGNORED : FILE_SKIPPED;
    for (zip_int64_t i = 0; kind != FILE_INPUT && i < zip_get_num_entries(zip, 0); i++) {
        const char *name = zip_get_name(zip, i, ZIP_FL_ENC_RAW);
        if (name && (path_has_model_extension(name) || path_has_extension(name, COMPRESSED_EXTENSIONS)))
            kind = FILE_INPUT;
    }
    zip_discard(zip);
    return kind;
}

// Sets `reason` for FILE_SKIPPED. An unreadable directory or a dangling link to a model is an input, so that
// it fails under its name.
static FileKind classify_entry(Inputs *inputs, const FTSENT *entry, const char **reason) {
    const char *name = entry->fts_name;
    bool is_file = entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE || entry->fts_info == FTS_NS;
    if (entry->fts_info == FTS_DNR || (is_file && path_has_model_extension(name)))
        return FILE_INPUT;
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP ||
        path_has_extension(name, COMPANION_EXTENSIONS) ||
        (entry->fts_info == FTS_F && inputs_contain(inputs, entry->fts_statp)))
        return FILE_IGNORED;
    if (entry->fts_info == FTS_F && path_has_extension(name, ZIP_EXTENSIONS)) {
        *reason = "the zip holds no model";
        return classify_zip(entry->fts_path);
    }
    *reason = entry->fts_info == FTS_DC  ? "it is a link to a directory that contains it"
              : entry->fts_info != FTS_F ? "it is not a readable regular file"
              : path_has_extension(name, OPERAND_ONLY_EXTENSIONS)
                  ? "a scene or a gzip is read only if it is given as an INPUT"
                  : "its extension is not that of a supported model format";
    return FILE_SKIPPED;
}

static int compare_entries(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool add_directory(Inputs *inputs, const char *directory, Arena *arena, Problem *problem) {
    size_t previous_count = inputs->count, length = strlen(directory);
    FTS *walk = fts_open((char *[]){(char *)directory, NULL}, FTS_LOGICAL, compare_entries);
    if (!walk)
        return problem_interrupted(problem);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
            continue;
        }
        const char *reason = NULL;
        FileKind kind = classify_entry(inputs, entry, &reason);
        if (kind == FILE_INPUT)
            add_input(inputs, entry->fts_path, length + strspn(entry->fts_path + length, "/"), directory,
                      arena);
        else if (kind == FILE_SKIPPED)
            add_skipped(inputs, entry->fts_path, reason, arena);
    }
    fts_close(walk);
    inputs->has_directory = true;
    return inputs->count > previous_count ||
           problem_set(problem, PROBLEM_INVALID, "there is no model file in %s or below it", directory);
}

static void add_path_inode(Inputs *inputs, const char *path) {
    struct stat status;
    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0)
        add_inode(inputs, &status);
}

bool inputs_read(Inputs *inputs, const Strings *operands, const Option *default_options, Arena *arena,
                 Problem *problem) {
    size_t default_count = 0;
    while (default_options[default_count].name)
        default_count++;
    *inputs = (Inputs){.options = ARENA_ARRAY(arena, Option, default_count + operands->count),
                       .option_count = default_count,
                       .inodes.arena = arena};
    if (!inputs->options)
        return problem_interrupted(problem);
    memcpy(inputs->options, default_options, default_count * sizeof(Option));
    // A zip or a scene that is an operand is neither added nor reported again by a directory that holds it.
    for (size_t i = 1; i < operands->count; i++)
        add_path_inode(inputs, operands->items[i]);
    for (size_t i = 1; i < operands->count; i++) {
        const char *operand = operands->items[i];
        if (strchr(operand, '=') && access(operand, F_OK) != 0) // a path may hold an equals sign too
            inputs->options[inputs->option_count++] = local_option(operand, arena);
        else if (!path_is_directory(operand))
            add_input(inputs, operand, (size_t)(basename(operand) - operand), NULL, arena);
        else if (!add_directory(inputs, operand, arena, problem))
            return false;
    }
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].root_directory)
            add_path_inode(inputs, inputs->items[i].path);
    if (arena_failed(arena))
        return problem_interrupted(problem);
    // An invalid option is reported once, not for each model. Which options suit a scene depends on the
    // scene.
    return inputs->may_have_scenes ||
           request_check_options(inputs->options, inputs->option_count, arena, problem);
}
