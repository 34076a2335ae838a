// The ordered path: a classic forward pipeline in one tile, with a colour, a depth and a stencil value at
// each sample. An instance's fragments are listed, tested in the order of their triangles, and only then
// shaded and blended. The instances that need no order are drawn by layer, where their queues come.
#include "renderer/base/sort.h"
#include "renderer/pass/backdrop.h"
#include "renderer/pass/heat.h"
#include "renderer/pass/merge.h"
#include "renderer/pass/stages.h"
#include "renderer/raster/rasterize.h"
#include "renderer/transparency/transparency.h"
#include "renderer/visibility/opaque.h"

typedef struct Canvas {
    float4 color[TILE_SAMPLES];
    int32_t stencil[TILE_SAMPLES + 4];
} Canvas;

// What one instance is drawn with.
typedef struct Draw {
    const ColorPass *pass;
    Canvas *canvas;
    TileLights lights;
    RenderState state; // with nothing left automatic, but for a blend that replaces
    Layer layer;
} Draw;

static void clear_canvas(const Tile *tile, const ColorPass *pass, Canvas *canvas) {
    size_t samples = (size_t)TILE_PIXELS * tile->samples;
    memset(canvas->stencil, 0, (samples + 4) * sizeof(int32_t));
    memset(canvas->color, 0, samples * sizeof(float4));
    for (int y = 0; pass->order.backdrop_first && y < tile->height; y++) {
        vquad varied[TILE_SIZE / LANES];
        float4 row[TILE_SIZE];
        bool varies = backdrop_row(pass, tile->pass->view, tile->x, tile->y + y, TILE_SIZE / LANES, varied);
        for (int x = 0; x < TILE_SIZE; x += LANES)
            store_quads(row + x, varies ? varied[x / LANES] : backdrop_plain(pass));
        for (int at = 0; at < TILE_SIZE * tile->samples; at++)
            canvas->color[y * TILE_SIZE * tile->samples + at] = row[at >> tile->sample_bits];
    }
}

// Returns the samples that pass, as bits. Depths are negated, since the rasterizer's grow toward the eye.
INLINE unsigned test_quad(Tile *tile, const Draw *draw, int at, int4 covered, int4 depth) {
    const Stencil *stencil = &draw->state.stencil;
    int4 stored = int4_load(tile->solid.depth + at);
    float4 difference = (float4)depth - (float4)stored;
    depth = pick4(float4_max(difference, -difference) <= tile_get_tolerance(tile, depth), stored, depth);
    int4 passed = covered & compare_quads(draw->state.depth_test, ~depth, ~stored);
    if (state_uses_stencil(&draw->state)) {
        int4 value = int4_load(draw->canvas->stencil + at);
        int4 allowed =
            compare_quads(stencil->compare ? stencil->compare : COMPARE_ALWAYS,
                          (stencil->ref & stencil->read_mask) + (int4){0}, value & stencil->read_mask);
        value = stencil_apply(stencil, stencil->fail, covered & ~allowed, value);
        value = stencil_apply(stencil, stencil->depth_fail, covered & allowed & ~passed, value);
        passed &= allowed;
        int4_store(draw->canvas->stencil + at, stencil_apply(stencil, stencil->pass, passed, value));
    }
    if (draw->state.depth_write == SWITCH_ON)
        int4_store(tile->solid.depth + at, pick4(passed, depth, stored));
    return (passed[0] & 1) | (passed[1] & 2) | (passed[2] & 4) | (passed[3] & 8);
}

// Leaves in the list, in the order of their triangles, the fragments that pass.
static bool test_fragments(Tile *tile, const Draw *draw) {
    const Fragments list = tile->fragments;
    uint64_t *keys = tile_sorting_room(tile);
    if (!keys)
        return false;
    for (uint32_t i = 0; i < list.count; i++)
        keys[i] = sort_key(list.id[i], i);
    keys = sort_keys(keys, keys + list.count, list.count);
    uint32_t count = 0;
    for (uint32_t n = 0; n < list.count; n++) {
        uint32_t i = (uint32_t)keys[n], passed = 0;
        int pixel = fragment_pixel(list.where[i]);
        for (int first = 0; first < tile->samples; first += 4)
            passed |=
                test_quad(tile, draw, (pixel << tile->sample_bits) + first, quad_mask(list.where[i], first),
                          int4_load(list.depth + (i << tile->sample_bits) + first))
                << first;
        list.spare[0][count] = pixel | (int32_t)passed * TILE_PIXELS;
        list.id[count] = (int32_t)(keys[n] >> 32);
        count += passed != 0;
    }
    memcpy(list.where, list.spare[0], count * sizeof(int32_t));
    tile->fragments.count = count;
    return true;
}

