// In a Directory, whose lock file holds the bytes stored:
// NAME/ID      a blob
// expires/ID   its expiry in Unix seconds and a checksum, if it has one; written before the blob
#include "server/store/store.h"

#include "api/base/checksum.h"
#include "api/base/clock.h"
#include "renderer/base/vec.h"
#include "server/store/directory.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Disk {
    Store store;
    Directory directory;
    atomic_bool measured;
} Disk;

static const Directory *get_directory(const Store *store) { return &((const Disk *)store)->directory; }

// Returns INFINITY if the file is missing or damaged, so that damage deletes nothing. The checksum is
// optional.
static double read_expiry(const Store *store, const char *name) {
    char text[48] = "", *end;
    size_t size = sizeof text - 1;
    if (directory_read_part(get_directory(store), "expires", name, 0, &(TaskContext){}, (uint8_t *)text,
                            &size) != 0)
        return INFINITY;
    double expiry = strtod(text, &end);
    Bytes line = {(const uint8_t *)text, (size_t)(end + 1 - text)};
    return end != text && *end == '\n' && (!end[1] || strtoul(end + 1, NULL, 16) == checksum_extend(0, line))
               ? expiry
               : INFINITY;
}

// Finds a blob whether or not it has expired.
static int examine(const Store *store, const Digest *id, Blob *blob) {
    Hex name = hex_of(id);
    double end = read_expiry(store, name.text), now = clock_unix_time();
    *blob = (Blob){};
    struct stat status;
    if (stat(directory_get_path(get_directory(store), store->config.name, name.text).text, &status) != 0)
        return errno == ENOTDIR ? ENOENT : errno;
    *blob = (Blob){*id, (uint64_t)status.st_size, fmax(now - seconds_of(status.st_mtim), 0), end - now};
    return 0;
}

static int disk_find(Store *store, const Digest *id, const TaskContext *, Blob *blob) {
    int error = examine(store, id, blob);
    return !error && blob->ttl <= 0 ? ENOENT : error;
}

static int disk_read(Store *store, const Digest *id, const TaskContext *work, Bytes *bytes) {
    return directory_read(get_directory(store), store->config.name, hex_of(id).text, work, bytes);
}

static int disk_read_part(Store *store, const Digest *id, uint64_t offset, const TaskContext *work,
                          uint8_t *data, size_t *size) {
    return directory_read_part(get_directory(store), store->config.name, hex_of(id).text, offset, work, data,
                               size);
}

static int set_ttl(const Store *store, const char *name, double ttl) {
    if (isfinite(ttl)) {
        char line[32], text[48];
        snprintf(line, sizeof line, "%.15g\n",
                 clock_unix_time() + ttl - 1e-5); // never rounded into the future
        snprintf(text, sizeof text, "%s%08x\n", line, checksum_extend(0, bytes_of(line)));
        return directory_publish(get_directory(store), "expires", name, bytes_of(text));
    }
    if (unlink(directory_get_path(get_directory(store), "expires", name).text) == 0)
        return directory_sync(get_directory(store), "expires");
    return error_if(errno != ENOENT);
}

// One step of an upload, under the lock. Extends the ttl of a blob that exists and `is_intact`. Otherwise
// begins the draft and returns EINPROGRESS, or publishes that draft.
static int advance_upload(const Store *store, const Digest *id, uint64_t size, double ttl, bool is_intact,
                          Draft *draft) {
    int lock = directory_lock(get_directory(store));
    if (lock < 0)
        return errno;
    Hex name = hex_of(id);
    Blob present;
    bool exists = examine(store, id, &present) == 0, sets_ttl = !exists || ttl > present.ttl;
    double usage =
        file_read_number(lock) + (double)store_footprint(size) - (double)store_footprint(present.size);
    int error;
    if (exists && is_intact) {
        error = sets_ttl ? set_ttl(store, name.text, ttl) : 0;
    } else if (!exists && usage > (double)store->config.capacity) {
        error = EDQUOT;
    } else if (draft->file < 0) {
        error = draft_begin(get_directory(store), draft);
        error = error ? error : EINPROGRESS;
    } else {
        error = sets_ttl ? set_ttl(store, name.text, ttl) : 0;
        error = error ? error : draft_publish(get_directory(store), draft, store->config.name, name.text);
        error = error ? error : file_write_number(lock, usage);
    }
    close(lock);
    return error;
}

// Sets the ttl of a blob that has not expired. A `ttl` of 0 hides the blob; any other only extends its life.
static int update_ttl(Store *store, const Digest *id, double ttl) {
    int lock = directory_lock(get_directory(store));
    if (lock < 0)
        return errno;
    Blob blob;
    int error = disk_find(store, id, NULL, &blob);
    if (!error && (ttl == 0 || ttl > blob.ttl))
        error = set_ttl(store, hex_of(id).text, ttl);
    close(lock);
    return error;
}

static int disk_extend(Store *store, const Digest *id, Bytes, double ttl, const TaskContext *) {
    return update_ttl(store, id, ttl);
}

// Deletes a blob that has at most `max_ttl` seconds to live. The blob goes before its end does, so that
// a crash between the two does not make it permanent.
static int delete_if_ending(const Store *store, const Digest *id, double max_ttl) {
    int lock = directory_lock(get_directory(store));
    if (lock < 0)
        return errno;
    Hex name = hex_of(id);
    Blob blob;
    int error = examine(store, id, &blob);
    bool is_due = !error && blob.ttl <= max_ttl;
    if (is_due) {
        error = error_if(
            unlink(directory_get_path(get_directory(store), store->config.name, name.text).text) != 0);
        error = error ? error
                      : file_write_number(
                            lock, fmax(file_read_number(lock) - (double)store_footprint(blob.size), 0));
        error = error ? error : directory_sync(get_directory(store), store->config.name);
    }
    if (error == ENOENT || (is_due && !error))
        unlink(directory_get_path(get_directory(store), "expires", name.text).text);
    close(lock);
    return error;
}

