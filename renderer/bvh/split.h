// Divides a set of boxes in two by the surface area heuristic.
#pragma once

#include "renderer/base/simd.h"
#include "renderer/bvh/tree.h"

enum { EXTENT_VECTORS = 8 / LANES }; // NOLINT(misc-redundant-expression): LANES may be 8

// A box whose high corner is negated, so that a union is one minimum.
typedef union Extent {
    struct {
        float4 low, minus_high;
    };
    vfloat vectors[EXTENT_VECTORS];
    float numbers[8];
} Extent;

INLINE void extent_clear(Extent *extent) {
    UNROLLED for (int i = 0; i < EXTENT_VECTORS; i++) extent->vectors[i] = splat(INFINITY);
}

INLINE void extent_add(Extent *extent, const Extent *more) {
    UNROLLED for (int i = 0; i < EXTENT_VECTORS; i++) extent->vectors[i] =
        vmin(extent->vectors[i], more->vectors[i]);
}

// An item's number rides in the fourth lane of its extent, raised past the slow, subnormal floats.
enum { ITEM_BIAS = 1 << 23 };

INLINE Extent extent_of_item(float4 low, float4 high, uint32_t item) {
    const int4 xyz = {-1, -1, -1, 0};
    return (Extent){{(float4)(((int4)low & xyz) | (int4){0, 0, 0, (int32_t)(item + ITEM_BIAS)}),
                     (float4)((int4)-high & xyz)}};
}

INLINE uint32_t extent_item(const Extent *extent) { return (uint32_t)((int4)extent->low)[3] - ITEM_BIAS; }

// The items that will be under one child.
typedef struct Group {
    Extent *items, *spare; // each has room for all
    uint32_t count;
    float area; // an estimate, of their box
} Group;

// Moves some items to `other`, and leaves some. A leaf will hold 1 << leaf_bits of them.
void group_split(Group *group, Group *other, int leaf_bits, const TaskContext *work) PER_ISA(group_split);

// The same without looking at them.
INLINE void group_halve(Group *group, Group *other) {
    uint32_t half = group->count / 2;
    group->area /= 2;
    *other = (Group){group->items + half, group->spare + half, group->count - half, group->area};
    group->count = half;
}
