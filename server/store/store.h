// Blobs under 32-byte names, which several processes may share: the assets, and the inputs, results and
// records of jobs. Functions that return an int give 0 or an errno: ENOENT for a blob that is not stored,
// EDQUOT when the store is at its limit, ECANCELED if the work was cancelled.
#pragma once

#include "api/request.h"

#include <errno.h>

// The errno of stored data that fails verification.
constexpr int STORE_DAMAGED = EUCLEAN;

typedef struct Blob {
    Digest id;
    uint64_t size;
    double age; // seconds since it was written
    double ttl; // seconds until it expires; INFINITY if it does not
} Blob;

// An array that grows in an arena. Starts zeroed.
typedef struct DigestList {
    Digest *items;
    size_t count, capacity;
} DigestList;

[[nodiscard]] bool digest_list_append(DigestList *list, const Digest *digest, Arena *arena);
bool digest_list_contains(const DigestList *list, const Digest *digest);

typedef struct StoreConfig {
    const char *name;      // of its directory, or the last segment of its S3 prefix
    uint64_t capacity;     // bytes
    const char *full_hint; // tells a user what to do about EDQUOT
    // No blob has a ttl. This spares S3 its listings, and `remove` may then return 0 for a missing blob.
    bool is_persistent;
    // Lists the blobs that are still in use. Expiry and `remove` hide those, but keep their bytes. May be
    // NULL.
    int (*list_retained)(const void *context, Arena *arena, DigestList *ids);
    const void *retained_context;
} StoreConfig;

typedef struct Store Store;
struct Store {
    StoreConfig config;
    const char *flag; // the one that says where it is

    // Once this returns 0 the blob holds exactly `bytes`, even if it was damaged, survives a crash, and lives
    // for at least `ttl` seconds, which may be INFINITY.
    int (*put)(Store *store, const Digest *id, Bytes bytes, double ttl, const TaskContext *work);
    // Like `put` for the blob's own bytes, but returns ENOENT rather than undo a concurrent `remove`.
    int (*extend)(Store *store, const Digest *id, Bytes bytes, double ttl, const TaskContext *work);
    int (*find)(Store *store, const Digest *id, const TaskContext *work, Blob *blob);
    // Into the work's arena; ENOMEM if that fails. Also reads a blob that is hidden but not yet deleted.
    int (*read)(Store *store, const Digest *id, const TaskContext *work, Bytes *bytes);
    // For a persistent store: *size bytes from `offset` on, or fewer if the blob ends before.
    int (*read_part)(Store *store, const Digest *id, uint64_t offset, const TaskContext *work, uint8_t *data,
                     size_t *size);
    int (*remove)(Store *store, const Digest *id, const TaskContext *work);
    // Up to *count blobs in order of id, from the first above `after`, which may be NULL.
    int (*list)(Store *store, const Digest *after, const TaskContext *work, Blob *blobs, size_t *count);
    // Deletes what has expired, which until then is only hidden. The first sweep also measures the store.
    void (*sweep)(Store *store, const TaskContext *work);
    // The bytes that count toward the capacity. Uses no network.
    uint64_t (*get_usage)(Store *store);
    void (*close)(Store *store);
};

// Both return NULL with the problem set.

// Deletes what a killed process left. A missing directory is created by the first `put`, and a read-only one
// can still be read.
[[nodiscard]] Store *store_open_disk(const char *path, StoreConfig config, Problem *problem);
// `prefix` is empty or ends in a slash. Opens no connection yet. To be called before any thread starts.
[[nodiscard]] Store *store_open_s3(const char *url, const char *prefix, StoreConfig config, Problem *problem);

// Returns false to end the iteration.
typedef bool BlobVisitor(void *context, const Blob *blob);
// Visits the blobs in order of id, until the work is cancelled or a listing fails. The visitor may use the
// store.
void store_visit(Store *store, BlobVisitor *visit, void *context, const TaskContext *work);

// Calls StoreConfig.list_retained at most once, when it is first needed. Declare one with SCOPED_RETENTION.
typedef struct Retention {
    const Store *store;
    Arena *arena;
    DigestList ids;
    bool is_loaded, has_failed;
} Retention;

static inline void retention_destroy(Retention *retention) { arena_destroy(retention->arena); }
#define SCOPED_RETENTION [[gnu::cleanup(retention_destroy)]] Retention
// Also true if the list is unavailable, since keeping a blob is the safe choice.
bool retention_includes(Retention *retention, const Digest *id);

// Sizes are counted in whole blocks, so that a store's limit also bounds the number of its blobs.
static inline uint64_t store_footprint(uint64_t size) { return chunk_count(size, 4096) * 4096; }
