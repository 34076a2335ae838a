// Fork and join. Each running work item has a thread of its own, its leader. Helpers fill the cores that the
// leaders leave idle, and take tasks from the loops of any work item.
#pragma once

#include "renderer/base/work.h"

#include <stdatomic.h>

typedef struct ForkJoin ForkJoin;

// How the threads that work for one work item are steered. They look between tasks.
typedef struct WorkItemControl {
    atomic_bool stopped;   // no further task starts
    atomic_uint held;      // the leader waits; set with work_item_control_hold
    atomic_uint awaited;   // above 0 while another item waits for this one, which is then not held
    atomic_bool is_parked; // the leader has obeyed `held`
} WorkItemControl;

void work_item_control_hold(WorkItemControl *control, bool held);

// Starts `cores` - 1 helpers, and makes room for as many leaders as given. NULL on failure.
ForkJoin *fork_join_create(unsigned cores, unsigned leaders);
void fork_join_destroy(ForkJoin *fork_join);

// Makes the calling thread a leader, for the rest of its life.
void fork_join_enlist(ForkJoin *fork_join);
// Says how many leaders are at work. Helpers beyond the remaining cores step aside after their current task.
void fork_join_set_leaders_at_work(ForkJoin *fork_join, unsigned count);

// Threads for the work item with this control, to be used by its leader and from its tasks.
Threads fork_join_threads(const ForkJoin *fork_join, WorkItemControl *control);
