// Where a lamp's casters and the camera's view lie, as the lamp sees them. Every kind of map is fitted to
// where the two overlap, so that no texel is spent on a shadow that cannot be seen.
#pragma once

#include "renderer/shadow/casters.h"

typedef struct LightSpace {
    const View *camera;
    const DrawList *draws;
    // From the world to the lamp's space, in the camera's view units. The light travels along -z, or from the
    // origin.
    Affine to_lamp;
    Box *boxes, casters; // in that space: one for each instance that casts, and all of them
    uint32_t count;
    double source_radius; // for PCSS, else 0. Of a directional light, at distance 1
} LightSpace;

// False if memory was refused.
[[nodiscard]] bool light_space_create(LightSpace *space, const Light *light, const View *camera,
                                      const DrawList *draws, Arena *arena);

// Around as much of the scene as the camera could see between two distances, in the lamp's space.
Box light_space_seen(const LightSpace *space, double near, double far);

// Adds empty texels around a map's region, so that a lookup which is clamped to its edge finds nothing there.
enum { MAP_BORDER = 6 };
Box region_with_border(Box region, int size);

static inline bool region_has_area(Box region) {
    return region.min.x < region.max.x && region.min.y < region.max.y;
}

// The point at a place in the picture and at a distance along the view's axis.
static inline Vec3 view_point_at(const View *view, double x, double y, double distance) {
    Vec3 p = view_point(view, x, y);
    return view->perspective ? vec3_scale(p, distance) : (Vec3){p.x, p.y, -distance};
}

// Wider by `reach` in x and y.
static inline Box region_widened(Box region, double reach) {
    Vec3 margin = {reach, reach, 0};
    return (Box){vec3_sub(region.min, margin), vec3_add(region.max, margin)};
}
