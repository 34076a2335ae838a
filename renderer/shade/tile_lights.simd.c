// The grid that lights are culled through is the grid of tiles.
#include "renderer/base/isa.h"
#include "renderer/shade/shade.h"

// Whether a sphere is wholly beyond a side of the tile, which passes through `edge` in the view's x or y.
static bool beyond_side(const View *view, const Lamp *lamp, int axis, float edge, float outward) {
    float slope = view->perspective ? edge : 0,
          across = lamp->position[axis] - (view->perspective ? -edge * lamp->position[2] : edge);
    return across * outward > 0 && across * across > 1.01f * lamp->range * lamp->range * (1 + slope * slope);
}

bool tile_find_lights(Tile *tile, const Lighting *lighting, TileLights *lights) {
    const View *view = tile->pass->view;
    uint32_t *lamps = tile_store(tile, STORE_LIGHTS, 2 * sizeof *lamps * lighting->lamp_count), count = 0;
    // With a pixel to spare, for jitter.
    Vec3 upper_left = view_point(view, tile->x - 1, tile->y - 1),
         lower_right = view_point(view, tile->x + TILE_SIZE + 1, tile->y + TILE_SIZE + 1);
    for (uint32_t i = 0; lamps && i < lighting->lamp_count; i++) {
        const Lamp *lamp = &lighting->lamps[i];
        lamps[lighting->lamp_count + i] = i;
        if (!beyond_side(view, lamp, 0, upper_left.x, -1) && !beyond_side(view, lamp, 0, lower_right.x, 1) &&
            !beyond_side(view, lamp, 1, upper_left.y, 1) && !beyond_side(view, lamp, 1, lower_right.y, -1))
            lamps[count++] = i;
    }
    *lights = (TileLights){lighting, lamps, lamps ? lamps + lighting->lamp_count : NULL, count,
                           OPACITY_PREMULTIPLIED};
    return lamps;
}
