// The subject of a model is what the camera is fitted to and the ground lies under. It leaves out invisible
// parts, a baked shadow, and far outliers. All of those are still drawn, measured and reported in the bounds.
#pragma once

#include "renderer/scene/scene.h"

typedef struct Subject {
    const Box **boxes; // the Instance.subject_box of each instance; NULL if the subject is the whole model
    uint64_t outlier_count;
    bool crops_baked_shadow; // one extends beyond the subject
} Subject;

// Whether `material` may keep `mesh` out of the subject. If not, only its geometry matters.
bool subject_depends_on_material(const Mesh *mesh, const Material *material);

// Finds the subject of `instance_count` instances that make up one model, whose `to_world` is the transform
// to model space. The boxes are in the arena of `work`. Returns false if it was cancelled or an allocation
// failed.
[[nodiscard]] bool subject_find(const Instance *instances, size_t instance_count, const TaskContext *work,
                                Subject *subject);