static bool shade_and_blend(Tile *tile, const Draw *draw) {
    if (draw->state.masked_channels == ALL_CHANNELS)
        return true;
    if (!(draw->layer == LAYER_TRANSLUCENT ? fragments_shade_translucent : fragments_shade)(tile,
                                                                                            &draw->lights))
        return false;
    const Fragments list = tile->fragments;
    int4 masked = (draw->state.masked_channels & (int4){1, 2, 4, 8}) != 0;
    for (uint32_t i = 0; i < list.count; i++) {
        float4 *pixel = draw->canvas->color + (fragment_pixel(list.where[i]) << tile->sample_bits);
        for (unsigned covered = fragment_samples(list.where[i]); covered;) {
            float4 *color = pixel + take_bit(&covered);
            *color =
                (float4)pick4(masked, (int4)*color,
                              (int4)blend_colors(&draw->state.blend, float4_load(list.color[i]), *color));
        }
    }
    tile->counts.rows_shown += draw->pass->order.backdrop_first && list.count;
    return true;
}

static bool draw_listed(Tile *tile, void *context) {
    const Draw *draw = context;
    bool drawn = tile->fragments.count == 0 || ((draw->layer != LAYER_CUTOUT || fragments_cut_out(tile)) &&
                                                test_fragments(tile, draw) && shade_and_blend(tile, draw));
    tile->fragments.count = 0;
    return drawn;
}

static Draw draw_of(const Draw *plain, const Instance *instance) {
    Draw draw = *plain;
    RenderState *state = &draw.state;
    *state = instance->material->state;
    draw.layer = order_plain_layer(&draw.pass->order, instance);
    if (state->blend.mode == BLEND_AUTO && draw.layer == LAYER_TRANSLUCENT)
        state->blend.mode = BLEND_ALPHA;
    if (state->depth_test == COMPARE_AUTO)
        state->depth_test = COMPARE_LESS_EQUAL;
    if (state->depth_write == SWITCH_AUTO)
        state->depth_write = state->blend.mode == BLEND_AUTO ? SWITCH_ON : SWITCH_OFF;
    draw.lights.opacity = state->blend.mode == BLEND_AUTO      ? OPACITY_IGNORED
                          : state->blend.mode == BLEND_FACTORS ? OPACITY_STRAIGHT
                                                               : OPACITY_PREMULTIPLIED;
    return draw;
}

// So that a depth equal to the stored one passes the rasterizer's own test.
static void forget_ids(Tile *tile) {
    memset(tile->solid.id, NO_ID, tile_sample_count(tile) * sizeof(int32_t));
}

static bool draw_instance(Tile *tile, Draw draw, Span visits) {
    const RenderState *state = &draw.state;
    bool hidden_too = state->depth_test > COMPARE_LESS_EQUAL || state->stencil.fail != STENCIL_KEEP ||
                      state->stencil.depth_fail != STENCIL_KEEP;
    if (!tile_list(tile, visits, hidden_too ? SINK_LIST_ALL : SINK_LIST, draw_listed, &draw) ||
        !draw_listed(tile, &draw))
        return false;
    if (state->depth_write == SWITCH_ON)
        tile_forget_pyramid(tile);
    return true;
}

// The `depth-prepass` method: finds an object's nearest surface, and blends only that.
static bool draw_nearest_surface(Tile *tile, Draw draw, Span visits) {
    Surfaces *nearest = tile_store(tile, STORE_SURFACES, sizeof *nearest);
    if (!nearest)
        return false;
    memcpy(nearest->depth, tile->solid.depth, tile_sample_count(tile) * sizeof(int32_t));
    memset(nearest->id, NO_ID, tile_sample_count(tile) * sizeof(int32_t));
    return tile_rasterize_visits(tile, visits, &(Target){.sink = SINK_SURFACES, .surfaces = nearest}) &&
           tile_list_surfaces(tile, nearest->id) && shade_and_blend(tile, &draw);
}

