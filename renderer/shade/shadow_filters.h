// The share of a lamp's light that a map lets reach a point, by each filter.
//
// The bias needs no tuning: each texel is compared with the receiving triangle's own plane at that texel. A
// flat surface then cannot shadow itself at any angle, and what remains to be covered is only curvature and
// rounding. The plane only ever raises the depth: downhill, a convex surface is no lower than it is here.
#pragma once

#include "renderer/base/simd_math.h"
#include "renderer/shade/lighting.h"

// A receiver as the map has it.
typedef struct Probe {
    vfloat x, y;                // in texels from the corner; may be outside
    vfloat depth, per_x, per_y; // its plane
    vfloat slope;               // depth per texel at 45 degrees to the light
} Probe;

INLINE void texel_numbers(uint32_t *numbers, const ShadowMap *map, vint column, vint row) {
    vint_store(numbers, dot_pairs(row, splat_int(map->stride)) + column);
}

// `weight` times the share of light at one texel, for a receiver at `depth` there.
INLINE vfloat texel_light(bool veiled, vfloat weight, vfloat depth, vfloat solid, vfloat veil_depth,
                          vfloat veil) {
    return keep(solid <= depth, veiled ? pick(veil_depth > depth, weight * veil, weight) : weight);
}

// The 3 by 3 texels around a probe.
typedef struct Window {
    uint32_t corner[LANES];     // the upper left one
    vfloat x, y;                // of the probe, from the middle one's centre
    vfloat depth, per_x, per_y; // as in the probe
} Window;

INLINE void place_window(Window *window, const ShadowMap *map, const Probe *probe) {
    vfloat x = vclamp(probe->x, 1.5f, map->size - 2.5f), y = vclamp(probe->y, 1.5f, map->size - 2.5f);
    vint column = to_int(x), row = to_int(y);
    texel_numbers(window->corner, map, column - 1, row - 1);
    window->x = x - to_float(column) - 0.5f;
    window->y = y - to_float(row) - 0.5f;
    window->depth = probe->depth, window->per_x = probe->per_x, window->per_y = probe->per_y;
}

// Percentage-closer filtering (Reeves, Salesin and Cook 1987), or if `hard` only the middle texel.
INLINE vfloat filter_tent(const ShadowMap *map, const Window *window, bool hard, bool veiled) {
    vfloat across[3] = {0.25f - 0.5f * window->x, splat(0.5f), 0.25f + 0.5f * window->x};
    vfloat down[3] = {0.25f - 0.5f * window->y, splat(0.5f), 0.25f + 0.5f * window->y};
    if (hard)
        across[0] = across[2] = down[0] = down[2] = splat(0), across[1] = down[1] = splat(1);
    vfloat rise[3], rows[3];
    UNROLLED for (int k = 0; k < 3; k++) rise[k] = positive(window->per_x * ((float)(k - 1) - window->x));
    UNROLLED for (int k = 0; k < 3; k++) {
        size_t row = (size_t)k * map->stride;
        vfloat depth = window->depth + positive(window->per_y * ((float)(k - 1) - window->y));
        vquad solid = gather_quads(map->depth + row, 1, window->corner, 1), veil_depth = solid, veil = solid;
        if (veiled)
            veil_depth = gather_quads(map->veil_depth + row, 1, window->corner, 1),
            veil = gather_quads(map->veil + row, 1, window->corner, 1);
        rows[k] = texel_light(veiled, across[0], depth + rise[0], solid.x, veil_depth.x, veil.x) +
                  texel_light(veiled, across[1], depth + rise[1], solid.y, veil_depth.y, veil.y) +
                  texel_light(veiled, across[2], depth + rise[2], solid.z, veil_depth.z, veil.z);
    }
    return down[0] * rows[0] + down[1] * rows[1] + down[2] * rows[2];
}

// Two texels side by side, and the receiver's depth at each.
typedef struct Pair {
    vfloat receiver[2], solid[2], veil_depth[2], veil[2];
} Pair;

INLINE void read_pair(vfloat pair[2], const float *plane, const uint32_t *numbers) {
    vpair words = gather_pairs((const uint32_t *)plane, numbers);
    pair[0] = (vfloat)words.first, pair[1] = (vfloat)words.second;
}

// Whatever is less than `lift` above the receiver's plane is taken for its own hollows and creases.
INLINE Pair pair_at(const ShadowMap *map, const Probe *probe, vint column, vint row, vfloat lift,
                    bool veiled) {
    uint32_t numbers[LANES];
    texel_numbers(numbers, map, column, row);
    vfloat rise = probe->per_x * (to_float(column) + 0.5f - probe->x) +
                  probe->per_y * (to_float(row) + 0.5f - probe->y);
    Pair pair = {.receiver = {positive(rise) + lift + probe->depth,
                              positive(rise + probe->per_x) + lift + probe->depth}};
    read_pair(pair.solid, map->depth, numbers);
    if (veiled)
        read_pair(pair.veil_depth, map->veil_depth, numbers), read_pair(pair.veil, map->veil, numbers);
    return pair;
}

INLINE vfloat pair_light(const Pair *pair, int k, bool veiled) {
    return texel_light(veiled, splat(1), pair->receiver[k], pair->solid[k], pair->veil_depth[k],
                       pair->veil[k]);
}

