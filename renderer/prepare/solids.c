// Opposite edges cancel in a mesh's checksum. So a run of meshes is closed if the running sum after it is
// what it was before.
#include "renderer/prepare/solids.h"

#include "renderer/geometry/cluster.h"

enum { MAX_SEARCHED_PARTS = 4096 }; // a solid with more is found only if no open part precedes it

static bool is_wall(const Instance *instance) {
    return instance->mesh->mode == MESH_TRIANGLES && instance_layer(instance) == LAYER_SOLID;
}

static bool is_open_wall(const Instance *instance) { return is_wall(instance) && !instance->mesh->closed; }

static bool share_a_space(const Instance *a, const Instance *b) {
    bool same = a->object == b->object;
    for (int i = 0; i < 12; i++)
        same &= a->to_world.m[i / 4][i % 4] == b->to_world.m[i / 4][i % 4];
    return same;
}

// Returns the first part of the shortest closed run that ends where `parts` does, or `parts.end` if there is
// none.
static size_t find_solid_start(const uint32_t *sums, Span parts) {
    for (size_t first = parts.end; first-- > parts.begin && parts.end - first <= MAX_SEARCHED_PARTS;)
        if (sums[first] == sums[parts.end])
            return first;
    return sums[parts.begin] == sums[parts.end] ? parts.begin : parts.end;
}

// sums[i] becomes the running sum before instance i. A closed mesh among the open ones stays its own solid.
static bool join_walls(const DrawList *draws, Span run, uint32_t *sums, Span *solids,
                       const TaskContext *work) {
    double unit = 1e-30;
    for (size_t i = run.begin; i < run.end; i++) {
        Box box = draws->instances[i]->mesh->bounds;
        if (is_open_wall(draws->instances[i]))
            unit = fmax(unit, fmax(vec3_length(box.min), vec3_length(box.max)));
    }
    sums[run.begin] = 0;
    for (size_t i = run.begin, unjoined = i; i < run.end && !is_cancelled(work); i++) {
        if (draws->instances[i]->mesh->closed) {
            sums[i + 1] = sums[i];
            solids[i] = (Span){i, i + 1};
            unjoined += unjoined == i;
            continue;
        }
        sums[i + 1] = sums[i] + KERNEL_FOR(work->isa, mesh_edge_checksum)(draws->instances[i]->mesh, unit);
        Span solid = {find_solid_start(sums, (Span){unjoined, i + 1}), i + 1};
        for (size_t part = solid.begin; part < solid.end; part++)
            solids[part] = draws->instances[part]->mesh->closed ? solids[part] : solid;
        unjoined = solid.begin < solid.end ? solid.end : unjoined;
    }
    return !is_cancelled(work);
}

Span *solids_find(const DrawList *draws, const TaskContext *work) {
    Span *solids = ARENA_ZEROED(work->arena, Span, draws->own_count);
    uint32_t *sums = ARENA_ARRAY(work->arena, uint32_t, draws->own_count + 1);
    if (!solids || !sums)
        return NULL;
    for (Span run = {0, 1}; run.begin < draws->own_count; run = (Span){run.end, run.end + 1}) {
        const Instance *first = draws->instances[run.begin];
        if (is_wall(first) && first->mesh->closed)
            solids[run.begin] = run;
        while (is_open_wall(first) && run.end < draws->own_count && is_wall(draws->instances[run.end]) &&
               share_a_space(first, draws->instances[run.end]))
            run.end++;
        if (run.end - run.begin > 1 && !join_walls(draws, run, sums, solids, work))
            return NULL;
    }
    return solids;
}
