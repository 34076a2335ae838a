#include "server/service/local_files.h"

#include "renderer/base/vec.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Returns the indexed names of the directory's visible entries; none if it cannot be listed. NULL if
// allocation fails.
static const Files *list_directory(const char *path, Arena *arena) {
    DIR *directory = opendir(path);
    NamedFile *items = NULL;
    size_t count = 0, capacity = 0;
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        if (entry->d_name[0] == '.')
            continue;
        if (!(items = arena_grow(arena, items, &capacity, count + 1, sizeof *items)))
            break;
        items[count++] = (NamedFile){.name = arena_printf(arena, "%s", entry->d_name)};
    }
    if (directory)
        closedir(directory);
    Files listing = {.items = items, .count = count};
    return !arena_failed(arena) && files_build_index(&listing, NULL, &(TaskContext){.arena = arena})
               ? arena_copy(arena, &listing, 1, sizeof listing)
               : NULL;
}

// Appends to `path`, which ends in a slash, the name of the entry that `name` matches as in files_find.
// Returns false if there is none. Each directory is listed at most once.
static bool append_entry(LocalFiles *files, char path[PATH_MAX], const char *name) {
    size_t length = strlen(path), remaining_size = PATH_MAX - 1 - length; // one byte is left for a slash
    if ((size_t)snprintf(path + length, remaining_size, "%s", name) < remaining_size &&
        access(path, F_OK) == 0)
        return true;
    path[length] = '\0';
    const void **listing = memo_slot(&files->listings_by_path, path, length);
    if (listing && !*listing)
        *listing = list_directory(path, files->listings_by_path.arena);
    const NamedFile *entry = listing && *listing ? files_find(*listing, "", name) : NULL;
    return entry && (size_t)snprintf(path + length, remaining_size, "%s", entry->name) < remaining_size;
}

static bool is_visible_under_root(const char *real_path, const char *root) {
    if (!root)
        return false;
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    return strncmp(real_path, root, length) == 0 && real_path[length] == '/' &&
           !strstr(real_path + length, "/.");
}

// Writes the file's `path`. Returns false if it does not exist, or if a component of `relative_path` is
// hidden.
static bool resolve_path(LocalFiles *files, size_t parent_count, const char *relative_path,
                         char path[PATH_MAX]) {
    if (strlen(files->directory) + parent_count * strlen("../") + strlen(relative_path) >= PATH_MAX)
        return false;
    char components[PATH_MAX], *end = stpcpy(path, files->directory);
    for (size_t i = 0; i < parent_count; i++)
        end = stpcpy(end, "../");
    memcpy(components, relative_path, strlen(relative_path) + 1);
    for (char *rest = components; rest;) {
        const char *name = strsep(&rest, "/");
        if (*name == '.' || !append_entry(files, path, name))
            return false;
        if (rest)
            memcpy(strchr(path, '\0'), "/", sizeof "/");
    }
    return true;
}

static bool is_read_allowed(const LocalFiles *files, const char *path) {
    char real_path[PATH_MAX];
    if (realpath(path, real_path))
        for (size_t i = 0; i < COUNT_OF(files->roots); i++)
            if (is_visible_under_root(real_path, files->roots[i]))
                return true;
    return false;
}

// Returns NULL with `files->problem` set.
static const LocalFile *load_file(LocalFiles *files, const char *path, const char *name, int descriptor,
                                  const struct stat *status) {
    LocalFile *file = ARENA_ZEROED(files->arena, LocalFile, 1);
    const char *path_copy = arena_printf(files->arena, "%s", path);
    int error = file && path_copy
                    ? file_contents_load(&file->contents, descriptor, status, files->account, files->reader)
                    : ENOMEM;
    if (error) {
        if (file)
            file_contents_release(&file->contents);
        problem_set(&files->problem, PROBLEM_INVALID, "%s cannot be read: %s", path,
                    error == ENOMEM ? "it does not fit in memory; --max-memory raises the limit"
                                    : strerrordesc_np(error));
        return NULL;
    }
    file->path = path_copy;
    file->file = (NamedFile){path_copy + (name - path), file->contents.bytes};
    file->next = files->loaded;
    return files->loaded = file;
}

static const LocalFile *open_neighbor(LocalFiles *files, const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a FIFO must not block
    if (descriptor < 0)
        return NULL;
    struct stat status;
    const LocalFile *file = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)
                                ? load_file(files, path, path + strlen(files->directory), descriptor, &status)
                                : NULL;
    close(descriptor);
    return file;
}