INLINE vfloat within_map(const ShadowMap *map, vfloat coordinate) {
    return vclamp(coordinate, 0, map->size - 2);
}

// Bilinear comparisons at the points of a Poisson disc: scattered, but no two close together.
INLINE vfloat filter_poisson(const ShadowMap *map, const Probe *probe, bool veiled) {
    enum { TAPS = 16, RADIUS = 3 };
    static const float disc[TAPS][2] = {
        {0.024f, -0.984f}, {-0.308f, -0.656f}, {0.320f, -0.622f}, {-0.769f, -0.581f},
        {0.762f, -0.430f}, {-0.076f, -0.250f}, {0.382f, -0.159f}, {-0.638f, -0.133f},
        {0.803f, 0.056f},  {-0.282f, 0.169f},  {0.409f, 0.307f},  {-0.722f, 0.326f},
        {0.004f, 0.538f},  {0.683f, 0.685f},   {-0.502f, 0.738f}, {-0.089f, 0.996f}};
    vfloat sum = splat(0);
    for (int i = 0; i < TAPS; i++) {
        float dx = RADIUS * disc[i][0], dy = RADIUS * disc[i][1];
        vfloat x = within_map(map, probe->x + (dx - 0.5f)), y = within_map(map, probe->y + (dy - 0.5f));
        vint column = to_int(x), row = to_int(y);
        vfloat lift = probe->slope * sqrtf(dx * dx + dy * dy), light[2];
        UNROLLED for (int k = 0; k < 2; k++) {
            Pair pair = pair_at(map, probe, column, row + k, lift, veiled);
            light[k] = lerp(pair_light(&pair, 0, veiled), pair_light(&pair, 1, veiled), x - to_float(column));
        }
        sum += lerp(light[0], light[1], y - to_float(row));
    }
    return sum / TAPS;
}

// A direction that turns by the golden angle from tap to tap, which spreads any number of them evenly.
typedef struct Spiral {
    vfloat x, y;
} Spiral;

// The texel that a caster `gap` above the receiver would have to be at, to touch the light's outline.
// A little below that cone, nothing can be in the way.
INLINE Pair next_tap(const ShadowMap *map, const Probe *probe, Spiral *spiral, vfloat gap, bool veiled) {
    const float cosine = -0.73736888f, sine = 0.67549029f, below_cone = 0.5f;
    *spiral = (Spiral){cosine * spiral->x - sine * spiral->y, sine * spiral->x + cosine * spiral->y};
    vfloat x = probe->x + spiral->x * vmax(gap * map->spread[0], splat(0.5f)),
           y = probe->y + spiral->y * vmax(gap * map->spread[1], splat(0.5f));
    return pair_at(map, probe, to_int(within_map(map, x)), to_int(within_map(map, y)), below_cone * gap,
                   veiled);
}

// How far above the receiver its blockers are on average, in depth; 0 if there are none. Taps crowd toward
// the middle, where blockers that are close to the receiver would be.
INLINE vfloat find_blockers(const ShadowMap *map, const Probe *probe, Spiral spiral, vfloat offset,
                            bool veiled) {
    enum { TAPS = 24 };
    vfloat deepest = vclamp(map->nearest - probe->depth, 0, map->deepest_gap), sum = splat(0), count = sum;
    for (int i = 0; i < TAPS; i++) {
        Pair tap =
            next_tap(map, probe, &spiral, deepest * (positive((float)(i - 1) + offset) / (TAPS - 1)), veiled);
        vfloat blocker =
            veiled ? pick(tap.solid[0] > tap.receiver[0], tap.solid[0], tap.veil_depth[0]) : tap.solid[0];
        vint blocked = blocker > tap.receiver[0];
        sum += keep(blocked, blocker - probe->depth);
        count += keep(blocked, splat(1));
    }
    return vmin(sum / vmax(count, splat(1)), splat(map->deepest_gap));
}

// Percentage-closer soft shadows (Fernando 2005): the filter is as wide as the light, seen past the blockers.
// `noise`, from 0 to 1, differs between neighbouring pixels, and turns banding into fine grain.
INLINE vfloat filter_pcss(const ShadowMap *map, const Probe *probe, vfloat noise, vint wanted, bool veiled) {
    enum { TAPS = 64 };
    Spiral spiral = {vcos(noise * (float)(2 * M_PI)), vcos((noise - 0.25f) * (float)(2 * M_PI))};
    vfloat gap = find_blockers(map, probe, spiral, noise, veiled), sum = splat(0);
    // Where the penumbra is too narrow for that many taps to tell apart, the tent takes over.
    vfloat softness = saturate(gap * MAX(map->spread[0], map->spread[1]) - 1);
    if (any(wanted & (softness > 0)))
        for (int i = 0; i < TAPS; i++) {
            Pair tap = next_tap(map, probe, &spiral, gap * sqrtf(((float)i + 0.5f) / TAPS), veiled);
            sum += pair_light(&tap, 0, veiled);
        }
    Window window;
    place_window(&window, map, probe);
    return lerp(filter_tent(map, &window, false, veiled), sum / TAPS, softness);
}
