// The bulk of a large scene is the arrays of its meshes, which cJSON reads on one thread with strtod. So long
// arrays of numbers are lifted out of the text and read side by side, and cJSON gets only the rest.
#pragma once

#include "renderer/base/bytes.h"
#include "renderer/base/work.h"

#include <cJSON.h>

typedef struct LiftedArrays {
    Bytes rest; // the text, with [] for each
    struct LiftedArray *items;
    size_t count;
} LiftedArrays;

// What is not plainly numbers, or rows of them, is left in the text. False if the work was stopped or memory
// refused.
[[nodiscard]] bool json_lift_arrays(Bytes text, const TaskContext *work, LiftedArrays *lifted);
// Fills them in, in the tree that was parsed from the rest.
void json_restore_arrays(const LiftedArrays *lifted, cJSON *root);
// Where in the text an offset into the rest is.
size_t json_offset_before_lifting(const LiftedArrays *lifted, Bytes text, size_t offset);
