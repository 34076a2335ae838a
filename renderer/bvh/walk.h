// Walks a tree with a box that moves in a straight line. A ray is such a box, as thick as its rounding
// errors.
#pragma once

#include "renderer/base/simd.h"
#include "renderer/bvh/tree.h"

// A box's share of its own coordinates that covers all rounding, in a walk and in the test of a triangle.
constexpr float WALK_SLACK = 0x1p-20f;

typedef struct Probe {
    vfloat leading[3], trailing[3]; // the box's sides on each axis, at time 0
    vfloat slowness[3];             // time for a unit of distance
    size_t near_side[3];            // where a node has the sides that are met first, in bytes
} Probe;

// In the tree's space. All numbers are below 1e18.
INLINE Probe probe_create(float4 low, float4 high, float4 motion) {
    const float4 least = {1e-18f, 1e-18f, 1e-18f, 1};
    int4 backward = (int4)motion >> 31, swap = ((int4)low ^ (int4)high) & backward;
    float4 speed = float4_max((float4)((int4)motion & INT32_MAX), least);
    float4 slowness = (float4)((int4)(1 / speed) | ((int4)motion & INT32_MIN));
    float4 leading = (float4)((int4)high ^ swap), trailing = (float4)((int4)low ^ swap);
    Probe probe;
    UNROLLED for (int axis = 0; axis < 3; axis++) {
        probe.leading[axis] = splat(leading[axis]);
        probe.trailing[axis] = splat(trailing[axis]);
        probe.slowness[axis] = splat(slowness[axis]);
        probe.near_side[axis] = (2 * axis - backward[axis]) * sizeof(float[TREE_WIDTH]);
    }
    return probe;
}

INLINE float4 float4_within_reach(Vec3 v) {
    const float4 most = {1e17f, 1e17f, 1e17f, 0};
    return float4_min(float4_max((float4){v.x, v.y, v.z}, -most), most);
}

// The same from any numbers, with room for rounding.
INLINE Probe probe_of_box(Box box, Vec3 motion) {
    float4 low = float4_within_reach(box.min), high = float4_within_reach(box.max);
    float4 slack = (float4_max(-low, high) + 1) * WALK_SLACK;
    return probe_create(low - slack, high + slack, float4_within_reach(motion));
}

// A bit for each child that the probe is in at some time from `from` to `until`, and when it enters each.
INLINE unsigned probe_children(const Probe *probe, const Node *node, float from, float until,
                               float *entries) {
    unsigned met = 0;
    UNROLLED for (int first = 0; first < TREE_WIDTH; first += LANES) {
        const char *sides = (const char *)&node->sides[0][0][first];
        vfloat in[3], out[3];
        UNROLLED for (int axis = 0; axis < 3; axis++) {
            size_t near = probe->near_side[axis], far = near ^ sizeof(float[TREE_WIDTH]);
            in[axis] = (vfloat_load(sides + near) - probe->leading[axis]) * probe->slowness[axis];
            out[axis] = (vfloat_load(sides + far) - probe->trailing[axis]) * probe->slowness[axis];
        }
        vfloat entry = vmax(vmax(in[0], in[1]), vmax(in[2], splat(from)));
        vfloat exit = vmin(vmin(out[0], out[1]), vmin(out[2], splat(until)));
        vfloat_store(entries + first, entry);
        met |= mask_bits(entry <= exit) << first;
    }
    return met;
}

typedef struct Pending {
    Child child;
    float entry;
} Pending;

INLINE Pending pending_take(const Node *node, const float *entries, unsigned *met) {
    int i = take_bit(met);
    Child child = node->children[i];
    UNROLLED for (size_t at = 0; at < sizeof(TrianglePack); at += 64) __builtin_prefetch(child + at);
    return (Pending){child, entries[i]};
}

// Returns the child to visit now and stacks the others; if `in_order`, the earliest nearest the top.
INLINE Child pending_push(Pending **top, const Node *node, const float *entries, unsigned met,
                          bool in_order) {
    Pending next = pending_take(node, entries, &met), *bottom = *top;
    while (met) {
        Pending later = pending_take(node, entries, &met), *place = (*top)++;
        if (in_order && later.entry < next.entry) {
            *place = next, next = later;
            continue;
        }
        for (; in_order && place > bottom && place[-1].entry < later.entry; place--)
            *place = place[-1];
        *place = later;
    }
    return next.child;
}

// Returns the time after which nothing is of interest any more.
typedef float LeafVisitor(void *context, const void *leaf, float until);

INLINE void tree_walk(Child child, const Probe *probe, float from, float until, bool in_order,
                      LeafVisitor *visit, void *context) {
    Pending stack[TREE_MAX_PENDING], *top = stack;
    for (;;) {
        if (child_is_leaf(child)) {
            until = visit(context, child_leaf(child), until);
            if (until < from)
                return;
        } else {
            float entries[TREE_WIDTH];
            unsigned met = probe_children(probe, (const Node *)child, from, until, entries);
            if (met) {
                child = pending_push(&top, (const Node *)child, entries, met, in_order);
                continue;
            }
        }
        do {
            if (top == stack)
                return;
        } while ((--top)->entry > until);
        child = top->child;
    }
}
