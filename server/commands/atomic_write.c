#include "server/commands/atomic_write.h"

#include "renderer/base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

constexpr size_t MAX_WRITE_SIZE = 4 << 20; // bounds the time until a signal is noticed
constexpr int STATE_IDLE = 0;
constexpr int STATE_WRITING = -1;

// STATE_IDLE, STATE_WRITING, or the number of the signal that is terminating the process.
static atomic_int write_state;

// Process 1 of a container ignores a signal whose action is the default, so it exits instead.
[[noreturn]] static void terminate_by_signal(int number) {
    signal(number, SIG_DFL);
    raise(number);
    _exit(128 + number);
}

static void handle_termination(int number) {
    if (atomic_exchange(&write_state, number) == STATE_IDLE)
        terminate_by_signal(number);
}

void atomic_write_handle_signals(void) {
    static const int SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGALRM,
                                  SIGUSR1, SIGUSR2, SIGXCPU, SIGPIPE, SIGVTALRM};
    const struct sigaction action = {.sa_handler = handle_termination, .sa_flags = SA_RESTART | SA_NODEFER};
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        struct sigaction inherited;
        if (sigaction(SIGNALS[i], NULL, &inherited) == 0 &&
            inherited.sa_handler == SIG_DFL) // nohup ignores SIGHUP
            sigaction(SIGNALS[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); // the write fails with EFBIG instead
}

// Terminates the process if a signal has arrived.
static void set_write_state(int state) {
    int previous = write_state;
    while (previous <= 0)
        if (atomic_compare_exchange_weak(&write_state, &previous, state))
            return;
    terminate_by_signal(previous);
}

int write_all_bytes(int descriptor, Bytes contents) {
    while (contents.size) {
        if (write_state > 0)
            return EINTR;
        ssize_t count = write(descriptor, contents.data, MIN(contents.size, MAX_WRITE_SIZE));
        if (count < 0)
            return errno;
        contents = bytes_from(contents, (size_t)count);
    }
    return 0;
}

// A network file system may report a full disk only on close.
static int write_and_close(int descriptor, Bytes contents, bool should_sync) {
    int error = write_all_bytes(descriptor, contents);
    if (!error && should_sync && fsync(descriptor) != 0)
        error = errno;
    return close(descriptor) != 0 && !error ? errno : error;
}

static int write_and_rename(const char *temporary_path, const char *path, Bytes contents,
                            const struct stat *previous) {
    mode_t mode = previous ? previous->st_mode & ACCESSPERMS : DEFFILEMODE;
    int descriptor = open(temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return errno;
    if (previous) {
        [[maybe_unused]] int result =
            fchown(descriptor, previous->st_uid, previous->st_gid); // needs privileges
        fchmod(descriptor, mode);
    }
    int error = write_and_close(descriptor, contents, previous != NULL);
    if (!error && rename(temporary_path, path) != 0)
        error = errno;
    if (error)
        unlink(temporary_path);
    return error;
}

int atomic_write_replace(const char *path, Bytes contents, const struct stat *previous) {
    char temporary_path[PATH_MAX];
    if (snprintf(temporary_path, sizeof temporary_path, "%.*s.rasterd-%08x%08x", (int)(basename(path) - path),
                 path, arc4random(), arc4random()) >= PATH_MAX)
        return ENAMETOOLONG;
    set_write_state(STATE_WRITING);
    int error = write_and_rename(temporary_path, path, contents, previous);
    set_write_state(STATE_IDLE);
    return error;
}

int atomic_write_fill(const char *path, Bytes contents) {
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    set_write_state(STATE_WRITING);
    int error = write_and_close(descriptor, contents, false);
    if (error && truncate(path, 0) != 0)
        error = errno;
    set_write_state(STATE_IDLE);
    return error;
}
