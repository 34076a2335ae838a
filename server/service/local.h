// The call that POST /v1/render makes, but from within the process: for the command line and the library.
#pragma once

#include "server/service/call.h"
#include "server/service/local_files.h"

#include <semaphore.h>

typedef struct LocalCall {
    Call call; // its procedure is call_render, unless that is changed before the call begins
    LocalFiles files;
    Digest cache_key; // of an input file
    sem_t ended;
    _Atomic double progress; // the fraction of its views that are drawn
    _Atomic bool is_loaded;
} LocalCall;

// From "name=value", which must outlive it. The name is NULL if there is no equals sign, or memory is
// refused.
Option local_option(const char *text, Arena *arena);

void local_init(LocalCall *local, Service *service, const Option *options, size_t option_count);

// Each starts the call, which ends sooner or later even if its input cannot be read.
void local_begin_file(LocalCall *local, const char *path,
                      const char *root_directory); // as in local_files_open
void local_begin_stream(LocalCall *local, FILE *stream);
// Ends the call at once with `problem`.
void local_begin_failed(LocalCall *local, const Problem *problem);
// The bytes must last until the call has ended.
void local_begin_bytes(LocalCall *local, Bytes bytes);

// Keeps the service's time for at most one tick. True, and only once, when the call has ended.
bool local_wait(LocalCall *local);
void local_free(LocalCall *local);
