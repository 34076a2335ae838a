// The objects under v1/PREFIX/NAME/, where END is in Unix milliseconds:
//   ID              a permanent copy of a blob
//   ID.END          a copy that expires at END
//   ID-deleted.END  a tombstone, kept until END, which tells a concurrent `extend` to undo its copy
//   ID-deleting.END  hides the blob while a deletion looks for the jobs that name it
// S3 has no lock, so a longer life is a new copy, and a copy is deleted only once it has expired or a longer
// one is in place. Replicas that race can therefore not shorten a blob's life.
#include "server/store/store.h"

#include "api/base/clock.h"
#include "server/store/bucket.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { TOMBSTONE_SECONDS = 600, MAX_DELETION_SECONDS = 30, MAX_READ_ATTEMPTS = 3 };
static const char TOMBSTONE_SUFFIX[] = "-deleted", DELETING_SUFFIX[] = "-deleting";

typedef struct S3 {
    Store store;
    Bucket *bucket;
    atomic_uint_least64_t usage; // as the latest sweep found it, plus this process's uploads since
    _Atomic double next_recount; // on clock_seconds; a store that seems full is not measured again before
} S3;

// An object, parsed.
typedef struct Entry {
    BucketObject object;
    Blob blob;
    bool is_marker, is_tombstone; // a marker is any object but a copy
} Entry;