static bool is_plain(const Draw *plain, const Instance *instance, Layer layer) {
    return !state_is_ordered(&instance->material->state) &&
           order_plain_layer(&plain->pass->order, instance) == layer;
}

// Draws the visits from *next on whose queue is below `queue_end`.
static bool draw_queues(Tile *tile, const Draw *plain, size_t *next, int queue_end) {
    size_t end = tile_layer(tile, LAYER_ORDERED).end;
    while (*next < end &&
           order_queue(tile->pass->placements[tile->bin->visits[*next]->instance].order) < queue_end) {
        const Instance *instance = tile_visitor(tile, *next), *other;
        bool whole_object = plain->pass->scene->transparency == TRANSPARENCY_DEPTH_PREPASS &&
                            is_plain(plain, instance, LAYER_TRANSLUCENT);
        Span visits = {*next, *next + 1};
        while (visits.end < end && ((other = tile_visitor(tile, visits.end)) == instance ||
                                    (whole_object && other->object == instance->object &&
                                     is_plain(plain, other, LAYER_TRANSLUCENT))))
            visits.end++;
        if (!(whole_object ? draw_nearest_surface : draw_instance)(tile, draw_of(plain, instance), visits))
            return false;
        *next = visits.end;
    }
    return true;
}

static bool draw_solid_layers(Tile *tile, const Draw *plain) {
    if (tile->bin->start[LAYER_TRANSLUCENT] > 0) {
        if (!tile_add_opaque(tile, true))
            return false;
        if (plain->pass->antialias->stored)
            tile_keep_stored_samples(tile, plain->pass->antialias->stored);
        if (!tile_list_surfaces(tile, tile->solid.id) || !shade_and_blend(tile, plain))
            return false;
        forget_ids(tile);
    }
    Span ordered = tile_layer(tile, LAYER_ORDERED);
    for (size_t i = ordered.begin; plain->pass->scene->depth_prepass && i < ordered.end; i++)
        if (is_plain(plain, tile_visitor(tile, i), LAYER_SOLID) &&
            !tile_rasterize_visits(tile, (Span){i, i + 1},
                                   &(Target){.sink = SINK_DEPTH, .surfaces = &tile->solid}))
            return false;
    return true;
}

static bool draw_translucent_layer(Tile *tile, const ColorPass *pass, const TileLights *lights,
                                   Canvas *canvas) {
    if (!tile_has(tile, LAYER_TRANSLUCENT))
        return true;
    Composite *composite = composite_start(tile, true);
    if (!composite)
        return false;
    composite_open(tile, composite);
    if (!composite_translucent(tile, pass->scene, lights, composite))
        return false;
    for (int at = 0, end = tile_sample_count(tile); at < end; at++)
        canvas->color[at] = composite->sum[at] + canvas->color[at] * composite->through[at];
    tile->counts.rows_shown += pass->order.backdrop_first;
    return true;
}

const float4 *tile_draw_ordered(Tile *tile, const ColorPass *pass, const TileLights *lights) {
    Canvas *canvas = tile_store(tile, STORE_CANVAS, sizeof *canvas);
    if (!canvas)
        return NULL;
    Draw plain = {.pass = pass, .canvas = canvas, .lights = *lights};
    plain.lights.opacity = OPACITY_IGNORED;
    tile_clear(tile, true);
    clear_canvas(tile, pass, canvas);
    size_t next = tile_layer(tile, LAYER_ORDERED).begin;
    if (!draw_queues(tile, &plain, &next, QUEUE_GEOMETRY) || !draw_solid_layers(tile, &plain) ||
        !draw_queues(tile, &plain, &next, QUEUE_TRANSPARENT) ||
        !draw_translucent_layer(tile, pass, lights, canvas) ||
        !draw_queues(tile, &plain, &next, QUEUE_LAST + 1))
        return NULL;
    for (int at = 0; pass->scene->explain == EXPLAIN_STENCIL && at < tile_sample_count(tile); at++)
        canvas->color[at] = heat_color(canvas->stencil[at]);
    return canvas->color;
}