static const LocalFile *get_neighbor(LocalFiles *files, const char *path) {
    const void **slot =
        is_read_allowed(files, path) ? memo_slot(&files->files_by_path, path, strlen(path)) : NULL;
    if (slot && !*slot)
        *slot = open_neighbor(files, path);
    return slot ? *slot : NULL;
}

// A path may come from the machine that the model was made on, so its shorter suffixes are tried too.
static const LocalFile *search_neighbors(LocalFiles *files, size_t parent_count, const char *relative_path) {
    char path[PATH_MAX];
    bool is_above = parent_count && resolve_path(files, parent_count, relative_path, path);
    const LocalFile *file = is_above ? get_neighbor(files, path) : NULL;
    for (const char *suffix = relative_path; !file && *suffix; suffix += strspn(suffix, "/")) {
        file = resolve_path(files, 0, suffix, path) ? get_neighbor(files, path) : NULL;
        suffix += strcspn(suffix, "/");
    }
    files->has_file_outside_roots |= is_above && !file;
    return file;
}

// Returns NULL if allocation fails.
static const FileLookup *get_lookup(LocalFiles *files, size_t parent_count, const char *relative_path) {
    char key[PATH_MAX];
    snprintf(key, sizeof key, "%zu/%s", parent_count, relative_path);
    const void **slot = memo_slot(&files->lookups_by_key, key, strlen(key));
    if (!slot || *slot)
        return slot ? *slot : NULL;
    FileLookup lookup = {parent_count, arena_printf(files->arena, "%s", relative_path),
                         search_neighbors(files, parent_count, relative_path), files->lookups};
    FileLookup *stored = lookup.relative_path ? arena_copy(files->arena, &lookup, 1, sizeof lookup) : NULL;
    if (stored)
        *slot = files->lookups = stored;
    return stored;
}

const LocalFile *local_files_find(LocalFiles *files, size_t parent_count, const char *relative_path) {
    pthread_mutex_lock(&files->lock);
    const FileLookup *lookup = get_lookup(files, parent_count, relative_path);
    if (arena_failed(files->arena))
        problem_set(&files->problem, PROBLEM_UNAVAILABLE, "out of memory");
    pthread_mutex_unlock(&files->lock);
    return lookup ? lookup->file : NULL;
}

static const NamedFile *find_neighbor(Neighbors *neighbors, size_t parent_count, const char *relative_path) {
    const LocalFile *file = local_files_find((LocalFiles *)neighbors, parent_count, relative_path);
    return file ? &file->file : NULL;
}

bool local_files_open(LocalFiles *files, const char *input_path, const char *root_directory, Account *account,
                      WorkItem *reader) {
    Arena *arena = arena_create(NULL);
    *files = (LocalFiles){.neighbors = {find_neighbor, ""},
                          .arena = arena,
                          .account = account,
                          .reader = reader,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .files_by_path.arena = arena,
                          .listings_by_path.arena = arena,
                          .lookups_by_key.arena = arena};
    int length = (int)(basename(input_path) - input_path);
    files->directory = !length ? "./" : arena ? arena_printf(arena, "%.*s", length, input_path) : NULL;
    if (!arena || !files->directory)
        return false;
    files->roots[0] = realpath(files->directory, NULL);
    files->roots[1] = realpath(input_path, NULL);
    if (files->roots[1])
        *strrchr(files->roots[1], '/') = '\0';
    files->roots[2] = root_directory ? realpath(root_directory, NULL) : NULL;
    return true;
}

bool local_files_load_input(LocalFiles *files, const char *path, int descriptor, const struct stat *status) {
    files->input = load_file(files, path, basename(path), descriptor, status);
    if (files->input)
        files->neighbors.input_name = files->input->file.name;
    return files->input != NULL;
}

bool local_files_contain(const LocalFiles *files, const struct stat *status) {
    const LocalFile *file = files->loaded;
    while (file && !is_same_file(&file->contents.status, status))
        file = file->next;
    return file != NULL;
}

void local_files_verify(LocalFiles *files, bool check_status) {
    pthread_mutex_lock(&files->lock);
    for (const LocalFile *file = files->loaded; file; file = file->next)
        if (file->contents.is_changed ||
            (check_status && file_contents_is_modified(&file->contents, file->path)))
            problem_set(&files->problem, PROBLEM_INVALID, "%s changed while it was being read",
                        file == files->input ? "the file" : file->path);
    pthread_mutex_unlock(&files->lock);
}

void local_files_close(LocalFiles *files) {
    for (LocalFile *file = files->loaded; file; file = file->next)
        file_contents_release(&file->contents);
    for (size_t i = 0; i < COUNT_OF(files->roots); i++)
        free(files->roots[i]);
    arena_destroy(files->arena);
    *files = (LocalFiles){};
}
