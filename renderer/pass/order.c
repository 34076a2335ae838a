#include "renderer/pass/order.h"

static_assert(QUEUE_LAST < 1 << (ORDER_BITS - NEARNESS_BITS), "an order must hold any queue");

// From here on a queue is drawn back to front.
enum { FIRST_SORTED_QUEUE = 2501 };

Layer order_plain_layer(const DrawOrder *order, const Instance *instance) {
    Transparency method = order->scene->transparency;
    Layer layer = instance_layer(instance);
    // What cannot be seen may still write depth or stencil.
    if (layer == LAYER_NONE && instance->material->alpha_mode == ALPHA_BLEND &&
        state_is_ordered(&instance->material->state))
        return LAYER_TRANSLUCENT;
    bool dithered = method == TRANSPARENCY_SCREEN_DOOR || method == TRANSPARENCY_ALPHA_TO_COVERAGE;
    return layer == LAYER_TRANSLUCENT && dithered && instance->material->state.blend.mode == BLEND_AUTO
               ? LAYER_CUTOUT
               : layer;
}

static int queue_of(const Instance *instance, Layer layer) {
    const RenderState *state = &instance->material->state;
    if (state->queue != QUEUE_AUTO)
        return state->queue;
    if (layer == LAYER_TRANSLUCENT || state->blend.mode != BLEND_AUTO)
        return QUEUE_TRANSPARENT;
    return layer == LAYER_CUTOUT ? QUEUE_ALPHA_TEST : QUEUE_GEOMETRY;
}

static bool waits_its_turn(const DrawOrder *order, const Instance *instance, Layer layer) {
    const Scene *scene = order->scene;
    if (layer == LAYER_NONE || layer == LAYER_CAP)
        return false;
    if (state_is_ordered(&instance->material->state))
        return true;
    if (layer == LAYER_TRANSLUCENT)
        return scene->transparency == TRANSPARENCY_SORTED ||
               scene->transparency == TRANSPARENCY_DEPTH_PREPASS;
    if (layer == LAYER_CUTOUT && order->first_waiting_object != UINT32_MAX)
        return true;
    return scene->path == PATH_FORWARD || instance->object >= order->first_waiting_object;
}

Role order_role(const DrawOrder *order, const Instance *instance) {
    Layer layer = order_plain_layer(order, instance);
    Role role = {.layer = layer, .cull = material_cull(instance->material)};
    if (waits_its_turn(order, instance, layer)) {
        uint32_t queue = queue_of(instance, layer);
        role.layer = LAYER_ORDERED;
        role.order =
            queue << NEARNESS_BITS | (queue >= FIRST_SORTED_QUEUE ? order->nearness[instance->object] : 0);
    }
    return role;
}

static const uint16_t *find_nearness(const Scene *scene, const View *view, const DrawList *draws,
                                     Arena *arena) {
    Box *boxes = ARENA_ARRAY(arena, Box, scene->object_count);
    uint16_t *nearness = ARENA_ARRAY(arena, uint16_t, scene->object_count);
    if (!boxes || !nearness)
        return NULL;
    for (size_t i = 0; i < scene->object_count; i++)
        boxes[i] = BOX_EMPTY;
    for (uint32_t i = 0; i < draws->count; i++) {
        const Instance *instance = draws->instances[i];
        boxes[instance->object] =
            box_union(boxes[instance->object], box_transform(instance->mesh->bounds, &instance->to_world));
    }
    Box all = box_transform(draws->box, &view->to_view);
    for (size_t i = 0; i < scene->object_count; i++) {
        double share =
            (affine_point(&view->to_view, box_centre(boxes[i])).z - all.min.z) / (all.max.z - all.min.z);
        nearness[i] = UINT16_MAX * CLAMP(share, 0, 1);
    }
    return nearness;
}

bool order_create(DrawOrder *order, const Scene *scene, const View *view, const DrawList *draws,
                  Arena *arena) {
    *order = (DrawOrder){.scene = scene,
                         .first_waiting_object = UINT32_MAX,
                         .backdrop_first = scene->explain == EXPLAIN_STENCIL};
    bool sorts =
        scene->transparency == TRANSPARENCY_SORTED || scene->transparency == TRANSPARENCY_DEPTH_PREPASS;
    for (uint32_t i = 0; i < draws->count; i++) {
        const Instance *instance = draws->instances[i];
        const RenderState *state = &instance->material->state;
        if (!state_is_ordered(state))
            continue;
        int queue = queue_of(instance, order_plain_layer(order, instance));
        if (queue >= QUEUE_GEOMETRY && queue <= QUEUE_ALPHA_TEST)
            order->first_waiting_object =
                MIN(order->first_waiting_object, queue == QUEUE_GEOMETRY ? instance->object : UINT32_MAX - 1);
        sorts |= queue >= FIRST_SORTED_QUEUE;
        order->backdrop_first |=
            state->blend.mode > BLEND_ALPHA || state->masked_channels % ALL_CHANNELS != 0;
    }
    order->nearness = sorts ? find_nearness(scene, view, draws, arena) : NULL;
    return order->nearness || !sorts;
}
