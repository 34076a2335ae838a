#include "renderer/pass/behind.h"

// Glass blurs and bends what is behind it, so that picture need not be larger than this.
enum { MAX_SIDE = 2048 };

// The pixels that one instance of glass may read, as x and y of a box. A refracted line of sight ends within
// the thickness of the surface, and the filter there is two texels of a coarser level wide.
static Box reach_of_glass(const Instance *instance, const View *view, int level_count) {
    const Material *material = instance->material;
    Affine to_view = affine_multiply(&view->to_view, &instance->to_world);
    double thickness = material->thickness * cbrt(fabs(affine_determinant(&to_view)));
    Box around = box_grown(box_transform(instance->mesh->bounds, &to_view), thickness), pixels = BOX_EMPTY;
    if (instance->mesh->mode != MESH_TRIANGLES || (view->perspective && around.max.z >= 0))
        return (Box){{0, 0, 0}, {view->width, view->height, 0}};
    for (int i = 0; i < 8; i++) {
        Vec3 p = box_corner(around, i);
        double distance = view->perspective ? -p.z : 1;
        pixels = box_with_point(pixels, (Vec3){view->centre_x + p.x / (distance * view->pixel_width),
                                               view->centre_y - p.y / (distance * view->pixel_height), 0});
    }
    double roughness = material->specular_glossiness ? 1 : material->roughness;
    return box_grown(pixels, 4 * exp2(ceil(behind_level(material, level_count) * roughness)));
}

// What lies beyond an edge is read from that edge.
static Region region_behind_glass(const DrawList *draws, const View *view, int level_count) {
    Box box = BOX_EMPTY;
    for (uint32_t i = 0; i < draws->count; i++)
        if (instance_is_glass(draws->instances[i]))
            box = box_union(box, reach_of_glass(draws->instances[i], view, level_count));
    int x = (int)fmin(fmax(box.min.x, 0), view->width - 1),
        y = (int)fmin(fmax(box.min.y, 0), view->height - 1);
    return (Region){x, y, (int)fmin(fmax(box.max.x, x), view->width) + 1 - x,
                    (int)fmin(fmax(box.max.y, y), view->height) + 1 - y};
}

const Behind *behind_draw(ColorPass pass, const View *view, const DrawList *draws, const Tiles *tiles,
                          const TaskContext *work) {
    size_t shrink = chunk_count(MAX(view->width, view->height), MAX_SIDE);
    View small = view_resized(view, chunk_count(view->width, shrink), chunk_count(view->height, shrink));
    bool open = pass.scene->background == BACKGROUND_TRANSPARENT;
    Behind *behind = pass.behind = ARENA_ZEROED(work->arena, Behind, 1);
    if (!behind || !mipmap_alloc(&behind->light, TEXEL_RGB9E5, small.width, small.height, work->arena) ||
        (open && !mipmap_alloc(&behind->coverage, TEXEL_RGBA8, small.width, small.height, work->arena)))
        return NULL;
    Lighting lighting = *pass.lighting;
    lighting.drawing_behind = true;
    pass.lighting = &lighting;
    pass.needed = region_behind_glass(draws, &small, behind->light.level_count);
    bool drawn = color_draw(pass, &small, draws, tiles, work) && mipmap_finish(&behind->light, work) &&
                 (!open || mipmap_finish(&behind->coverage, work));
    return drawn ? behind : NULL;
}
