// Sorts the groups of clusters that a view may show into its tiles.
#pragma once

#include "renderer/raster/pass.h"

// Sets the pass's placements and bins, in the arena of its work.
bool pass_bin(Pass *pass);

// Writes a visit for each group of the instance that is in view, and returns how many.
typedef uint32_t GroupFinder(const View *view, const Placement *placement, uint32_t instance, Visit *visits);
KERNEL_ENTRY(GroupFinder, find_groups_in_view);
