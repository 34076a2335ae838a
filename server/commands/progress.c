#include "server/commands/progress.h"

#include "api/base/clock.h"

#include <stdio.h>
#include <unistd.h>

constexpr double QUIET_SECONDS = 0.5;

Progress progress_start(void) { return (Progress){clock_seconds(), isatty(STDERR_FILENO), false}; }

void progress_show(Progress *progress, double share) {
    static const char full[] = "##############################";
    double seconds = clock_seconds() - progress->start;
    if (!progress->on_terminal || seconds < QUIET_SECONDS)
        return;
    int width = sizeof full - 1;
    fprintf(stderr, "\r[%-*.*s] %3d%% %.0f s", width, (int)(share * width), full, (int)(share * 100),
            seconds);
    progress->shown = true;
}

void progress_hide(Progress *progress) {
    if (progress->shown)
        fputs("\r\033[K", stderr);
    progress->shown = false;
}
