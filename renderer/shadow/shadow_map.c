#include "renderer/shadow/shadow_map.h"

#include "renderer/shadow/cache.h"
#include "renderer/shadow/cascades.h"
#include "renderer/shadow/cube_faces.h"

// Past this many maps of the usual size in a frame, they shrink to share the same memory.
enum { FULL_SIZE_MAPS = 8, SMALLEST_SHARE = 128 };
// Rows a power of two apart would evict each other from the cache.
enum { ROW_PADDING = 16 };

typedef struct Drawing {
    const View *camera;
    const DrawList *draws;
    const Tiles *tiles;
    const TaskContext *work;
    uint32_t lamp_count; // of those that cast shadows
    Picture *picture;
    const Lighting *lighting;
} Drawing;

// A texel for each pixel and a half or so, since the light seldom looks the way that the camera does.
static double usual_size(const View *camera) {
    return CLAMP(1.5 * sqrt((double)camera->width * camera->height), 512, 4096);
}

static int map_size(const Drawing *drawing, const Light *light, int map_count) {
    if (light->shadow.resolution)
        return MAX(light->shadow.resolution, 2 * MAP_BORDER + 1);
    double share = fmin((double)FULL_SIZE_MAPS / drawing->lamp_count / map_count, 1);
    if (light->type != LIGHT_DIRECTIONAL && map_count == CUBE_FACES)
        share = fmin(share, 0.5);
    double side = fmax(usual_size(drawing->camera) * sqrt(share), SMALLEST_SHARE);
    return (int)chunk_count(side, TILE_SIZE) * TILE_SIZE;
}

// The rounding of a float as far out as a receiver can be, in the camera's view units.
static double rounding(const View *camera) { return 0x1p-22 * (1 + camera->far); }

static void aim_parallel(ShadowMap *map, const Affine *to_light, const View *camera, double source_radius) {
    // From the light's view space to texels with y down, and to the depth that the rasterizer wrote.
    double size = map->size, scale[3];
    Affine to_texels = {{{size, 0, 0, size / 2}, {0, -size, 0, size / 2}, {0, 0, 1, 1}}};
    Affine to_map = affine_multiply(&to_texels, to_light);
    map->to_map = affine_rows(&to_map);
    for (int i = 0; i < 3; i++) {
        scale[i] = vec3_length(affine_row(&to_map, i));
        vec3_store(map->axes.m[i], vec3_unit(affine_row(&to_map, i)));
    }
    for (int i = 0; i < 2; i++) {
        map->slope[i] = scale[2] / scale[i];
        map->spread[i] = source_radius / map->slope[i];
    }
    map->bias = 0.5 * fminf(map->slope[0], map->slope[1]) + 0x1p-20 + rounding(camera) * scale[2];
    map->deepest_gap = 1;
}

static void aim_perspective(ShadowMap *map, const Affine *to_light, const View *light, const View *camera,
                            double source_radius) {
    Affine flip = affine_scaling((Vec3){1, -1, 1}), axes = affine_multiply(&flip, to_light);
    map->to_map = map->axes = affine_rows(&axes);
    map->near = light->near;
    map->centre[0] = light->centre_x, map->centre[1] = light->centre_y;
    map->slope[0] = light->pixel_width, map->slope[1] = light->pixel_height;
    for (int i = 0; i < 2; i++)
        map->spread[i] = source_radius / light->near / map->slope[i];
    map->bias = 0.5f * fminf(map->slope[0], map->slope[1]) + 0x1p-20f;
    map->rounding = rounding(camera) + 0x1p-22 * vec3_length(affine_column(to_light, 3));
    map->deepest_gap = source_radius > 0 ? WIDEST_PENUMBRA * light->near / source_radius : 0;
}

static bool draw_map(const Drawing *drawing, const Lamp *lamp, int face, const LightSpace *space, View *view,
                     ShadowMap *map) {
    const Light *light = &lamp->light;
    Casters casters = {.draws = drawing->draws, .light = light, .padding = ROW_PADDING};
    if (!shadow_cache_draw(drawing->lighting->kept, lamp - drawing->lighting->lamps, face, &casters, view,
                           drawing->tiles, drawing->work))
        return false;
    *map = (ShadowMap){.size = view->width,
                       .stride = view->width + ROW_PADDING,
                       .depth = casters.depth,
                       .veil_depth = casters.veil_depth,
                       .veil = casters.veil,
                       .empty = view_far_depth(view)};
    Affine from_camera = affine_inverse(&drawing->camera->to_view),
           to_light = affine_multiply(&view->to_view, &from_camera);
    if (view->perspective)
        aim_perspective(map, &to_light, view, drawing->camera, space->source_radius);
    else
        aim_parallel(map, &to_light, drawing->camera, space->source_radius);
    if (light->shadow.filter == SHADOW_PCSS) {
        shadow_map_range(map, drawing->work, &(float){0}, &map->nearest);
        map->reach = fminf(map->nearest, map->deepest_gap) * fmaxf(map->spread[0], map->spread[1]);
    }
    drawing->picture->shadow_maps++;
    drawing->picture->shadow_texels += (uint64_t)map->size * map->size;
    return true;
}

static bool draw_lamp(const Drawing *drawing, Lamp *lamp, const TaskContext *scratch) {
    const Light *light = &lamp->light;
    LampShadow *shadow = ARENA_ZEROED(drawing->work->arena, LampShadow, 1);
    LightSpace space;
    if (!shadow || !light_space_create(&space, light, drawing->camera, drawing->draws, scratch->arena))
        return false;
    bool parallel = light->type == LIGHT_DIRECTIONAL;
    if (parallel) {
        if (!cascades_split(shadow, &space, light->shadow.cascades, usual_size(drawing->camera),
                            drawing->tiles, scratch))
            return false;
    } else {
        Affine from_camera = affine_inverse(&drawing->camera->to_view),
               to_lamp = affine_multiply(&space.to_lamp, &from_camera);
        shadow->to_lamp = affine_rows(&to_lamp);
        shadow->count = faces_count(light);
    }
    int size = map_size(drawing, light, shadow->count);
    for (int i = 0; i < shadow->count; i++) {
        View view;
        if (!(parallel ? cascade_view(shadow, i, &space, size, &view)
                       : face_view(light, i, &space, size, &view)))
            continue;
        if (!draw_map(drawing, lamp, parallel && shadow->count > 1 ? -1 : i, &space, &view, &shadow->maps[i]))
            return false;
        lamp->shadow = shadow;
    }
    return !is_cancelled(scratch);
}

bool lighting_draw_shadows(Lighting *lighting, const View *camera, const DrawList *draws, const Tiles *tiles,
                           const TaskContext *work, Picture *picture) {
    Drawing drawing = {camera, draws, tiles, work, 0, picture, lighting};
    for (uint32_t i = 0; i < lighting->lamp_count; i++)
        drawing.lamp_count += lighting->lamps[i].light.shadow.enabled;
    for (Lamp *lamp = lighting->lamps; lamp < lighting->lamps + lighting->lamp_count; lamp++) {
        if (!lamp->light.shadow.enabled || lamp_casts_by_rays(lamp))
            continue;
        TaskContext scratch = context_with_arena(work, arena_create_beside(work->arena));
        bool drawn = scratch.arena && draw_lamp(&drawing, lamp, &scratch);
        arena_destroy(scratch.arena);
        if (!drawn)
            return false;
        lighting->shadows |= lamp->shadow != NULL;
    }
    return true;
}
