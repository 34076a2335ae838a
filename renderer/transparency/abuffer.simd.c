// The exact method: an A-buffer (Carpenter 1984) of one tile. All translucent fragments are listed and
// shaded, then each pixel orders its own, sample by sample.
#include "renderer/base/sort.h"
#include "renderer/raster/rasterize.h"
#include "renderer/transparency/transparency.h"

// Up to this many in a pixel, comparing each with each is faster than sorting, since it never branches.
enum { SHALLOW = 24 };

// The fragments of one pixel.
typedef struct Stack {
    const Tile *tile;
    const Fragments *list;
    const int32_t *members;
    int count, pixel, samples;
} Stack;

INLINE const int32_t *fragment_depths(const Stack *stack, int32_t i) {
    return stack->list->depth + (ptrdiff_t)stack->list->listed_as[i] * stack->samples;
}

INLINE void blend_shallow(Stack stack, int first, Composite *composite) {
    const Fragments *list = stack.list;
    int4 depth[SHALLOW];
    float4 opacity[SHALLOW], reaching[SHALLOW], passing = {1, 1, 1, 1};
    int32_t id[SHALLOW];
    for (int i = 0; i < stack.count; i++) {
        int32_t member = stack.members[i];
        depth[i] = int4_load(fragment_depths(&stack, member) + first);
        id[i] = list->id[member];
        float4 left = keep4(quad_mask(list->where[member], first), (float4){1, 1, 1, 1});
        opacity[i] = left * list->color[member][3];
        float4 tolerance = tile_get_tolerance(stack.tile, depth[i]),
               thresholds[2] = {(float4)depth[i] + tolerance, (float4)depth[i] - tolerance};
        for (int j = 0; j < i; j++) {
            int4 j_in_front = (float4)depth[j] > thresholds[id[j] > id[i]];
            left *= 1 - keep4(j_in_front, opacity[j]);
            reaching[j] *= 1 - keep4(~j_in_front, opacity[i]);
        }
        reaching[i] = left;
        passing *= 1 - opacity[i];
    }
    for (int i = 0; i < stack.count; i++)
        composite_add(composite, stack.samples, stack.pixel, first,
                      float4_load(list->color[stack.members[i]]), reaching[i]);
    memcpy(composite->through + (ptrdiff_t)stack.pixel * stack.samples + first, &passing,
           MIN(stack.samples, 4) * sizeof(float));
}

// `keys` has room for twice the pixel's fragments.
static void blend_deep(Stack stack, uint64_t *keys, Composite *composite) {
    const Fragments *list = stack.list;
    for (int s = 0; s < stack.samples; s++) {
        size_t covering = 0;
        for (int i = 0; i < stack.count; i++)
            if (fragment_samples(list->where[stack.members[i]]) >> s & 1)
                keys[covering++] = sort_key(~list->id[stack.members[i]], stack.members[i]);
        const uint64_t *by_id = sort_keys(keys, keys + stack.count, covering);
        for (size_t i = 0; i < covering; i++)
            keys[i] = sort_key(~fragment_depths(&stack, (int32_t)by_id[i])[s], by_id[i]);
        const uint64_t *by_depth = sort_keys(keys, keys + stack.count, covering);
        for (size_t i = 0; i < covering; i++)
            composite_add_sample(composite, stack.samples, stack.pixel * stack.samples + s,
                                 list->color[(uint32_t)by_depth[i]]);
    }
}

// Counting sort: pixel p gets members[start[p]] up to members[start[p + 1]].
static void group_by_pixel(const Fragments *list, int32_t *members, int32_t start[TILE_PIXELS + 2]) {
    memset(start, 0, (TILE_PIXELS + 2) * sizeof *start);
    for (uint32_t i = 0; i < list->count; i++)
        start[fragment_pixel(list->where[i]) + 2]++;
    for (int pixel = 2; pixel < TILE_PIXELS + 2; pixel++)
        start[pixel] += start[pixel - 1];
    for (uint32_t i = 0; i < list->count; i++)
        members[start[fragment_pixel(list->where[i]) + 1]++] = (int32_t)i;
}

INLINE bool blend_pixels(Tile *tile, int samples, Composite *composite) {
    const Fragments list = tile->fragments;
    int32_t start[TILE_PIXELS + 2];
    group_by_pixel(&list, list.spare[0], start);
    for (int pixel = 0; pixel < TILE_PIXELS; pixel++) {
        Stack stack = {tile,  &list,  list.spare[0] + start[pixel], start[pixel + 1] - start[pixel],
                       pixel, samples};
        if (stack.count > SHALLOW) {
            uint64_t *keys = tile_sorting_room(tile);
            if (!keys)
                return false;
            blend_deep(stack, keys, composite);
        } else {
            for (int first = 0; stack.count && first < samples; first += 4)
                blend_shallow(stack, first, composite);
        }
    }
    return true;
}

bool composite_exact(Tile *tile, Composite *composite) {
    return tile->samples == 1   ? blend_pixels(tile, 1, composite)
           : tile->samples == 4 ? blend_pixels(tile, 4, composite)
                                : blend_pixels(tile, tile->samples, composite);
}
