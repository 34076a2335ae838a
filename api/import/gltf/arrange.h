// From a rig to the parts, lights and cameras of a Model.
#pragma once

#include "api/import/gltf/rig.h"

// Fills in the default arrangement, and notes in the rig the shapes that later ones may share.
[[nodiscard]] bool gltf_arrange_default(Rig *rig, const Limits *limits, const TaskContext *work, Model *model,
                                        Problem *problem);

ModelPoser gltf_pose;
