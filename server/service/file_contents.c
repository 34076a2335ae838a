// Copying a large model takes a good part of the time to render it, so the command line maps large files.
// Reading a mapped page that was truncated away raises SIGBUS. The handler then stops the reader's work item
// and puts zero pages in place of the mapping, on which the reader runs until its next cancellation check.
#include "server/service/file_contents.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr size_t MIN_MAPPED_SIZE = 1 << 20;

static bool is_mapping_enabled;
static LIST_HEAD(, FileContents) mappings;
// The handler may lock this: its signal is synchronous, and no mapped page is read under the lock.
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;

static bool replace_mapping(FileContents *contents) {
    contents->is_changed = true;
    if (contents->reader)
        work_item_stop(contents->reader, ITEM_ABANDONED);
    return mmap((void *)contents->bytes.data, contents->bytes.size, PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static bool recover_from_fault(uintptr_t address) {
    pthread_mutex_lock(&mappings_lock);
    FileContents *contents = LIST_FIRST(&mappings);
    while (contents && address - (uintptr_t)contents->bytes.data >= contents->bytes.size)
        contents = LIST_NEXT(contents, link);
    bool is_recovered = contents && replace_mapping(contents);
    pthread_mutex_unlock(&mappings_lock);
    return is_recovered;
}

static void handle_bus_error(int number, siginfo_t *info, void *) {
    bool is_fault = info->si_code > 0; // and not sent by kill
    if (is_fault && recover_from_fault((uintptr_t)info->si_addr))
        return;
    signal(number, SIG_DFL);
    raise(number);
}

void file_contents_enable_mapping(void) {
    struct sigaction action = {.sa_sigaction = handle_bus_error, .sa_flags = SA_SIGINFO};
    is_mapping_enabled = sigaction(SIGBUS, &action, NULL) == 0;
}

static int map_file(FileContents *contents, int descriptor, size_t size) {
    const void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return errno;
    contents->bytes = (Bytes){data, size};
    contents->is_mapped = true;
    pthread_mutex_lock(&mappings_lock);
    LIST_INSERT_HEAD(&mappings, contents, link);
    pthread_mutex_unlock(&mappings_lock);
    return 0;
}

static bool is_status_changed(const struct stat *before, const struct stat *after) {
    return after->st_size != before->st_size || after->st_mtim.tv_sec != before->st_mtim.tv_sec ||
           after->st_mtim.tv_nsec != before->st_mtim.tv_nsec;
}

static int copy_file(FileContents *contents, int descriptor, size_t size, Account *account) {
    contents->arena = account_arena(account);
    uint8_t *data = contents->arena ? arena_alloc(contents->arena, size, 1) : NULL;
    if (!data)
        return ENOMEM;
    size_t offset = 0;
    for (ssize_t count = 1; count > 0 && offset < size; offset += count)
        if ((count = TEMP_FAILURE_RETRY(pread(descriptor, data + offset, size - offset, (off_t)offset))) < 0)
            return errno;
    contents->bytes = (Bytes){data, offset};
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    contents->is_changed = offset < size || is_status_changed(&contents->status, &status);
    return 0;
}

int file_contents_load(FileContents *contents, int descriptor, const struct stat *status, Account *account,
                       WorkItem *reader) {
    *contents = (FileContents){.status = *status, .reader = reader};
    size_t size = (size_t)status->st_size;
    if (is_mapping_enabled && size >= MIN_MAPPED_SIZE && map_file(contents, descriptor, size) == 0)
        return 0;
    int error = copy_file(contents, descriptor, size, account);
    // Other inputs may hold the whole budget for a while, and a mapping is not charged to it.
    return error == ENOMEM && is_mapping_enabled ? map_file(contents, descriptor, size) : error;
}

bool file_contents_load_path(FileContents *contents, const char *path, Account *account) {
    *contents = (FileContents){};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct stat status;
    bool is_loaded = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                     file_contents_load(contents, descriptor, &status, account, NULL) == 0;
    close(descriptor);
    return is_loaded;
}

bool file_contents_is_modified(const FileContents *contents, const char *path) {
    struct stat status;
    return contents->is_mapped && stat(path, &status) == 0 && is_same_file(&status, &contents->status) &&
           is_status_changed(&contents->status, &status);
}

void file_contents_release(FileContents *contents) {
    arena_destroy(contents->arena);
    if (!contents->is_mapped)
        return;
    pthread_mutex_lock(&mappings_lock);
    LIST_REMOVE(contents, link);
    pthread_mutex_unlock(&mappings_lock);
    munmap((void *)contents->bytes.data, contents->bytes.size);
}