static int disk_remove(Store *store, const Digest *id, const TaskContext *work) {
    int error = disk_find(store, id, work, &(Blob){});
    if (error)
        return error;
    // Hiding needs disk space, and a full disk must not prevent a deletion.
    int hide_error = store->config.list_retained ? update_ttl(store, id, 0) : ENOTSUP;
    SCOPED_RETENTION retention = {.store = store};
    if (hide_error == ENOENT || retention_includes(&retention, id))
        return hide_error;
    error = delete_if_ending(store, id, hide_error ? INFINITY : 0);
    return error == ENOENT && !hide_error ? 0 : error;
}

// In case a crash or an operator has changed the store.
static void measure(const Store *store) {
    int lock = directory_is_created(get_directory(store)) ? directory_lock(get_directory(store)) : -1;
    if (lock < 0)
        return;
    double usage = 0;
    DIR *listing = opendir(directory_get_path(get_directory(store), store->config.name, "").text);
    struct stat status;
    for (const char *name; (name = listing_next(listing));)
        if (fstatat(dirfd(listing), name, &status, 0) == 0)
            usage += (double)store_footprint((uint64_t)status.st_size);
    file_write_number(lock, usage);
    close(lock);
}

static void disk_sweep(Store *store, const TaskContext *work) {
    if (!atomic_exchange(&((Disk *)store)->measured, true))
        measure(store);
    DIR *listing = opendir(directory_get_path(get_directory(store), "expires", "").text);
    Digest id;
    SCOPED_RETENTION retention = {.store = store};
    double began = clock_unix_time(); // the retention may not know of the jobs that name what expires later
    for (const char *name; (name = listing_next(listing));)
        if (!is_cancelled(work) && hex_parse(name, &id) && read_expiry(store, name) <= began &&
            !retention_includes(&retention, &id))
            delete_if_ending(store, &id, 0);
}

static bool has_content(Store *store, const Digest *id, Bytes bytes, const TaskContext *work) {
    Blob blob;
    if (examine(store, id, &blob) != 0 || blob.size != bytes.size)
        return false;
    uint8_t buffer[64 << 10];
    for (size_t offset = 0; offset < bytes.size; offset += sizeof buffer) {
        size_t size = sizeof buffer;
        if (disk_read_part(store, id, offset, work, buffer, &size) != 0 ||
            size != MIN(sizeof buffer, bytes.size - offset) || memcmp(buffer, bytes.data + offset, size) != 0)
            return false;
    }
    return true;
}

static int disk_put(Store *store, const Digest *id, Bytes bytes, double ttl, const TaskContext *work) {
    Draft draft = {.file = -1};
    bool is_intact = has_content(store, id, bytes, work);
    int error = directory_create(get_directory(store), (const char *[]){store->config.name, "expires", NULL});
    error = error ? error : advance_upload(store, id, bytes.size, ttl, is_intact, &draft);
    if (error == EDQUOT) {
        disk_sweep(store, work);
        error = advance_upload(store, id, bytes.size, ttl, is_intact, &draft);
    }
    if (error == EINPROGRESS) {
        error = draft_write(&draft, bytes, work);
        error = error ? error : advance_upload(store, id, bytes.size, ttl, is_intact, &draft);
    }
    draft_discard(&draft);
    return error;
}

static bool is_before(const Digest *a, const Digest *b) { return memcmp(a, b, sizeof *a) < 0; }

static int disk_list(Store *store, const Digest *after, const TaskContext *work, Blob *blobs, size_t *count) {
    size_t max_count = *count;
    *count = 0;
    DIR *listing = opendir(directory_get_path(get_directory(store), store->config.name, "").text);
    if (!listing)
        return error_if(errno != ENOENT && errno != ENOTDIR);
    for (const char *name; (name = listing_next(listing));) {
        Digest id;
        Blob blob;
        if (!hex_parse(name, &id) || (after && !is_before(after, &id)) ||
            (*count == max_count && !is_before(&id, &blobs[max_count - 1].id)) ||
            disk_find(store, &id, work, &blob) != 0)
            continue;
        size_t index = *count < max_count ? (*count)++ : max_count - 1;
        for (; index > 0 && is_before(&id, &blobs[index - 1].id); index--)
            blobs[index] = blobs[index - 1];
        blobs[index] = blob;
    }
    return 0;
}

static uint64_t disk_get_usage(Store *store) {
    return (uint64_t)file_number(directory_get_path(get_directory(store), ".", "lock"), 0);
}

static void disk_close(Store *store) { free(store); }

Store *store_open_disk(const char *path, StoreConfig config, Problem *problem) {
    Disk *disk = calloc(1, sizeof *disk);
    if (!disk || !directory_open(&disk->directory, path, problem)) {
        problem_interrupted(problem);
        free(disk);
        return NULL;
    }
    disk->store = (Store){config,         "--data-dir", disk_put,  disk_extend, disk_find,      disk_read,
                          disk_read_part, disk_remove,  disk_list, disk_sweep,  disk_get_usage, disk_close};
    return &disk->store;
}
