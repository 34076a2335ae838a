// Finds the vertices that share a position.
#pragma once

#include "renderer/base/work.h"

#include <stdint.h>

// For each of `count` xyz positions, the lowest index of an equal one, in the work's arena. NULL if the work
// was stopped or memory was refused.
[[nodiscard]] uint32_t *weld_positions(const float *positions, uint32_t count, const TaskContext *work);
