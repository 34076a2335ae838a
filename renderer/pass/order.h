// Which instances the camera has to draw one by one, and in what order. The rest go by layer, in any order.
#pragma once

#include "renderer/raster/pass.h"

typedef struct DrawOrder {
    const Scene *scene;
    // Plain solids from this object on wait their turn, since something of their own queue must come before
    // them.
    uint32_t first_waiting_object;
    const uint16_t *nearness; // of each object's middle; NULL if nothing is sorted by it
    bool backdrop_first;      // something blends with the backdrop itself, so every tile starts from that
} DrawOrder;

[[nodiscard]] bool order_create(DrawOrder *order, const Scene *scene, const View *view, const DrawList *draws,
                                Arena *arena);

Role order_role(const DrawOrder *order, const Instance *instance);

// The layer that it would have if nothing were ordered.
Layer order_plain_layer(const DrawOrder *order, const Instance *instance);

// A Role's order is its queue, and below that its object's nearness.
enum { NEARNESS_BITS = 16 };
static inline int order_queue(uint32_t order) { return (int)(order >> NEARNESS_BITS); }