// Returns false for a foreign object.
static bool parse_entry(const BucketObject *object, Entry *entry) {
    Hex name;
    snprintf(name.text, sizeof name.text, "%.64s", object->name);
    const char *suffix = object->name + strlen(name.text);
    bool is_tombstone = bytes_start_with(bytes_of(suffix), TOMBSTONE_SUFFIX);
    bool is_marker = is_tombstone || bytes_start_with(bytes_of(suffix), DELETING_SUFFIX);
    suffix += is_marker ? strcspn(suffix, ".") : 0;
    double now = clock_unix_time();
    *entry = (Entry){*object,
                     {.size = object->size,
                      .age = fmax(now - object->modified, 0),
                      .ttl = *suffix ? strtod(suffix + 1, NULL) / 1e3 - now : INFINITY},
                     is_marker,
                     is_tombstone};
    return hex_parse(name.text, &entry->blob.id) &&
           (!*suffix || (*suffix == '.' && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")]));
}

static BucketObject name_object(const Digest *id, const char *suffix, double ttl) {
    BucketObject object = {};
    if (isfinite(ttl))
        snprintf(object.name, sizeof object.name, "%s%s.%.0f", hex_of(id).text, suffix,
                 ceil((clock_unix_time() + ttl) * 1e3));
    else
        snprintf(object.name, sizeof object.name, "%s", hex_of(id).text);
    return object;
}

// What the bucket holds of one blob.
typedef struct Copies {
    Entry longest; // its ttl is -INFINITY if there is no copy
    BucketObject latest_tombstone;
    bool is_being_deleted;
} Copies;

static bool add_copy(void *context, const BucketObject *object) {
    Copies *copies = context;
    Entry entry;
    if (!parse_entry(object, &entry))
        return true;
    if (entry.is_tombstone && entry.blob.ttl > 0)
        copies->latest_tombstone = *object;
    else if (entry.is_marker)
        copies->is_being_deleted |= entry.blob.ttl > 0;
    else if (entry.blob.ttl > copies->longest.blob.ttl)
        copies->longest = entry;
    return true;
}

static int list_copies(const S3 *s3, const Digest *id, const TaskContext *work, Copies *copies) {
    *copies = (Copies){.longest.blob.ttl = -INFINITY};
    return bucket_list(s3->bucket, hex_of(id).text, "", add_copy, copies, work);
}

static int list_live_copies(const S3 *s3, const Digest *id, const TaskContext *work, Copies *copies) {
    int error = list_copies(s3, id, work, copies);
    return !error && (copies->longest.blob.ttl <= 0 || copies->is_being_deleted) ? ENOENT : error;
}

static int s3_find(Store *store, const Digest *id, const TaskContext *work, Blob *blob) {
    Copies copies;
    int error = list_live_copies((S3 *)store, id, work, &copies);
    *blob = copies.longest.blob;
    return error;
}

static int s3_read_part(Store *store, const Digest *id, uint64_t offset, const TaskContext *work,
                        uint8_t *data, size_t *size) {
    return bucket_get(((S3 *)store)->bucket, hex_of(id).text, offset, work, data, size);
}

static int s3_read(Store *store, const Digest *id, const TaskContext *work, Bytes *bytes) {
    const S3 *s3 = (S3 *)store;
    uint8_t *data = NULL;
    int error = ENOENT;
    // A longer copy may replace this one between the listing and the GET.
    for (int attempt = 0; attempt < MAX_READ_ATTEMPTS && error == ENOENT; attempt++) {
        Copies copies;
        error = list_copies(s3, id, work, &copies);
        if (error || !*copies.longest.object.name)
            return error ? error : ENOENT;
        size_t size = copies.longest.blob.size;
        data = data && bytes->size == size ? data : arena_alloc(work->arena, size, 1);
        *bytes = (Bytes){data, size};
        error =
            data ? bucket_get(s3->bucket, copies.longest.object.name, 0, work, data, &bytes->size) : ENOMEM;
    }
    return error;
}

// The state of a listing that deletes objects.
typedef struct Deletion {
    S3 *s3;
    const TaskContext *work;
    Retention *retention; // for a sweep
    double began;         // likewise, on clock_seconds
    uint64_t usage;       // of the copies that a sweep keeps
    int error;
} Deletion;

static bool delete_live_copy(void *context, const BucketObject *object) {
    Deletion *deletion = context;
    Entry entry;
    if (parse_entry(object, &entry) && !entry.is_marker && entry.blob.ttl > 0)
        deletion->error = bucket_delete(deletion->s3->bucket, object->name, deletion->work);
    return !deletion->error;
}

static bool delete_if_expired(void *context, const BucketObject *object) {
    Deletion *deletion = context;
    Entry entry;
    if (!parse_entry(object, &entry))
        return true;
    // The retention may not know of the jobs that name what expired after the sweep began.
    if (entry.blob.ttl <= deletion->began - clock_seconds() &&
        (entry.is_marker || !retention_includes(deletion->retention, &entry.blob.id)))
        deletion->error = bucket_delete(deletion->s3->bucket, object->name, deletion->work);
    else
        deletion->usage += store_footprint(entry.blob.size);
    return !deletion->error;
}

static int run_deletion(Deletion *deletion, const char *prefix, BucketVisitor *visit) {
    int error = bucket_list(deletion->s3->bucket, prefix, "", visit, deletion, deletion->work);
    return error ? error : deletion->error;
}

static int put_expired_copy(S3 *s3, const Digest *id, const TaskContext *work) {
    Bytes bytes = {};
    int error = s3_read(&s3->store, id, work, &bytes);
    return error ? error : bucket_put(s3->bucket, name_object(id, "", -1).name, bytes, work);
}

// A concurrent `extend` either finds the tombstone after its PUT, or has a copy that the second deletion
// finds.
static int delete_copies(S3 *s3, const Digest *id, const TaskContext *work) {
    SCOPED_RETENTION retention = {.store = &s3->store};
    Deletion deletion = {.s3 = s3, .work = work};
    int error = retention_includes(&retention, id) ? put_expired_copy(s3, id, work) : 0;
    error = error ? error : run_deletion(&deletion, hex_of(id).text, delete_live_copy);
    error = error ? error
                  : bucket_put(s3->bucket, name_object(id, TOMBSTONE_SUFFIX, TOMBSTONE_SECONDS).name,
                               (Bytes){}, work);
    return error ? error : run_deletion(&deletion, hex_of(id).text, delete_live_copy);
}

static int s3_remove(Store *store, const Digest *id, const TaskContext *work) {
    S3 *s3 = (S3 *)store;
    if (store->config.is_persistent)
        return bucket_delete(s3->bucket, hex_of(id).text, work);
    BucketObject marker = name_object(id, DELETING_SUFFIX, MAX_DELETION_SECONDS);
    int error = s3_find(store, id, work, &(Blob){});
    error = error ? error : bucket_put(s3->bucket, marker.name, (Bytes){}, work);
    if (error)
        return error;
    error = delete_copies(s3, id, work);
    int marker_error = bucket_delete(s3->bucket, marker.name, &(TaskContext){});
    return error ? error : marker_error;
}

typedef struct BlobPage {
    Blob *blobs;
    size_t count, capacity;
} BlobPage;

// Keeps the longest copy of each live blob.
static bool add_to_page(void *context, const BucketObject *object) {
    BlobPage *page = context;
    Entry entry;
    if (!parse_entry(object, &entry) || entry.is_marker || entry.blob.ttl <= 0)
        return true;
    const Blob *last = page->count ? &page->blobs[page->count - 1] : NULL;
    bool is_new = !last || memcmp(&last->id, &entry.blob.id, sizeof last->id) != 0;
    if (is_new && page->count == page->capacity)
        return false;
    if (is_new || entry.blob.ttl > last->ttl) {
        page->count += is_new;
        page->blobs[page->count - 1] = entry.blob;
    }
    return true;
}

static int s3_list(Store *store, const Digest *after, const TaskContext *work, Blob *blobs, size_t *count) {
    BlobPage page = {.blobs = blobs, .capacity = *count};
    char past_copies[sizeof(Hex) + 1] = "";
    if (after)
        snprintf(past_copies, sizeof past_copies, "%s~", hex_of(after).text);
    int error = bucket_list(((S3 *)store)->bucket, "", past_copies, add_to_page, &page, work);
    *count = page.count;
    return error;
}

static void s3_sweep(Store *store, const TaskContext *work) {
    S3 *s3 = (S3 *)store;
    SCOPED_RETENTION retention = {.store = store};
    Deletion deletion = {.s3 = s3, .work = work, .retention = &retention, .began = clock_seconds()};
    if (run_deletion(&deletion, "", delete_if_expired) == 0)
        s3->usage = deletion.usage;
    s3->next_recount = deletion.began + 2 * (clock_seconds() - deletion.began);
}

static bool has_room(S3 *s3, uint64_t size, const TaskContext *work) {
    if (s3->usage + size > s3->store.config.capacity && clock_seconds() > s3->next_recount)
        s3_sweep(&s3->store, work);
    return s3->usage + size <= s3->store.config.capacity;
}

// If this fails, a sweep deletes the old copy when it expires.
static void delete_superseded(const S3 *s3, const BucketObject *old, const BucketObject *replacement,
                              const TaskContext *work) {
    if (*old->name && strcmp(old->name, replacement->name) != 0)
        (void)bucket_delete(s3->bucket, old->name, work);
}

// Overwriting a copy that is already there costs no more than downloading it to verify it.
static int s3_put(Store *store, const Digest *id, Bytes bytes, double ttl, const TaskContext *work) {
    S3 *s3 = (S3 *)store;
    Copies copies = {.longest.blob.ttl = -INFINITY};
    int error = store->config.is_persistent ? 0 : list_copies(s3, id, work, &copies);
    bool is_new = !*copies.longest.object.name;
    if (error || (is_new && !has_room(s3, store_footprint(bytes.size), work)))
        return error ? error : EDQUOT;
    BucketObject copy = copies.longest.blob.ttl >= ttl ? copies.longest.object : name_object(id, "", ttl);
    error = bucket_put(s3->bucket, copy.name, bytes, work);
    if (error)
        return error;
    s3->usage += is_new ? store_footprint(bytes.size) : 0;
    delete_superseded(s3, &copies.longest.object, &copy, work);
    return 0;
}

static int s3_extend(Store *store, const Digest *id, Bytes bytes, double ttl, const TaskContext *work) {
    const S3 *s3 = (S3 *)store;
    Copies before, after;
    int error = list_live_copies(s3, id, work, &before);
    if (error || before.longest.blob.ttl >= ttl)
        return error;
    // Cancellation must not leave a copy whose tombstone check was skipped.
    const TaskContext uncancelled = {};
    BucketObject copy = name_object(id, "", ttl);
    error = bucket_put(s3->bucket, copy.name, bytes, &uncancelled);
    error = error ? error : list_copies(s3, id, &uncancelled, &after);
    if (error)
        return error;
    if (strcmp(after.latest_tombstone.name, before.latest_tombstone.name) > 0) {
        error = bucket_delete(s3->bucket, copy.name, &uncancelled);
        return error ? error : ENOENT;
    }
    delete_superseded(s3, &before.longest.object, &copy, work);
    return 0;
}

static uint64_t s3_get_usage(Store *store) { return ((S3 *)store)->usage; }

static void s3_close(Store *store) {
    bucket_close(((S3 *)store)->bucket);
    free(store);
}

Store *store_open_s3(const char *url, const char *prefix, StoreConfig config, Problem *problem) {
    char directory[128];
    snprintf(directory, sizeof directory, "v1/%s%s", prefix, config.name);
    S3 *s3 = calloc(1, sizeof *s3);
    if (!s3 || !(s3->bucket = bucket_open(url, directory, problem))) {
        problem_interrupted(problem);
        free(s3);
        return NULL;
    }
    s3->store = (Store){config,       "--s3-url", s3_put,  s3_extend, s3_find,      s3_read,
                        s3_read_part, s3_remove,  s3_list, s3_sweep,  s3_get_usage, s3_close};
    return &s3->store;
}
