// Something done again and again, on a thread of its own because it may wait for a disk or a network.
#pragma once

#include "renderer/base/work.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

// Returns the seconds until its next round. The work has no arena, and is stopped by periodic_stop.
typedef double Round(void *context, const TaskContext *work);

// Starts zeroed.
typedef struct Periodic {
    Round *round;
    void *context;
    pthread_t thread;
    sem_t bell;
    atomic_bool started, stopped;
} Periodic;

bool periodic_start(Periodic *periodic, Round *round, void *context);
// Brings the next round forward. From any thread, once it has started.
void periodic_wake(Periodic *periodic);
// Waits for the current round. Harmless if it has not started.
void periodic_stop(Periodic *periodic);
