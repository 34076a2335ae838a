#include "renderer/camera/viewport.h"
#include "renderer/pass/stages.h"
#include "renderer/raster/rasterize.h"
#include "renderer/transparency/transparency.h"
#include "renderer/visibility/opaque.h"

// What is translucent comes first, so that each solid fragment can be weighed by how much of it shows.
static bool draw_unordered(Tile *tile, const ColorPass *pass, const TileLights *lights,
                           Composite *composite) {
    bool veiled = tile_has(tile, LAYER_TRANSLUCENT);
    if (!tile_draw_opaque(tile, true))
        return false;
    if (veiled)
        composite_open(tile, composite);
    if (veiled && !composite_translucent(tile, pass->scene, lights, composite))
        return false;
    if (pass->antialias->stored)
        tile_keep_stored_samples(tile, pass->antialias->stored);
    TileLights solid = *lights;
    solid.opacity = OPACITY_IGNORED;
    if (!tile_list_surfaces(tile, tile->solid.id) || !fragments_shade(tile, &solid))
        return false;
    (veiled ? composite_add_layer : composite_add_only_layer)(tile, composite);
    return true;
}

// The premultiplied colour of each sample or of each pixel; NULL if the work was stopped or memory refused.
static const float4 *draw_frame(Tile *tile, const ColorPass *pass, const TileLights *lights,
                                bool per_sample) {
    if (!tile_has(tile, LAYER_ORDERED) && !pass->order.backdrop_first) {
        Composite *composite = composite_start(tile, per_sample);
        return composite && draw_unordered(tile, pass, lights, composite) ? composite->sum : NULL;
    }
    const float4 *samples = tile_draw_ordered(tile, pass, lights);
    if (!samples || per_sample)
        return samples;
    Composite *composite = composite_start(tile, false);
    if (composite)
        composite_resolve(tile, samples, composite);
    return composite ? composite->sum : NULL;
}

static const float4 *add_to_mean(Tile *tile, const float4 *pixels, int frame, int frames) {
    float4 *mean = tile_store(tile, STORE_FRAMES, TILE_PIXELS * sizeof *mean);
    for (int i = 0; mean && i < TILE_PIXELS; i++)
        mean[i] = (frame ? mean[i] : (float4){0}) + pixels[i] * (1.0f / frames);
    return mean;
}

static bool is_needed(const Tile *tile, const ColorPass *pass) {
    Region part = region_overlap(pass->needed, (Region){tile->x, tile->y, tile->width, tile->height});
    return !tile_is_empty(tile) && (!pass->behind || (part.width && part.height));
}

// A screen door has one step, which all samples take together.
static CoverageSteps coverage_steps(const ColorPass *pass, int frame) {
    const AntialiasMode *mode = pass->antialias;
    int samples = mode->stored ? mode->stored : mode->samples;
    return pass->scene->transparency == TRANSPARENCY_ALPHA_TO_COVERAGE
               ? (CoverageSteps){samples, frame * samples, mode->frames * samples}
               : (CoverageSteps){1, 0, 1};
}

void KERNEL(color_draw_tile)(Tile *tile, void *context) {
    const ColorPass *pass = context;
    const AntialiasMode *mode = pass->antialias;
    const float4 *colors = NULL;
    TileLights lights;
    if ((is_needed(tile, pass) || pass->order.backdrop_first) &&
        tile_find_lights(tile, pass->lighting, &lights)) {
        tile->footprint = mode->samples == 1 ? 1 / sqrtf(mode->frames) : 1;
        for (int frame = 0; frame < mode->frames; frame++) {
            tile_set_samples(tile, antialias_points(mode, frame), mode->samples);
            tile->coverage = coverage_steps(pass, frame);
            colors = draw_frame(tile, pass, &lights, mode->tent > 0);
            if (!colors || (mode->tent > 0 && !tile_spread_samples(tile, pass, colors)))
                return;
            if (mode->tent == 0 && mode->frames > 1)
                colors = add_to_mean(tile, colors, frame, mode->frames);
        }
    }
    if (mode->tent == 0 && (colors || !pass->order.backdrop_first))
        tile_finish(tile, pass, colors);
}
