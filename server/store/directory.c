#include "server/store/directory.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FORMAT_VERSION = 1,
    STEP = 4 << 20, // bytes moved between two looks at is_cancelled
};

#define DRAFT_PREFIX "rasterd-draft-"

Path directory_get_path(const Directory *directory, const char *section, const char *name) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s/%s", directory->path, section, name);
    return path;
}

// A truncated number must not pass for a smaller one, so it has to end in a line feed.
static double parse_number(int file, double fallback) {
    char text[32] = "";
    char *end = text;
    double number = pread(file, text, sizeof text - 1, 0) > 0 ? strtod(text, &end) : 0;
    return end != text && end[strspn(end, " ")] == '\n' ? number : fallback;
}

double file_read_number(int file) { return parse_number(file, 0); }

int file_write_number(int file, double number) {
    char text[32];
    int length = snprintf(text, sizeof text, "%-23.15g\n", number);
    return error_if(pwrite(file, text, (size_t)length, 0) < 0);
}

double file_number(Path path, double fallback) {
    int file = open(path.text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fallback;
    double number = parse_number(file, fallback);
    close(file);
    return number;
}

int directory_sync(const Directory *directory, const char *section) {
    int file = open(directory_get_path(directory, section, "").text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file < 0)
        return errno;
    int error = error_if(fsync(file) != 0);
    close(file);
    return error;
}

int directory_lock(const Directory *directory) {
    int lock = open(directory_get_path(directory, ".", "lock").text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock >= 0 && flock(lock, LOCK_EX) != 0) {
        close(lock);
        return -1;
    }
    return lock;
}

const char *listing_next(DIR *listing) {
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            return entry->d_name;
    if (listing)
        closedir(listing);
    return NULL;
}

int draft_begin(const Directory *directory, Draft *draft) {
    draft->path = directory_get_path(directory, "incoming", DRAFT_PREFIX "XXXXXX");
    draft->file = mkostemp(draft->path.text, O_CLOEXEC);
    return error_if(draft->file < 0 || flock(draft->file, LOCK_EX) != 0);
}

// Starts writeback early, so that the final fsync is short. Not every kernel or sandbox has this call.
static int start_writeback(int file) {
    int error =
        error_if(sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) != 0);
    return error == EIO || error == ENOSPC ? error : 0;
}

int draft_write(const Draft *draft, Bytes bytes, const TaskContext *work) {
    for (size_t done = 0; done < bytes.size;) {
        if (is_cancelled(work))
            return ECANCELED;
        ssize_t written = write(draft->file, bytes.data + done, chunk_span(0, bytes.size - done, STEP).end);
        if (written < 0)
            return errno;
        done += (size_t)written;
        int error = done < bytes.size ? start_writeback(draft->file) : 0;
        if (error)
            return error;
    }
    return error_if(fsync(draft->file) != 0);
}

int draft_publish(const Directory *directory, Draft *draft, const char *section, const char *name) {
    if (rename(draft->path.text, directory_get_path(directory, section, name).text) != 0)
        return errno;
    close(draft->file);
    draft->file = -1;
    return directory_sync(directory, section);
}

void draft_discard(const Draft *draft) {
    if (draft->file < 0)
        return;
    unlink(draft->path.text);
    close(draft->file);
}

int directory_publish(const Directory *directory, const char *section, const char *name, Bytes bytes) {
    Draft draft;
    int error = draft_begin(directory, &draft);
    error = error ? error : draft_write(&draft, bytes, &(TaskContext){});
    error = error ? error : draft_publish(directory, &draft, section, name);
    draft_discard(&draft);
    return error;
}

int directory_publish_number(const Directory *directory, const char *section, const char *name,
                             double number) {
    char text[32];
    int length = snprintf(text, sizeof text, "%.15g\n", number);
    return directory_publish(directory, section, name, (Bytes){(const uint8_t *)text, (size_t)length});
}

static int read_at(int file, uint64_t offset, const TaskContext *work, uint8_t *data, size_t *size) {
    for (size_t done = 0; done < *size;) {
        ssize_t got = pread(file, data + done, chunk_span(0, *size - done, STEP).end, (off_t)(offset + done));
        if (got < 0 || is_cancelled(work))
            return got < 0 ? errno : ECANCELED;
        done += (size_t)got;
        *size = got ? *size : done;
    }
    return 0;
}

static int open_to_read(Path path, int *file) {
    *file = open(path.text, O_RDONLY | O_CLOEXEC);
    return *file < 0 && errno == ENOTDIR ? ENOENT : error_if(*file < 0);
}

int directory_read(const Directory *directory, const char *section, const char *name, const TaskContext *work,
                   Bytes *bytes) {
    int file, error = open_to_read(directory_get_path(directory, section, name), &file);
    if (file < 0)
        return error;
    struct stat status = {};
    error = error_if(fstat(file, &status) != 0);
    size_t size = (size_t)status.st_size;
    uint8_t *data = arena_alloc(work->arena, size, 1);
    error = error ? error : data ? read_at(file, 0, work, data, &size) : ENOMEM;
    close(file);
    *bytes = (Bytes){data, size};
    return !error && size < (size_t)status.st_size ? EIO : error;
}

int directory_read_part(const Directory *directory, const char *section, const char *name, uint64_t offset,
                        const TaskContext *work, uint8_t *data, size_t *size) {
    int file, error = open_to_read(directory_get_path(directory, section, name), &file);
    if (file < 0)
        return error;
    error = read_at(file, offset, work, data, size);
    close(file);
    return error;
}

int create_parent_directories(char *path, mode_t mode) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, mode) != 0 && errno != EEXIST)
            return errno;
    }
    return 0;
}

static int create_section(const Directory *directory, const char *section) {
    Path path = directory_get_path(directory, section, "");
    return create_parent_directories(path.text, 0700);
}

bool directory_is_created(const Directory *directory) {
    return access(directory_get_path(directory, ".", "format").text, F_OK) == 0;
}

int directory_create(const Directory *directory, const char *const *sections) {
    if (directory_is_created(directory))
        return 0;
    int error = create_section(directory, "incoming");
    for (; !error && *sections; sections++)
        error = create_section(directory, *sections);
    if (error)
        return error;
    int lock = directory_lock(directory);
    if (lock < 0)
        return errno;
    error = directory_publish_number(directory, ".", "format", FORMAT_VERSION);
    close(lock);
    return error;
}

bool directory_open(Directory *directory, const char *path, Problem *problem) {
    snprintf(directory->path, sizeof directory->path, "%s", path);
    double version = directory_is_created(directory)
                         ? file_number(directory_get_path(directory, ".", "format"), 0)
                         : FORMAT_VERSION;
    if (version != FORMAT_VERSION)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "%s holds a store of format %g, and this rasterd reads format %d; see --data-dir",
                           directory->path, version, FORMAT_VERSION);
    // A directory that we have not made may be anyone's, and is left alone.
    int lock = directory_is_created(directory) ? directory_lock(directory) : -1;
    if (lock < 0)
        return true;
    DIR *incoming = opendir(directory_get_path(directory, "incoming", "").text);
    for (const char *name; (name = listing_next(incoming));) {
        if (!bytes_start_with(bytes_of(name), DRAFT_PREFIX))
            continue;
        Draft draft = {.path = directory_get_path(directory, "incoming", name)};
        draft.file = open(draft.path.text, O_RDWR | O_CLOEXEC);
        if (draft.file >= 0 && flock(draft.file, LOCK_EX | LOCK_NB) != 0)
            close(draft.file);
        else
            draft_discard(&draft);
    }
    close(lock);
    return true;
}
