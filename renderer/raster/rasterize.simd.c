// Descends from a tile's bin through groups and clusters to triangles, dropping what is hidden at each level.
#include "renderer/raster/rasterize.h"

#include "renderer/raster/cull.h"
#include "renderer/raster/fill.h"
#include "renderer/raster/pyramid.h"
#include "renderer/raster/widen.h"

static_assert(LANES <= WIDEST_VECTOR, "lists need more room past their end");

// A triangle has at most one fragment in each pixel.
INLINE bool make_room(Tile *tile, const Target *target, Sink sink) {
    return (sink != SINK_LIST && sink != SINK_LIST_ALL) ||
           tile->fragments.count + TILE_PIXELS <= target->limit || target->drain(tile, target->context);
}

INLINE bool sees_hidden(Sink sink) { return sink == SINK_LIST_ALL || sink == SINK_WINDING; }

INLINE bool draw_large(Tile *tile, const Target *target, Filler f, const Placement *at, const vquad clip[3],
                       int lane, int32_t id) {
    ClipVertex vertices[3];
    for (int k = 0; k < 3; k++)
        vertices[k] = (ClipVertex){clip[k].x[lane], clip[k].y[lane], clip[k].z[lane], clip[k].w[lane]};
    LargeTriangle parts[MAX_CLIPPED_TRIANGLES];
    for (int i = triangle_clip(tile, at, vertices, parts); i-- > 0;) {
        if (!sees_hidden(f.sink) && pyramid_hides(tile, pyramid_cells(parts[i].rect),
                                                  parts[i].depth.nearest + parts[i].depth.tolerance))
            continue;
        if (!make_room(tile, target, f.sink))
            return false;
        fill_large(f, &parts[i], id);
    }
    return true;
}

// The large triangles of a cluster wait for its small ones, so that the order does not depend on LANES.
typedef struct ClusterSetup {
    SmallTriangles small;
    vquad clip[CLUSTER_SIZE / LANES][3]; // where a vector has a large one
    Survivors left;
} ClusterSetup;

// Adds the triangles from `slot` on, of `count` in all.
INLINE void setup_vector(const Tile *tile, const Placement *at, const vquad clip[3], uint32_t slot,
                         uint32_t count, ClusterSetup *setup) {
    Survivors these = setup_triangles(tile, at, clip, &setup->small, slot);
    unsigned present = UINT32_MAX >> (CLUSTER_SIZE - count);
    setup->left.small |= these.small << slot & present;
    setup->left.large |= these.large << slot & present;
    if (these.large)
        UNROLLED for (int k = 0; k < 3; k++) setup->clip[slot / LANES][k] = clip[k];
}

INLINE bool fill_cluster_into(Tile *tile, const Target *target, Sink sink, int sample_bits, int limit_count,
                              const Placement *at, const ClusterSetup *setup, int32_t first_id) {
    Limit limits[MAX_LIMITS];
    if (limit_count)
        tile_limits_for(tile, at, limits);
    Filler f = {sink,
                target->surfaces,
                target->peeled,
                &tile->fragments,
                tile->sample_positions,
                sample_bits,
                limits,
                limit_count,
                sink == SINK_LIST_ALL ? depth_bits(view_far_depth(tile->pass->view)) : 0,
                target->side};
    for (unsigned left = setup->left.small; left;) {
        int i = take_bit(&left);
        if (!make_room(tile, target, sink))
            return false;
        fill_small(f, &setup->small, i, first_id + i);
    }
    for (unsigned left = setup->left.large; left;) {
        int i = take_bit(&left);
        if (!draw_large(tile, target, f, at, setup->clip[i / LANES], i % LANES, first_id + i))
            return false;
    }
    return true;
}

// The common sinks get loops of their own, and one more loop serves all the rest.
[[gnu::noinline]] static bool fill_cluster(Tile *tile, const Target *target, const Placement *at,
                                           const ClusterSetup *setup, int32_t first_id) {
    Sink sink = target->sink;
    int bits = tile->sample_bits, limits = sink == SINK_WINDING ? 0 : tile->limit_count;
    if (!limits && sink == SINK_DEPTH)
        return fill_cluster_into(tile, target, SINK_DEPTH, bits, 0, at, setup, first_id);
    if (!limits && sink == SINK_SURFACES)
        return fill_cluster_into(tile, target, SINK_SURFACES, bits, 0, at, setup, first_id);
    if (!limits && sink == SINK_PEEL)
        return fill_cluster_into(tile, target, SINK_PEEL, bits, 0, at, setup, first_id);
    if (!limits && sink == SINK_LIST && bits == 0)
        return fill_cluster_into(tile, target, SINK_LIST, 0, 0, at, setup, first_id);
    if (!limits && sink == SINK_LIST && bits == 2)
        return fill_cluster_into(tile, target, SINK_LIST, 2, 0, at, setup, first_id);
    return fill_cluster_into(tile, target, sink, bits, limits, at, setup, first_id);
}

