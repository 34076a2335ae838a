#include "renderer/shade/shade.h"

#include "renderer/shade/fragments.h"
#include "renderer/shade/layers.h"
#include "renderer/shade/tone.h"

// With more, one tile can take long enough that it has to ask whether it is still wanted.
enum { MANY_LAMPS = 16 };

static bool has_rim(const Lighting *lighting, const Mesh *mesh) {
    return lighting->rim && mesh->mode == MESH_TRIANGLES && mesh->normals;
}

static Needs needs_for_color(const Instance *instance, const void *context) {
    const TileLights *lights = context;
    Needs needs = needs_of_material(instance, instance_is_lit(instance));
    needs.opacity = lights->opacity != OPACITY_IGNORED && instance->material->alpha_mode == ALPHA_BLEND;
    if (has_rim(lights->lighting, instance->mesh))
        needs.position = needs.normal = true;
    needs.shadows = needs.lit && lights->lighting->shadows && !instance->receives_no_shadow;
    needs.rays = needs.shadows && lights->lighting->world;
    if (needs.shadows && instance->mesh->mode == MESH_TRIANGLES)
        needs.face = true,
        needs.bulge = instance->mesh->normals && instance->material->frequency != FREQUENCY_FLAT;
    return needs;
}

// Lights the hits where they are.
static void light_hits(Batch *batch, vquad *colors) {
    const Needs *needs = &batch->needs;
    batch_read_color(batch);
    if (needs->lit) {
        batch_read_normal(batch);
        batch_read_material(batch);
        batch_share_energy(batch, batch->lighting->environment);
        batch_light_ambient(batch);
        if (needs->transmission)
            batch_light_from_behind(batch);
        batch_light_direct(batch);
    }
    EACH_VECTOR (i, batch) {
        const Surface *s = &batch->surfaces[i];
        v3 c = needs->lit ? tone_map(batch->lighting, stack_layers(needs, s)) : v3_saturate(s->albedo);
        colors[i] = needs->transmission ? let_backdrop_through(c, s->open, !batch->lighting->drawing_behind)
                                        : (vquad){c.x, c.y, c.z, splat(1)};
    }
    if (has_rim(batch->lighting, batch->mesh))
        batch_ink_rim(batch, colors);
}

// Gouraud (1971): lights the corners, and interpolates what comes of it.
static void light_corners(Batch *batch, vquad *colors) {
    vfloat weights[3][BATCH_VECTORS];
    EACH_VECTOR (i, batch) {
        weights[1][i] = batch->hits[i].weights.u, weights[2][i] = batch->hits[i].weights.v;
        weights[0][i] = 1 - weights[1][i] - weights[2][i];
        colors[i] = (vquad){0};
    }
    for (int corner = 0; corner < 3; corner++) {
        vquad lit[BATCH_VECTORS];
        batch_move_hits(batch, corner == 1, corner == 2);
        light_hits(batch, lit);
        EACH_VECTOR (i, batch)
            colors[i] = quad_add(colors[i], quad_scale(lit[i], weights[corner][i]));
    }
}

static bool finish_colors(Batch *batch, Tile *tile, Span fragments, const void *context) {
    const TileLights *lights = context;
    batch->lighting = lights->lighting;
    batch->lamps = lights->lamps;
    batch->lamp_count = lights->lamp_count;
    Frequency frequency = batch->needs.lit && batch->mesh->mode == MESH_TRIANGLES ? batch->material->frequency
                                                                                  : FREQUENCY_PIXEL;
    vquad colors[BATCH_VECTORS];
    if (frequency != FREQUENCY_PIXEL)
        batch->lamps = lights->all_lamps,
        batch->lamp_count = lights->lighting->lamp_count; // a corner may be in any tile
    if (frequency == FREQUENCY_FLAT)
        batch_move_hits(batch, 1.0f / 3, 1.0f / 3);
    (frequency == FREQUENCY_GOURAUD ? light_corners : light_hits)(batch, colors);

    float4 *out = (float4 *)tile->fragments.color[fragments.begin];
    EACH_VECTOR (i, batch) {
        vquad color = colors[i];
        if (batch->needs.opacity && lights->opacity == OPACITY_STRAIGHT)
            color.w *= batch->surfaces[i].opacity;
        else if (batch->needs.opacity)
            color = quad_scale(color, batch->surfaces[i].opacity);
        store_quads(out + (ptrdiff_t)i * LANES, color);
    }
    return (batch->lamp_count <= MANY_LAMPS && !batch->needs.rays) || !is_cancelled(tile->pass->work);
}

bool fragments_shade(Tile *tile, const TileLights *lights) {
    tile->counts.fragments_shaded += tile->fragments.count;
    return fragments_run_shader(tile, &(Shader){needs_for_color, finish_colors, lights});
}

static Needs needs_for_opacity(const Instance *instance, const void *) { return needs_of_opacity(instance); }

static bool finish_opacities(Batch *batch, Tile *tile, Span fragments, const void *) {
    vfloat blocking[BATCH_VECTORS];
    batch_read_blocking(batch, true, blocking);
    EACH_VECTOR (i, batch)
        store_quads((float4 *)tile->fragments.color[fragments.begin] + (ptrdiff_t)i * LANES,
                    (vquad){.w = blocking[i]});
    return true;
}

bool fragments_shade_opacity(Tile *tile) {
    return fragments_run_shader(tile, &(Shader){needs_for_opacity, finish_opacities, NULL});
}
