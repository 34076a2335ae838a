#include "renderer/pass/color.h"

// Behind glass there is its own far side, which shows as a faint reflection.
static Role camera_role(const Instance *instance, const void *context) {
    const ColorPass *pass = context;
    const Material *material = instance->material;
    Role role = order_role(&pass->order, instance);
    if (!pass->behind || role.layer == LAYER_NONE || !instance_is_glass(instance))
        return role;
    return (Role){.layer = material->double_sided || material->thickness > 0 ? LAYER_TRANSLUCENT : LAYER_NONE,
                  .cull = CULL_FRONT};
}

static bool draw_tiles(ColorPass *color, const View *view, const DrawList *draws, const Tiles *tiles,
                       const TaskContext *work) {
    Pass pass = {.view = view,
                 .draws = draws,
                 .rule = camera_role,
                 .kernel = KERNEL_FOR(work->isa, color_draw_tile),
                 .context = color};
    if (color->antialias->tent == 0)
        return pass_run(pass, tiles, work);
    color->apron_arena = work->arena;
    color->aprons = ARENA_ZEROED(work->arena, void *,
                                 chunk_count(view->width, TILE_SIZE) * chunk_count(view->height, TILE_SIZE));
    Pass gather = {.view = view,
                   .draws = &(DrawList){},
                   .kernel = KERNEL_FOR(work->isa, color_gather_tile),
                   .context = color};
    return color->aprons && pass_run(pass, tiles, work) && !arena_failed(work->arena) &&
           pass_run(gather, tiles, work);
}

bool color_draw(ColorPass pass, const View *view, const DrawList *draws, const Tiles *tiles,
                const TaskContext *work) {
    Antialias antialias = pass.scene->antialias;
    pass.antialias = antialias_mode(pass.behind && antialias != ANTIALIAS_NONE ? ANTIALIAS_MSAA4 : antialias);
    TaskContext own = context_with_arena(work, arena_create_beside(work->arena));
    bool drawn = own.arena && order_create(&pass.order, pass.scene, view, draws, own.arena) &&
                 draw_tiles(&pass, view, draws, tiles, &own);
    arena_destroy(own.arena);
    return drawn && (!pass.antialias->post || pass.antialias->post(pass.image, work));
}
