#include "renderer/trace/trace.h"

#include "renderer/raster/tile.h"
#include "renderer/trace/strokes.h"

// A trace of this many samples is first rehearsed with one in each pixel, to tell what it will take.
enum { LONG_TRACE = 1 << 26, MIN_REHEARSED = 16 };

// Of what rays pass through, the camera sees only the masks that hide what is behind them.
static Role camera_role(const Instance *instance, const void *) {
    const RenderState *state = &instance->material->state;
    bool hides = state->masked_channels == ALL_CHANNELS && state->depth_write != SWITCH_OFF;
    return (Role){.layer = state_is_intangible(state) && !hides ? LAYER_NONE : instance_layer(instance),
                  .cull = material_cull(instance->material)};
}

static Span rows_to_trace(const Tracing *tracing, size_t height) {
    size_t reach = tracing->denoise ? FILM_REACH : 0;
    Span rows = tracing->rows.end ? tracing->rows : (Span){0, height};
    return (Span){rows.begin - MIN(rows.begin, reach), MIN(rows.end + reach, height)};
}

static bool expose(TracePass *trace, Pass pass, const Tiles *tiles, const TaskContext *work) {
    const Tracing *tracing = &trace->color->scene->tracing;
    const Watcher *watcher = tracing->watcher;
    Span rows = trace->rows = rows_to_trace(tracing, pass.view->height);
    int least = tracing->noise > 0 ? MIN(tracing->samples, SAMPLES_BETWEEN_LOOKS) : tracing->samples;
    if (watcher)
        watcher->advanced(watcher->context, 0);
    if (watcher && watcher->may_go_on && least >= MIN_REHEARSED &&
        (rows.end - rows.begin) * pass.view->width * least >= LONG_TRACE) {
        trace->samples = 1;
        if (!pass_run(pass, tiles, work) || !watcher->may_go_on(watcher->context, least))
            return false;
        tiles_take_counts(tiles, work);
    }
    trace->samples = tracing->samples;
    trace->watcher = watcher;
    trace->total = chunk_count(pass.view->width, TILE_SIZE) *
                   (chunk_count(rows.end, TILE_SIZE) - rows.begin / TILE_SIZE) * trace->samples;
    return pass_run(pass, tiles, work);
}

static bool set_stage(TracePass *trace, const View *view, const DrawList *draws, const TaskContext *work) {
    const Scene *scene = trace->color->scene;
    const DrawList *bodies = strokes_embody(draws, view, work);
    World *world = bodies ? world_create(view, bodies, trace->color->lighting, scene->derived, work) : NULL;
    trace->world = world;
    return world && world_add_lights(world, work) &&
           (scene->method != METHOD_PHOTON_MAP ||
            (trace->photons = photon_maps_create(world, scene, work))) &&
           film_create(&trace->film, view->width, view->height, FILM_PLANES, work->arena);
}

bool trace_draw(ColorPass color, const View *view, const DrawList *inked, const DrawList *draws,
                const Tiles *tiles, const TaskContext *work) {
    TracePass trace = {.color = &color};
    SCOPED_CONTEXT own = context_create_scratch(work);
    Pass sample = {.view = view,
                   .draws = inked,
                   .rule = camera_role,
                   .kernel = KERNEL_FOR(work->isa, trace_tile),
                   .context = &trace},
         finish = {.view = view,
                   .draws = &(DrawList){},
                   .kernel = KERNEL_FOR(work->isa, trace_finish_tile),
                   .context = &trace};
    return own.arena && set_stage(&trace, view, draws, &own) && expose(&trace, sample, tiles, &own) &&
           (!color.scene->tracing.denoise || film_denoise(&trace.film, &own)) &&
           pass_run(finish, tiles, &own);
}
