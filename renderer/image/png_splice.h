// New PNG files from the chunks of those that png_encode made, with nothing deflated again.
#pragma once

#include "renderer/base/bytes.h"
#include "renderer/base/work.h"

// Both are false if the work was stopped or memory was refused.

// Adds a text chunk, whose keyword and text are ASCII.
[[nodiscard]] bool png_annotate(Bytes *file, const char *keyword, const char *text, Arena *arena);

// An APNG that loops endlessly over frames of one size and kind.
[[nodiscard]] bool png_animate(const Bytes *frames, size_t count, double fps, const TaskContext *work,
                               Bytes *file);
