#include "server/runtime/periodic.h"

#include "api/base/clock.h"

static bool is_stopped(void *periodic) { return ((Periodic *)periodic)->stopped; }

static void *periodic_main(void *argument) {
    Periodic *periodic = argument;
    TaskContext work = {.threads = &(Threads){.stopped = is_stopped, .host = periodic, .count = 1}};
    while (!periodic->stopped) {
        struct timespec next = clock_after((long)(periodic->round(periodic->context, &work) * 1e3));
        sem_timedwait(&periodic->bell, &next);
        while (sem_trywait(&periodic->bell) == 0) {
        }
    }
    return NULL;
}

bool periodic_start(Periodic *periodic, Round *round, void *context) {
    periodic->round = round;
    periodic->context = context;
    periodic->started = sem_init(&periodic->bell, 0, 0) == 0 &&
                        pthread_create(&periodic->thread, NULL, periodic_main, periodic) == 0;
    return periodic->started;
}

void periodic_wake(Periodic *periodic) {
    if (periodic->started)
        sem_post(&periodic->bell);
}

void periodic_stop(Periodic *periodic) {
    if (!periodic->started || atomic_exchange(&periodic->stopped, true))
        return;
    periodic_wake(periodic);
    pthread_join(periodic->thread, NULL);
}
