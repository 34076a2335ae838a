#include "api/import/3mf/layers.h"

static bool has_entry(const Resource *group, uint32_t entry) { return group && entry < group->entries.count; }

static bool mix_composite(const Resource *group, size_t entry, Color *color) {
    const float *fractions = LIST_AT(float, group->entries, entry * group->width);
    const Resource *base = document_find_resource(group->document, group->source_id);
    double total = 0, sum[3] = {};
    for (size_t i = 0; i < group->width; i++)
        total += fractions[i];
    for (size_t i = 0; i < group->width; i++) {
        if (!has_entry(base, group->members[i]) || base->kind != RESOURCE_COLORS)
            return false;
        Color member = *LIST_AT(Color, base->entries, group->members[i]);
        for (int channel = 0; channel < 3; channel++)
            sum[channel] +=
                (member >> 8 * channel & 0xFF) * (total > 0 ? fractions[i] / total : 1.0 / group->width);
    }
    *color = color_pack(sum[0], sum[1], sum[2], 255);
    return true;
}

static bool add_layer(CornerLayers *corner, const Resource *group, size_t entry, bool multiplies) {
    if (!has_entry(group, entry))
        return false;
    size_t index = corner->stack.count++;
    Layer *layer = &corner->stack.layers[index];
    *layer = (Layer){.multiplies = multiplies, .is_material = group->is_material};
    if (group->kind == RESOURCE_UVS) {
        corner->uvs[index] = LIST_AT(float, group->entries, 2 * entry);
        layer->texture = document_find_resource(group->document, group->source_id);
        return layer->texture && layer->texture->kind == RESOURCE_TEXTURE;
    }
    if (group->kind == RESOURCE_COLORS) {
        layer->color = *LIST_AT(Color, group->entries, entry);
        return true;
    }
    return group->kind == RESOURCE_COMPOSITE && mix_composite(group, entry, &layer->color);
}

bool layers_resolve(const Resource *group, uint32_t entry, CornerLayers *corner) {
    corner->stack.count = 0;
    if (!has_entry(group, entry) || group->kind != RESOURCE_LAYERS)
        return add_layer(corner, group, entry, false);
    const uint32_t *entries = LIST_AT(uint32_t, group->entries, (size_t)entry * group->width);
    for (size_t i = 0; i < group->width; i++)
        if (!add_layer(corner, document_find_resource(group->document, group->members[i]), entries[i],
                       group->multiplies[i]))
            return false;
    return true;
}

// A material at the bottom is skipped: the other layers accumulate a colour and an opacity, which are then
// mixed over it.
Color layers_blend(const LayerStack *stack, const Color *colors, const ColorTable *table) {
    size_t top = stack->count - 1;
    while (top > 0 && !stack->layers[top].multiplies && (colors[top] & COLOR_ALPHA) == 0)
        top--;
    if (top == 0 || (!stack->layers[top].multiplies && (colors[top] & COLOR_ALPHA) == COLOR_ALPHA))
        return colors[top] | COLOR_ALPHA;
    size_t first = stack->layers[0].is_material;
    float sum[4], layer[4];
    color_unpack(table, colors[first] | (first == 0 || stack->layers[1].multiplies ? COLOR_ALPHA : 0), sum);
    for (size_t i = first + 1; i < stack->count; i++) {
        color_unpack(table, colors[i], layer);
        for (int channel = 0; channel < 4; channel++)
            sum[channel] =
                stack->layers[i].multiplies
                    ? sum[channel] * layer[channel]
                    : sum[channel] + ((channel < 3 ? layer[channel] : 1) - sum[channel]) * layer[3];
    }
    color_unpack(table, colors[0], layer);
    for (int channel = 0; channel < 3; channel++)
        sum[channel] = 255 * srgb_encode(first ? layer[channel] + (sum[channel] - layer[channel]) * sum[3]
                                               : sum[channel]);
    return color_pack(sum[0], sum[1], sum[2], 255);
}
