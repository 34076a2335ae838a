// Builds the model's nodes from the objects and groups of an OBJ.
#pragma once

#include "api/import/obj/runs.h"

// Sets *run_nodes to the node index of each run, in the scratch arena. A group is a child of its object, and
// statements with the same names share a node. If no run has a name, or the names would divide the model
// into too many parts, `nodes` stays empty and *run_nodes is NULL. On failure, returns false and sets the
// import's problem.
[[nodiscard]] bool obj_build_hierarchy(const Import *import, FaceRunList runs, ModelNodeList *nodes,
                                       const uint32_t **run_nodes);
