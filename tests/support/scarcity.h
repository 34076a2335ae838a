// Hosts that run out of patience or of memory. Their state lives in `keeper`, and serves one thread.
#pragma once

#include "renderer/base/work.h"

// Reports a stop once it has been asked `questions` times.
const Threads *threads_stopping_after(Arena *keeper, int questions);
// A new arena whose source gives `blocks` blocks in all, at least 1, to it and to those beside it.
Arena *arena_refusing_after(Arena *keeper, int blocks);
