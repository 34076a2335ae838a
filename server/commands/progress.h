// A bar on standard error, once work has gone on for a while and if that is a terminal.
#pragma once

typedef struct Progress {
    double start;
    bool on_terminal, shown;
} Progress;

Progress progress_start(void);
// `share` is from 0 to 1.
void progress_show(Progress *progress, double share);
// Before anything else is printed, and at the end.
void progress_hide(Progress *progress);
