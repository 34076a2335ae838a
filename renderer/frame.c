// A frame from start to end: the passes, in order.
#include "renderer/frame.h"

#include "renderer/camera/fit.h"
#include "renderer/camera/viewport.h"
#include "renderer/occlusion/occlusion.h"
#include "renderer/outline/image_space.h"
#include "renderer/outline/ink.h"
#include "renderer/pass/behind.h"
#include "renderer/pass/layers.h"
#include "renderer/pass/planes.h"
#include "renderer/pass/statistics.h"
#include "renderer/prepare/lod.h"
#include "renderer/prepare/sections.h"
#include "renderer/prepare/tangents.h"
#include "renderer/raster/tile.h"
#include "renderer/shadow/shadow_map.h"
#include "renderer/trace/hybrid.h"
#include "renderer/trace/trace.h"

struct Frame {
    const Scene *scene;
    DrawList whole, draws; // as the scene has it, and at the detail that the view needs
    DrawList inked;        // with its wireframes and outlines
    Camera camera;
    View view;
    Lighting lighting;
    Ground ground;
    Tiles tiles;
};

// Beyond this, squares of lengths would leave the range of doubles, or their ratios that of floats.
static bool is_in_range(Box box) {
    return fmax(vec3_length(box.min), vec3_length(box.max)) < 1e30 && !isnan(vec3_length(box_size(box)));
}

RenderStatus frame_prepare(const Scene *scene, const TaskContext *work, Frame **prepared) {
    Frame *frame = *prepared = ARENA_ZEROED(work->arena, Frame, 1);
    if (!frame || !draw_list_create(&frame->whole, scene, work->arena))
        return RENDER_INTERRUPTED;
    if (frame->whole.count && !is_in_range(frame->whole.box))
        return RENDER_OUT_OF_RANGE;
    frame->scene = scene;
    frame->camera = scene->camera;
    Region viewport = scene_viewport(scene);
    RenderStatus status = camera_fit(&frame->camera, &frame->whole, viewport.width, viewport.height, work);
    if (status != RENDER_OK)
        return status;
    int samples = antialias_mode(scene->antialias)->samples;
    frame->view = view_of_camera(&frame->camera, viewport.width, viewport.height, samples, frame->whole.box,
                                 frame->whole.subject_box);
    view_place_in_picture(&frame->view, scene);
    status =
        lod_choose(&frame->whole, &frame->view, scene->primitive_limit, scene->derived, work, &frame->draws);
    if (status != RENDER_OK)
        return status;
    bool made =
        tangents_attach(&frame->draws, scene->derived, work) && sections_apply(&frame->draws, scene, work) &&
        ink_add(&frame->draws, scene, &frame->view, work, &frame->inked) &&
        lighting_create(&frame->lighting, scene, &frame->view, camera_azimuth(&frame->camera), work->arena) &&
        tiles_create(&frame->tiles, work);
    return made ? RENDER_OK : RENDER_INTERRUPTED;
}

static bool any_instance(const DrawList *draws, bool (*test)(const Instance *)) {
    for (uint32_t i = 0; i < draws->count; i++)
        if (test(draws->instances[i]))
            return true;
    return false;
}

static bool needs_no_light(const Instance *instance) {
    return !instance_is_lit(instance) || rgb_peak(instance->material->emissive) > 0;
}

static bool draw_shadows(Frame *frame, const TaskContext *work, Picture *picture) {
    return !(frame->lighting.explained || any_instance(&frame->draws, instance_is_lit)) ||
           lighting_draw_shadows(&frame->lighting, &frame->view, &frame->draws, &frame->tiles, work, picture);
}

static bool draw_ground(Frame *frame, const TaskContext *work) {
    return !frame->scene->ground || ground_draw(&frame->ground, &frame->lighting, &frame->view, &frame->draws,
                                                frame->scene->travels, &frame->tiles, work);
}

static bool draw_occlusion(Frame *frame, const TaskContext *work) {
    if (frame->scene->occlusion.method == OCCLUSION_NONE)
        return true;
    frame->lighting.occlusion = occlusion_draw(&frame->scene->occlusion, &frame->view, &frame->draws,
                                               frame->lighting.world, &frame->tiles, work);
    return frame->lighting.occlusion;
}

static bool is_traced(const Scene *scene) {
    return scene->method != METHOD_RASTER && scene->explain == EXPLAIN_NONE;
}

static ColorPass color_pass(const Frame *frame, Image *image) {
    return (ColorPass){
        .scene = frame->scene, .lighting = &frame->lighting, .ground = &frame->ground, .image = image};
}

static bool draw_behind_glass(Frame *frame, const TaskContext *work) {
    if (!any_instance(&frame->draws, instance_is_glass))
        return true;
    frame->lighting.behind =
        behind_draw(color_pass(frame, NULL), &frame->view, &frame->inked, &frame->tiles, work);
    return frame->lighting.behind;
}

// What the rasterizer needs in place of rays.
static bool draw_maps(Frame *frame, const TaskContext *work, Picture *picture) {
    return draw_shadows(frame, work, picture) &&
           lighting_add_rays(&frame->lighting, frame->scene, &frame->view, &frame->draws, work) &&
           draw_occlusion(frame, work) && draw_behind_glass(frame, work);
}

static bool draw_color(const Frame *frame, const TaskContext *work, Image *image) {
    Explain explain = frame->scene->explain;
    ColorPass color = color_pass(frame, image);
    const Lamp *explained = frame->lighting.explained;
    if (explain == EXPLAIN_SHADOW_MAP)
        return shadow_show(explained ? explained->shadow : NULL, image, work);
    if (explain == EXPLAIN_OVERDRAW || explain == EXPLAIN_LAYERS)
        return layers_count(&(LayerCount){.all = explain == EXPLAIN_OVERDRAW, .shown = color}, &frame->view,
                            &frame->draws, &frame->tiles, work);
    return is_traced(frame->scene)
               ? trace_draw(color, &frame->view, &frame->inked, &frame->draws, &frame->tiles, work)
               : color_draw(color, &frame->view, &frame->inked, &frame->tiles, work);
}

