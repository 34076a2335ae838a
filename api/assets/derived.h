// Keeps what the renderer derives from cached meshes in the host's cache, for pictures and queries alike.
#pragma once

#include "api/host/host.h"
#include "renderer/geometry/derived.h"

// For one request, whose arena this is. NULL if memory was refused.
[[nodiscard]] DerivedCache *derived_open(const Host *host, Arena *arena, Problem *problem);
