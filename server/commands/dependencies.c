// A record is a fingerprint followed by NUL-terminated strings: the output's extension, and then each path
// that the input looked up. The fingerprint is a digest of those strings, the settings, and the files'
// metadata. To check it, the lookups are repeated, so a texture that appears or is shadowed by another counts
// as a change.
#include "server/commands/dependencies.h"

#include "server/commands/atomic_write.h"
#include "server/store/directory.h"

#include <limits.h>

static const char PARENT_PREFIX[] = "../";

static void write_terminated(Writer *writer, const char *text) {
    write_bytes(writer, (Bytes){(const uint8_t *)text, strlen(text) + 1});
}

// The change time reveals an edit after which the modification time was restored. `status` may be NULL.
static void write_status(Writer *writer, const struct stat *status) {
    status = status ? status : &(struct stat){};
    const uint64_t fields[] = {status->st_ino,          status->st_size,        status->st_mtim.tv_sec,
                               status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    write_bytes(writer, (Bytes){(const uint8_t *)fields, sizeof fields});
}

static void write_settings(Writer *writer, const Dependencies *dependencies) {
    write_terminated(writer, RASTERD_VERSION);
    write_bytes(writer, (Bytes){(const uint8_t *)&dependencies->config->limits, offsetof(Limits, converter)});
    const Inputs *inputs = dependencies->inputs;
    for (size_t i = 0; i < inputs->option_count; i++) {
        write_terminated(writer, inputs->options[i].name);
        write_terminated(writer, inputs->options[i].value);
    }
}

// `strings` is a record without its fingerprint, and ends with a NUL. Returns false if the output is not a
// regular file, or if allocation fails.
static bool compute_fingerprint(const Dependencies *dependencies, Bytes strings,
                                const struct stat *input_status, LocalFiles *files, Digest *fingerprint) {
    const char *text = (const char *)strings.data, *end = text + strings.size;
    const char *output_path = arena_printf(files->arena, "%s%s", dependencies->output_stem, text);
    struct stat output_status;
    if (!output_path || stat(output_path, &output_status) != 0 || !S_ISREG(output_status.st_mode))
        return false;
    Writer writer = {.arena = files->arena};
    write_status(&writer, &output_status);
    write_status(&writer, input_status);
    write_settings(&writer, dependencies);
    write_bytes(&writer, strings);
    while ((text += strlen(text) + 1) < end) {
        size_t parent_count = 0;
        for (; bytes_start_with(bytes_of(text), PARENT_PREFIX); text += strlen(PARENT_PREFIX))
            parent_count++;
        const LocalFile *file = local_files_find(files, parent_count, text);
        write_status(&writer, file ? &file->contents.status : NULL);
    }
    *fingerprint = digest_of(writer.text, writer.size);
    return !writer.failed;
}

// Returns NULL if allocation fails.
static char *format_record_path(const char *output_stem, Arena *arena) {
    const char *name = basename(output_stem);
    Digest digest = digest_of(name, strlen(name));
    return arena_printf(arena, "%.*s.rasterd/%s", (int)(name - output_stem), output_stem,
                        hex_of(&digest).text);
}

// Returns the record in the arena of `files`, or no bytes if there is none.
static Bytes read_record(const char *output_stem, const LocalFiles *files) {
    const char *path = format_record_path(output_stem, files->arena);
    FileContents contents = {};
    const uint8_t *copy = path && file_contents_load_path(&contents, path, files->account)
                              ? arena_copy(files->arena, contents.bytes.data, contents.bytes.size, 1)
                              : NULL;
    Bytes record = {copy, copy ? contents.bytes.size : 0};
    file_contents_release(&contents);
    return record;
}

bool dependencies_are_unchanged(const Dependencies *dependencies, Account *account) {
    const Input *input = dependencies->input;
    LocalFiles files;
    bool is_open = local_files_open(&files, input->path, input->root_directory, account, NULL);
    Bytes record = is_open ? read_record(dependencies->output_stem, &files) : (Bytes){};
    struct stat input_status;
    Digest fingerprint;
    bool is_unchanged = record.size > sizeof fingerprint && record.data[record.size - 1] == '\0' &&
                        stat(input->path, &input_status) == 0 &&
                        compute_fingerprint(dependencies, bytes_from(record, sizeof fingerprint),
                                            &input_status, &files, &fingerprint) &&
                        memcmp(record.data, &fingerprint, sizeof fingerprint) == 0;
    local_files_close(&files);
    return is_unchanged;
}

bool dependencies_save(const Dependencies *dependencies, const char *extension, LocalFiles *files,
                       Problem *problem) {
    if (!files->input ||
        (dependencies->config->allowed_urls.count && input_may_be_scene(dependencies->input)))
        return true;
    Digest fingerprint = {};
    Writer record = {.arena = files->arena};
    write_bytes(&record, (Bytes){fingerprint.bytes, sizeof fingerprint});
    write_terminated(&record, extension);
    for (const FileLookup *lookup = files->lookups; lookup; lookup = lookup->next) {
        for (size_t i = 0; i < lookup->parent_count; i++)
            write_bytes(&record, bytes_of(PARENT_PREFIX));
        write_terminated(&record, lookup->relative_path);
    }
    char *path = format_record_path(dependencies->output_stem, files->arena);
    if (record.failed || !path)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "out of memory");
    if (!compute_fingerprint(dependencies, bytes_from(writer_bytes(&record), sizeof fingerprint),
                             &files->input->contents.status, files, &fingerprint))
        return true;
    memcpy(record.text, &fingerprint, sizeof fingerprint);
    int error = create_parent_directories(path, ACCESSPERMS);
    error = error ? error : atomic_write_replace(path, writer_bytes(&record), NULL);
    return !error ||
           problem_set(problem, PROBLEM_INVALID, "cannot write %s for --update: %s", path, strerror(error));
}