static bool draw_picture(const Frame *frame, const TaskContext *work, Image *image) {
    *image = (Image){frame->view.width, frame->view.height,
                     frame->scene->background == BACKGROUND_TRANSPARENT ? 4 : 3, NULL};
    image->pixels = arena_alloc(work->arena, (size_t)image->width * image->height, image->channels);
    return image->pixels && draw_color(frame, work, image);
}

static bool draw_image_outline(const Frame *frame, const TaskContext *work, Image *image) {
    const Scene *scene = frame->scene;
    return scene->outline.method != OUTLINE_IMAGE || scene->explain != EXPLAIN_NONE ||
           outline_image(image, &scene->outline, &frame->view, &frame->draws, &frame->tiles, work);
}

static bool is_visible(const Instance *instance) { return instance_layer(instance) != LAYER_NONE; }
static bool is_not_solid(const Instance *instance) { return instance_layer(instance) != LAYER_SOLID; }

// For a picture in which nothing showed.
static bool explain_emptiness(const Frame *frame, const TaskContext *work, Emptiness *emptiness) {
    const DrawList *draws = &frame->draws;
    FrameStats stats = {};
    Vec3 forward = vec3_sub(frame->camera.target, frame->camera.position);
    Reach farthest;
    if (!statistics_of_primitives(&frame->view, draws, work, &stats) ||
        !draw_list_reach(draws, &forward, 1, work, &farthest))
        return false;
    if (draws->count == 0)
        *emptiness = EMPTY_NO_GEOMETRY;
    else if (farthest.distance <= vec3_dot(forward, frame->camera.position))
        *emptiness = EMPTY_BEHIND_CAMERA;
    else if (draws->section_count && stats.triangles_drawn && any_instance(draws, is_visible))
        *emptiness = EMPTY_CUT_AWAY;
    else if (!any_instance(draws, is_visible) || (stats.triangles_drawn && any_instance(draws, is_not_solid)))
        *emptiness = EMPTY_INVISIBLE;
    else if (stats.triangles_back_facing && !stats.triangles_drawn && !stats.triangles_too_small)
        *emptiness = EMPTY_ALL_CULLED;
    else
        *emptiness = stats.triangles_too_small || !stats.clipped ? EMPTY_TOO_SMALL : EMPTY_OUT_OF_VIEW;
    return true;
}

RenderStatus frame_draw(Frame *frame, const TaskContext *work, Picture *picture) {
    *picture = (Picture){};
    // The maps are dropped before the picture is encoded.
    TaskContext maps = context_with_arena(work, arena_create_beside(work->arena));
    bool drawn = maps.arena && draw_ground(frame, &maps) &&
                 (is_traced(frame->scene) || draw_maps(frame, &maps, picture));
    tiles_take_counts(&frame->tiles, work);
    drawn = drawn && draw_picture(frame, work, &picture->image);
    arena_destroy(maps.arena);
    if (!drawn)
        return RENDER_INTERRUPTED;

    TileCounts counts = tiles_take_counts(&frame->tiles, work);
    picture->fragments_shaded = counts.fragments_shaded;
    picture->fragments_transparent = counts.fragments_transparent;
    picture->clusters_occluded = counts.clusters_occluded;
    if (!draw_image_outline(frame, work, &picture->image))
        return RENDER_INTERRUPTED;
    if (counts.rows_shown == 0 && frame->scene->explain == EXPLAIN_NONE)
        return explain_emptiness(frame, work, &picture->emptiness) ? RENDER_OK : RENDER_INTERRUPTED;
    if (lighting_is_dark(&frame->lighting) && !any_instance(&frame->draws, needs_no_light))
        picture->emptiness = EMPTY_NO_LIGHT;
    return RENDER_OK;
}

RenderStatus frame_draw_planes(const Frame *frame, const TaskContext *work, Planes *planes,
                               Emptiness *emptiness) {
    bool drawn =
        planes_draw(planes, &frame->view, &frame->draws, &frame->tiles, work) &&
        (tiles_take_counts(&frame->tiles, work).rows_shown || explain_emptiness(frame, work, emptiness));
    return drawn ? RENDER_OK : RENDER_INTERRUPTED;
}

const Camera *frame_camera(const Frame *frame) { return &frame->camera; }
const DrawList *frame_draw_list(const Frame *frame) { return &frame->draws; }
const View *frame_view(const Frame *frame) { return &frame->view; }

RenderStatus frame_measure(const Frame *frame, const TaskContext *work, FrameStats *stats) {
    *stats = (FrameStats){.camera = frame->camera};
    LayerCount layers = {.kept = frame->scene->layers};
    bool measured = layers_count(&layers, &frame->view, &frame->draws, &frame->tiles, work) &&
                    draw_list_bounds(&frame->whole, &AFFINE_IDENTITY, work, &stats->bounds) &&
                    statistics_of_primitives(&frame->view, &frame->draws, work, stats) &&
                    statistics_of_pixels(&frame->view, &frame->draws, frame->scene->object_count,
                                         &frame->tiles, work, stats);
    stats->points = draw_list_primitive_count(&frame->whole, MESH_POINTS);
    stats->deepest_pixel = layers.deepest;
    stats->layers_left_out = layers.left_out;
    return measured ? RENDER_OK : RENDER_INTERRUPTED;
}
