// Polygons with holes.
#pragma once

#include "converter/model/support.h"

// Joins holes to their outline with bridges, so that they form one polygon. Ring r consists of the points
// points[corners[i]] for i from ring_starts[r] to ring_starts[r + 1]. Ring 0 is the outline, and the other
// `ring_count` - 1 are holes of either winding. Each has at least 3 corners. Returns *count indices into
// `corners`, allocated in `arena`.
const uint32_t *polygon_bridge_holes(const Vec3 *points, const uint32_t *corners, const uint32_t *ring_starts,
                                     size_t ring_count, Arena *arena, size_t *count);