static bool draw_triangles(Tile *tile, const Target *target, const Placement *at, uint32_t first) {
    ClusterSetup setup;
    setup.left = (Survivors){0, 0};
    for (uint32_t slot = 0, count = cluster_primitive_count(at->mesh, first); slot < count; slot += LANES) {
        v3 p[3];
        corner_positions(at->mesh, first + slot, 3, p);
        setup_vector(tile, at,
                     (vquad[]){to_clip_space(at, p[0]), to_clip_space(at, p[1]), to_clip_space(at, p[2])},
                     slot, count, &setup);
    }
    return fill_cluster(tile, target, at, &setup, at->first_id + (int32_t)first);
}

static bool draw_strokes(Tile *tile, const Target *target, const Placement *at, uint32_t first) {
    uint32_t count = cluster_primitive_count(at->mesh, first);
    Strokes strokes[CLUSTER_SIZE / LANES];
    for (uint32_t slot = 0; slot < count; slot += LANES) {
        v3 p[3];
        corner_positions(at->mesh, first + slot, mesh_corners(at->mesh->mode), p);
        strokes[slot / LANES] = strokes_between(at, to_clip_space(at, p[0]), to_clip_space(at, p[1]));
    }
    Outline outline = {};
    outline_create(&outline, at->sides);
    for (int k = 2; k < at->sides; k++) {
        ClusterSetup setup;
        setup.left = (Survivors){0, 0};
        for (uint32_t slot = 0; slot < count; slot += LANES) {
            const Strokes *s = &strokes[slot / LANES];
            setup_vector(tile, at,
                         (vquad[]){stroke_corner(s, &outline, 0), stroke_corner(s, &outline, k - 1),
                                   stroke_corner(s, &outline, k)},
                         slot, count, &setup);
        }
        if (!fill_cluster(tile, target, at, &setup, at->first_id + (int32_t)first))
            return false;
    }
    return true;
}

static uint64_t cells_under(const Tile *tile, Rect r) {
    return pyramid_cells((Rect){MAX(r.x0 - tile->x, 0), MAX(r.y0 - tile->y, 0),
                                MIN(r.x1 - tile->x, TILE_SIZE - 1), MIN(r.y1 - tile->y, TILE_SIZE - 1)});
}

static bool draw_group(Tile *tile, const Target *target, const Visit *visit) {
    const Placement *at = &tile->pass->placements[visit->instance];
    Placement one_side;
    if (target->sink == SINK_WINDING) {
        one_side = *at, one_side.front = (float)target->side, at = &one_side;
        memset(one_side.eye, 0, sizeof one_side.eye); // so that no cone is culled
    }
    bool occludes = !sees_hidden(target->sink);
    const Mesh *mesh = at->mesh;
    uint32_t end = visit->first_cluster + group_cluster_count(mesh, visit->first_cluster);
    if (occludes && pyramid_hides(tile, cells_under(tile, visit->rect), visit->nearest)) {
        tile->counts.clusters_occluded += end - visit->first_cluster;
        return true;
    }
    Rect window = {tile->x, tile->y, tile->x + tile->width - 1, tile->y + tile->height - 1};
    bool writes_solid = target->surfaces == &tile->solid && target->sink < SINK_LIST;
    for (uint32_t node = visit->first_cluster; node < end; node += LANES) {
        Footprints f = footprints(tile->pass->view, at, mesh->clusters, node, end, window);
        while (f.seen) {
            int lane = take_bit(&f.seen);
            uint64_t cells = cells_under(tile, footprint_rect(&f, lane));
            if (occludes && pyramid_hides(tile, cells, f.nearest[lane])) {
                tile->counts.clusters_occluded++;
                continue;
            }
            uint32_t first = mesh->clusters[node / PACK_SIZE].first[node % PACK_SIZE + lane];
            if (!(mesh->mode == MESH_TRIANGLES ? draw_triangles : draw_strokes)(tile, target, at, first))
                return false;
            tile->stale_cells |= writes_solid ? cells : 0;
        }
    }
    return !is_cancelled(tile->pass->work);
}

enum { PREFETCH_DISTANCE = 4, CACHE_LINE_SIZE = 64 };

// Visits are in depth order, so with many small meshes each pointer on the way from a visit to its clusters
// is a cache miss. Each step prefetches what the next one dereferences, up to visits[PREFETCH_DISTANCE].
static void prefetch_visits(const Placement *placements, const Visit *const *visits) {
    __builtin_prefetch(visits[PREFETCH_DISTANCE]);
    __builtin_prefetch(&placements[visits[3]->instance].mesh);
    __builtin_prefetch(&placements[visits[2]->instance].mesh->clusters);
    const BoundPack *pack =
        &placements[visits[1]->instance].mesh->clusters[visits[1]->first_cluster / PACK_SIZE];
    for (size_t offset = 0; offset < sizeof *pack; offset += CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)pack + offset);
}

bool tile_rasterize_visits(Tile *tile, Span visits, const Target *target) {
    for (size_t i = visits.begin; i < visits.end; i++) {
        if (i + PREFETCH_DISTANCE < visits.end)
            prefetch_visits(tile->pass->placements, tile->bin->visits + i);
        if (!draw_group(tile, target, tile->bin->visits[i]))
            return false;
    }
    return true;
}

bool tile_rasterize(Tile *tile, Layer layer, const Target *target) {
    return tile_rasterize_visits(tile, tile_layer(tile, layer), target);
}
