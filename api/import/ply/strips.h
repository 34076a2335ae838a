// The "tristrips" of old scans: lists of vertices in which each three in a row are a triangle.
#pragma once

#include "api/import/common/surface.h"

// A corner of -1, at which a new strip starts.
constexpr uint32_t STRIP_BREAK = UINT32_MAX;

// Replaces faces that are such lists with their triangles. False with the import's problem set.
[[nodiscard]] bool strips_unroll(const Import *import, Surface *surface);
