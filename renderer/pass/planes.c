#include "renderer/pass/planes.h"

Role nearest_surface_role(const Instance *instance, const void *) {
    Layer layer = instance_layer(instance);
    if (layer == LAYER_TRANSLUCENT)
        layer = instance_has_varying_opacity(instance) ? LAYER_CUTOUT : LAYER_SOLID;
    return (Role){.layer = layer, .cull = material_cull(instance->material)};
}

static Role planes_role(const Instance *instance, const void *context) {
    const PlanesPass *pass = context;
    bool is_surface = instance->mesh->mode == MESH_TRIANGLES || instance->mesh->point_spacing > 0;
    bool left_out = (pass->planes->opaque_only && instance_layer(instance) == LAYER_TRANSLUCENT) ||
                    (pass->planes->surfaces_only && !is_surface);
    return left_out ? (Role){.layer = LAYER_NONE} : nearest_surface_role(instance, NULL);
}

bool planes_draw(Planes *planes, const View *view, const DrawList *draws, const Tiles *tiles,
                 const TaskContext *work) {
    size_t pixels = (size_t)view->width * view->height;
    for (Plane plane = 0; plane < PLANE_COUNT; plane++)
        planes->of[plane] = planes->wanted >> plane & 1
                                ? ARENA_ARRAY(work->arena, float, pixels *plane_channels(plane))
                                : NULL;
    Affine out = planes->in_view_space ? AFFINE_IDENTITY : affine_inverse(&view->to_view),
           for_normals = affine_for_normals(&out);
    PlanesPass context = {planes, affine_rows(&out), affine_rows(&for_normals),
                          planes->in_view_space ? 1 : 1 / view_scale(view)};
    View centres = view_at_centres(view);
    Pass pass = {.view = &centres,
                 .draws = draws,
                 .rule = planes_role,
                 .kernel = KERNEL_FOR(work->isa, planes_draw_tile),
                 .context = &context};
    return !arena_failed(work->arena) && pass_run(pass, tiles, work);
}
