// A pass draws one view, a tile at a time. Only groups of clusters are binned. A tile transforms the clusters
// that reach it and are not hidden, so no triangle is ever stored, and the pass has one parallel phase that
// matters.
#pragma once

#include "renderer/camera/view.h"
#include "renderer/scene/draw_list.h"

enum { TILE_BITS = 6, TILE_SIZE = 1 << TILE_BITS, TILE_PIXELS = TILE_SIZE * TILE_SIZE };

static inline Cull material_cull(const Material *material) {
    return material->state.cull != CULL_AUTO ? material->state.cull
           : material->double_sided          ? CULL_NONE
                                             : CULL_BACK;
}

enum { ORDER_BITS = 29 };

// How a pass treats one instance.
typedef struct Role {
    Layer layer;
    Cull cull;      // not CULL_AUTO
    uint32_t order; // within LAYER_ORDERED, below 2^ORDER_BITS; instances that tie keep their own order
} Role;

typedef Role RoleRule(const Instance *instance, const void *context);

// As its material has it. It takes no context.
RoleRule plain_role;

enum { MAX_SIDES = 32 };

// An instance as one view sees it.
typedef struct Placement {
    const Mesh *mesh;
    // To clip space. x / w and y / w are in subpixels from the picture's centre, with y down. z / w is the
    // depth: 1 on the near plane, and falling with distance.
    float x[4], y[4], z[4], w[4];
    // The eye in the mesh's space and 1, or for a parallel view the direction toward it and 0. Negated where
    // front faces are culled.
    float eye[4];
    // The sign of a triangle's area on the screen if it is not culled; 0 if none are.
    float front;
    // The sign of a back face's area on the screen if both sides are drawn; else 0.
    float back;
    float point_radius, least_radius,
        greatest_radius;             // of points and lines, in subpixels (the first, times w)
    int sides;                       // of the polygon that each of them becomes
    float depth_scale, depth_offset; // the bias, which comes after clipping
    int32_t first_id;
    bool perspective;
    Layer layer;
    uint32_t order;
} Placement;

// Pixels or tiles, with both ends included.
typedef struct Rect {
    int16_t x0, y0, x1, y1;
} Rect;

// A group of clusters that is in view.
typedef struct Visit {
    uint32_t instance, first_cluster;
    Rect rect;     // in pixels
    float nearest; // depth
} Visit;

// The visits of one tile, by layer and then nearest first or in the order given. Layer i starts at
// visits[start[i]].
typedef struct Bin {
    const Visit **visits;
    uint32_t start[LAYER_COUNT + 1];
} Bin;

// A side of the scissor rectangle, or a section plane. Samples are kept where
// constant + per_x * x + per_y * y + per_depth * depth is not negative, with x and y in subpixels.
typedef struct Limit {
    float constant, per_x, per_y, per_depth;
    float slope; // of a section: the most that it changes in a subpixel
} Limit;

enum { MAX_LIMITS = 4 + SCENE_MAX_SECTIONS };

typedef struct Tile Tile;
typedef void TileKernel(Tile *tile, void *context);

typedef struct Pass {
    const View *view;
    const DrawList *draws;
    RoleRule *rule;
    TileKernel *kernel;
    void *context; // for both

    // Set by pass_run.
    const TaskContext *work;
    Placement *placements; // one for each instance
    Bin *bins;
    int columns, rows;
} Pass;

// The tile memory of each worker, which all passes of a frame share. A tile is made on first use.
typedef struct Tiles {
    Tile **of_worker;
    Arena *arena;
} Tiles;

// False if the work was stopped or memory was refused, as in all that follow.
[[nodiscard]] bool tiles_create(Tiles *tiles, const TaskContext *work);
[[nodiscard]] bool pass_run(Pass pass, const Tiles *tiles, const TaskContext *work);

Placement placement_create(const View *view, const Instance *instance, int32_t first_id, Role role);

// The depth of the far plane.
static inline float view_far_depth(const View *view) {
    return view->perspective ? view->near / view->far : 0;
}
