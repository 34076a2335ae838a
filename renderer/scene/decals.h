// Of two surfaces in one plane the later is drawn. A file may list a decal before the surface that it lies
// on, which would hide it wholly, so such a decal is moved after that surface.
#pragma once

#include "renderer/scene/scene.h"

// Sets `*order` to the indices of `instance_count` instances in drawing order, in the arena of `work`; or to
// NULL if their own order is right. Returns false if an allocation failed.
[[nodiscard]] bool decals_find_order(const Instance *instances, size_t instance_count,
                                     const TaskContext *work, const uint32_t **order);
